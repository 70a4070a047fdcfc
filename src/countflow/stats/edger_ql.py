"""edgeR 4's quasi-likelihood model (Chen et al. 2025, doi:10.1093/nar/gkaf018).

A count's variance is s2 * (mean + dispersion * mean^2). All genes share the dispersion, which is estimated
from the most abundant. Each gene's quasi-dispersion s2 is its deviance over its degrees of freedom, both
adjusted for their bias at small counts, and is then squeezed towards a trend in abundance.

Departures from edgeR: the adjustment is computed, not approximated (see `deviance_moments`); genes tied
with the last of the most abundant are all used; a stated dispersion is not capped at 4.
"""

from dataclasses import dataclass

import numpy as np

from countflow.arrays import Floats, Integers
from countflow.errors import InputError
from countflow.kernels import quasi_likelihood
from countflow.kernels.jit import doubles
from countflow.stats.deviance_moments import moment_table
from countflow.stats.edger_dispersion import common_dispersion
from countflow.stats.edger_glm import DevianceFit, QuasiDispersions, average_log_cpm
from countflow.stats.edger_prior import SMALLEST_DF, squeeze_unequal_df
from countflow.stats.empirical_bayes import SqueezedVariances
from countflow.stats.glm import Glm
from countflow.stats.lowess import lowess, span_for
from countflow.stats.selection import quantile
from countflow.threads import map_genes

# edgeR's settings.
SCALE_ROUNDS = 2
SCALE_SPAN = 0.5
SCALE_QUANTILE = 0.9
DF_FOR_SCALE = 1e-8
DF_FOR_VARIANCE = 1e-4

NO_VARIATION = 1e-6  # a quasi-dispersion below it is rounding error


@dataclass(frozen=True)
class QuasiLikelihoodFit:
    """Each array (genes,)."""

    test: DevianceFit
    dispersion: float
    scale: float  # the counts behave like this many times a negative-binomial variable
    abundance: Floats
    variances: Floats  # each gene's own quasi-dispersion
    residual_df: Floats
    squeezed: SqueezedVariances


def _top_dispersion(glm: Glm, abundance: Floats) -> float:
    genes, residual_df = len(abundance), glm.design.shape[0] - glm.design.shape[1]
    top = int(np.ceil(genes * span_for(genes * np.sqrt(residual_df), small=20, least=0.02)))
    return common_dispersion(glm.take(abundance >= np.partition(abundance, -top)[-top]))


def _adjusted_variances(
    glm: Glm, coefficients: Floats, dispersion: float, scale: float, table: Floats
) -> tuple[Floats, Floats]:
    """Each gene's quasi-dispersion and its degrees of freedom."""

    def work(rows: slice) -> tuple[Floats, Floats]:
        counts, offsets = glm.chunk(rows)
        deviance, df = np.empty((2, len(counts)))
        model = doubles(coefficients[rows]), dispersion / scale, float(np.log(scale))
        quasi_likelihood.adjusted_deviances(glm.layout, counts, offsets, *model, table, deviance, df)
        return deviance, df

    deviance, df = map_genes(work, glm.counts.shape)
    return deviance / np.where(df < DF_FOR_VARIANCE, np.inf, df), df


def _typical_scale(variances: Floats, df: Floats, abundance: Floats, ascending: Integers) -> float:
    """A high point of the quasi-dispersions' trend, which is where counts are small, and at least 1."""
    used = ascending[df[ascending] > DF_FOR_SCALE]
    if len(used) < 2:
        return 1.0
    trend = lowess(abundance[used], np.sqrt(np.sqrt(variances[used])), span=SCALE_SPAN)
    return max(float(quantile(trend, SCALE_QUANTILE)), 1.0) ** 4


def fit_quasi_likelihood(
    glm: Glm, *, dispersion: float | None = None, prior_df: float | None = None, trended: bool = True
) -> QuasiLikelihoodFit:
    """The design must leave residual degrees of freedom. Test contrasts with `deviance_test`."""
    abundance = average_log_cpm(glm.counts, glm.exposure)
    ascending = np.argsort(abundance)
    dispersion = _top_dispersion(glm, abundance) if dispersion is None else float(dispersion)
    table = moment_table(dispersion)

    scale, first = 1.0, glm.fit(dispersion)
    for _ in range(SCALE_ROUNDS):
        variances, df = _adjusted_variances(glm, first.coefficients, dispersion, scale, table)
        scale = _typical_scale(variances, df, abundance, ascending)
        if scale == 1:
            break
    working = dispersion / scale
    likeliest = glm.fit(working, start=first.coefficients, deviance=True)
    variances, df = _adjusted_variances(glm, likeliest.coefficients, dispersion, scale, table)
    if not (variances[df >= SMALLEST_DF] > NO_VARIATION).any():
        raise InputError(
            "No gene varies between replicates, so their variation cannot be estimated. Check that the "
            "samples are not copies of each other."
        )

    squeezed = squeeze_unequal_df(
        variances, df, abundance if trended else None, robust=True, prior_df=prior_df
    )
    pooled_df = len(df) * (glm.design.shape[0] - glm.design.shape[1])
    quasi = QuasiDispersions(squeezed.posterior, np.minimum(df + squeezed.prior_df, pooled_df))
    test = DevianceFit(working, likeliest, quasi)
    return QuasiLikelihoodFit(test, dispersion, scale, abundance, variances, df, squeezed)
