"""Corrects the samples' depths so that the typical gene does not change along the design.

TMM compares single counts, and so errs where a library is sparse (it skips zeros) or many genes change one
way (their ratios are too noisy to trim). More samples do not shrink that error, but they do shrink the
standard errors, until every gene seems to change. Fitted effects pool the samples, and have neither fault.
They are estimated as the default test estimates them, and their mode across genes is the error. Each variable
of the design is taken apart from the others, and each pair of its groups apart from the rest, since other
effects would only blur the mode.

The method is this project's own; docs/methods/normalization.md has the evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space

from countflow.arrays import Floats, Integers
from countflow.stats.deviance_estimates import estimator
from countflow.stats.edger_dispersion import common_dispersion
from countflow.stats.glm import Glm
from countflow.stats.sample_axes import orthonormal_basis
from countflow.stats.selection import evenly_spaced
from countflow.threads import map_genes

SURVEYED_GENES = 2000
DISPERSION_GENES = 48
LEAST_MEAN = 5  # reads; the prior count would draw fainter genes' effects to zero
MOST_GROUPS = 24  # for taking every pair of them
UNCHANGED_SHARE = 1 / 3  # the least that the mode needs
WINDOW = 1.2  # times the width of the densest such share, on each side: one standard deviation, if normal
WINDOW_STEPS = 8
WIDEST_CLUSTER = 3.0  # in a gene's standard errors: unchanged genes spread no further
MOST_WIDENING = 2.0
PEAK_SHARE = 0.1
VALLEY = 1.5  # where that share of the genes lies so many times as thin as it does at its densest
MODE_ERROR = 2.7  # the mode's standard error for normal values, in such widths / sqrt(genes)
HARMLESS = 0.2  # in a gene's standard errors; it adds a fifth to the chance of passing three of them
COLLINEAR = 0.1  # below this singular value, what two variables share is left as it is
ROUNDING = 1e-7


@dataclass(frozen=True)
class Predictor:
    others: Floats  # samples x columns: the design without it
    groups: Integers  # (samples,) numbered from 0: its levels, crossed with those that it interacts with


def _stretches(ascending: Floats, share: float) -> Floats:
    """For each row and starting place, the width that holds this share of the row's values."""
    count = ascending.shape[1]
    return ascending[:, int(count * share) :] - ascending[:, : count - int(count * share)]


def _modes(values: Floats, deviation: float) -> tuple[Floats, Floats]:
    """Of each row, by mean shift (Cheng 1995) from its densest stretch; and that stretch's width.

    A mode is zero where it need not be that of the unchanged genes: if it lies in a valley between clusters,
    or outside the quartiles, as if over half of the genes had changed one way.
    """
    values, rows, count = np.sort(values), np.arange(len(values)), values.shape[1]
    widths = _stretches(values, UNCHANGED_SHARE)
    first = widths.argmin(axis=1)
    width = widths[rows, first]
    modes = values[rows, first] + width / 2
    # Where all genes change there is no cluster to find, and a narrow window would stop at any chance bump.
    reach = WINDOW * width * np.clip(width / (WIDEST_CLUSTER * deviation), 1, MOST_WIDENING)
    for _ in range(WINDOW_STEPS):
        near = np.abs(values - modes[:, None]) <= reach[:, None]
        modes = np.einsum("rg,rg->r", values, near) / np.maximum(np.count_nonzero(near, axis=1), 1)
    rank, narrow = np.count_nonzero(values < modes[:, None], axis=1), _stretches(values, PEAK_SHARE)
    around = narrow[rows, np.clip(rank - int(count * PEAK_SHARE / 2), 0, narrow.shape[1] - 1)]
    is_peak, is_central = around <= VALLEY * narrow.min(axis=1), np.abs(rank / count - 0.5) <= 0.25
    return np.where(is_peak & is_central, modes, 0), width


def _directions(positions: Floats, groups: Integers) -> Floats:
    """Unit vectors that span the samples' `positions`, whatever their coordinates.

    They are the differences between groups if those suffice, and otherwise the positions themselves.
    """
    if 1 < (count := groups.max() + 1) <= MOST_GROUPS:
        means = np.array([positions[groups == group].mean(axis=0) for group in range(count)])
        first, second = np.triu_indices(count, 1)
        differences = means[first] - means[second]
        if np.linalg.matrix_rank(differences, tol=ROUNDING) == positions.shape[1]:
            positions = differences
    lengths = np.linalg.norm(positions, axis=1, keepdims=True)
    units = (positions / np.maximum(lengths, ROUNDING))[lengths[:, 0] > ROUNDING]
    both_ways = np.vstack([units, -units])  # so that no direction counts twice for its sign
    return both_ways[np.unique(np.rint(both_ways / ROUNDING), axis=0, return_index=True)[1]]


def _offset(effects: Floats, directions: Floats, deviation: float) -> tuple[Floats, float]:
    """The typical gene's effects, and their largest multiple of what is harmless or their own error."""
    modes, widths = map_genes(
        lambda rows: _modes(directions[rows] @ effects.T, deviation), (len(directions), len(effects))
    )
    errors = MODE_ERROR * np.maximum(widths, ROUNDING) / np.sqrt(len(effects))
    # The errors that the largest of so many modes may reach.
    by_chance = max(1 + np.sqrt(2 * np.log(len(directions) / 2)), 2)
    offset = np.linalg.lstsq(directions / errors[:, None], modes / errors)[0]
    return offset, float(np.max(np.abs(directions @ offset) / (HARMLESS * deviation + by_chance * errors)))


def typical_offsets(glm: Glm, predictors: Sequence[Predictor]) -> Floats:
    """(samples,) the log of how much higher the typical gene seems in each, or zeros if that is harmless.

    The design must leave residual degrees of freedom.
    """
    abundance = glm.mean_normalized()
    well_read = np.count_nonzero(abundance * glm.exposure.samples.mean() >= LEAST_MEAN)
    usable = np.argsort(-abundance)[: max(well_read, (np.count_nonzero(abundance) + 3) // 4)]
    genes = usable[evenly_spaced(len(usable), SURVEYED_GENES)]
    dispersion = common_dispersion(glm.take(genes[evenly_spaced((len(genes) + 1) // 2, DISPERSION_GENES)]))
    deviation = np.sqrt(dispersion + np.mean(1 / glm.exposure.samples) / np.median(abundance[genes]))
    estimate, basis = estimator(glm.take(genes), dispersion), orthonormal_basis(glm.design)
    effects = map_genes(lambda rows: estimate(rows)[0], (len(genes), len(basis))) @ (glm.design.T @ basis)

    spaces, offsets, harm = [], [], 0.0
    for predictor in predictors:
        space = null_space(predictor.others.T @ basis, rcond=ROUNDING)  # what it adds, in terms of `basis`
        if space.size:
            offset, its_harm = _offset(
                effects @ space, _directions(basis @ space, predictor.groups), deviation
            )
            spaces.append(space)
            offsets.append(offset)
            harm = max(harm, its_harm)
    if harm <= 1:
        return np.zeros(len(basis))
    joint = np.linalg.lstsq(np.hstack(spaces).T, np.concatenate(offsets), rcond=COLLINEAR)[0]
    # It sets in gradually, so that one sample more or less cannot switch it on. What is left is harmless.
    return (1 - harm**-2) * basis @ joint
