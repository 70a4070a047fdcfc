"""A GLM's coefficients, estimated from deviance residuals so that one high count moves them less.

The GLM is fitted with a prior count, which keeps a group of zeros finite. The coefficients then take one
scoring step towards the root of sum(x * sqrt(weight) * residual), an M-estimate. Each residual is centred on
its mean under the model, which depends on the fitted count; otherwise a group with shallower libraries would
seem to have less of every faint gene.

Where counts spread over orders of magnitude, as in tumours, most lie far below their mean, and their
residuals answer to a change of the fit less than the model expects. The residuals' mean slope, which is then
under 1, turns the expected information into the observed.
"""

from collections.abc import Callable

import numpy as np

from countflow.arrays import Floats, Mask
from countflow.kernels.deviance_step import deviance_step
from countflow.stats.edger_glm import WithPriorCount
from countflow.stats.glm import Glm

PRIOR_COUNT = 0.5  # as in voom; from 0.25 to 1 the genes are ranked as well


def padded(glm: Glm) -> WithPriorCount:
    return WithPriorCount(glm.counts, glm.design, glm.exposure, prior_count=PRIOR_COUNT)


def estimator(glm: Glm, dispersion: float) -> Callable[[slice], tuple[Floats, Mask, Floats, Floats]]:
    """Gives a chunk of genes' coefficients, whether they converged, and their residuals and mean slopes."""
    with_prior = padded(glm)
    fit_rows = with_prior.fitter(dispersion)

    def work(rows: slice) -> tuple[Floats, Mask, Floats, Floats]:
        coefficients, converged, _ = fit_rows(rows)
        counts, offsets = with_prior.chunk(rows)
        residuals, slopes = np.empty(counts.shape), np.empty(len(counts))
        added = with_prior.added(rows)
        deviance_step(with_prior.layout, counts, offsets, added, dispersion, coefficients, residuals, slopes)
        return coefficients, converged, residuals, slopes

    return work
