"""Corrects the samples' depths so that the typical gene does not change along the design.

TMM compares single counts, and so errs where a library is sparse (it skips zeros) or many genes change one
way (their ratios are too noisy to trim). More samples do not shrink that error, but they do shrink the
standard errors, until every gene seems to change. Fitted effects pool the samples, and have neither fault.
They are estimated as the default test estimates them, and their mode across genes is the error. Each variable
of the design is taken apart from the others, whose effects would only blur its mode.

The method is this project's own; docs/methods/normalization.md has the evidence.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import null_space

from countflow.arrays import Floats
from countflow.stats.deviance_estimates import estimator
from countflow.stats.edger_dispersion import common_dispersion
from countflow.stats.glm import Glm
from countflow.stats.sample_axes import orthonormal_basis
from countflow.stats.selection import evenly_spaced
from countflow.threads import map_genes

SURVEYED_GENES = 2000
DISPERSION_GENES = 100
WINDOW = 2.0  # in median absolute deviations; a gene beyond it is taken to have changed
WINDOW_STEPS = 6
MODE_ERROR = 2.4  # that estimate's standard error for normal values, in median absolute deviations / sqrt(n)
HARMLESS = 0.2  # in a gene's standard errors; it adds a fifth to the chance of passing three of them
NOISE_MARGIN = 2
ROUNDING = 1e-7


def _modes(values: Floats) -> tuple[Floats, Floats]:
    """Of each row, by mean shift from the median (Cheng 1995); and its median absolute deviation."""
    middle = values.shape[1] // 2
    modes = np.partition(values, middle)[:, [middle]]
    spreads = np.partition(np.abs(values - modes), middle)[:, [middle]]
    for _ in range(WINDOW_STEPS):
        near = np.abs(values - modes) <= WINDOW * spreads
        modes = (np.einsum("rg,rg->r", values, near) / np.maximum(np.count_nonzero(near, axis=1), 1))[:, None]
    return modes[:, 0], spreads[:, 0]


def _offset(effects: Floats, basis: Floats, deviation: float) -> Floats:
    """The typical gene's effects, or zeros if they are harmless or within their own error.

    `effects` (genes x dimensions) are in the orthonormal `basis` (samples x dimensions). The mode is taken
    for each sample, so that the choice of basis does not matter.
    """
    lengths = np.linalg.norm(basis, axis=1)
    units = basis / np.maximum(lengths, ROUNDING)[:, None]
    _, first, alike = np.unique(np.rint(units / ROUNDING), axis=0, return_index=True, return_inverse=True)
    modes, spreads = map_genes(
        lambda rows: _modes(units[first[rows]] @ effects.T), (len(first), len(effects))
    )
    offset = basis.T @ (modes[alike] * lengths)
    noise = MODE_ERROR * np.linalg.norm(spreads[alike] * lengths) / np.sqrt(len(effects))
    return offset * (np.linalg.norm(offset) > HARMLESS * deviation + NOISE_MARGIN * noise)


def typical_offsets(glm: Glm, reduced_designs: Sequence[Floats]) -> Floats:
    """(samples,) the log of how much higher the typical gene seems in each, or zeros if that is harmless.

    There is a reduced design for each variable: the model without it. The whole must leave replicates.
    """
    abundance = glm.mean_normalized()
    upper_half = np.argsort(-abundance)[: (np.count_nonzero(abundance) + 1) // 2]
    genes = upper_half[evenly_spaced(len(upper_half), SURVEYED_GENES)]
    dispersion = common_dispersion(glm.take(genes[evenly_spaced(len(genes), DISPERSION_GENES)]))
    deviation = np.sqrt(dispersion + np.mean(1 / glm.exposure.samples) / np.median(abundance[genes]))
    estimate, basis = estimator(glm.take(genes), dispersion), orthonormal_basis(glm.design)
    effects = map_genes(lambda rows: estimate(rows)[0], (len(genes), len(basis))) @ (glm.design.T @ basis)

    # What each variable adds to the others, in the coordinates of `basis`.
    spaces = [null_space(reduced.T @ basis, rcond=ROUNDING) for reduced in reduced_designs]
    offsets = np.concatenate([_offset(effects @ space, basis @ space, deviation) for space in spaces])
    if not offsets.any():
        return np.zeros(len(basis))
    return basis @ np.linalg.lstsq(np.hstack(spaces).T, offsets, rcond=ROUNDING)[0]
