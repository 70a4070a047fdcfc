"""What edgeR's GLM methods share: abundances, fold changes, and tests on differences of deviance.

The test of a contrast is that of McCarthy et al. (2012, doi:10.1093/nar/gks042), or its quasi-likelihood
form (Lund et al. 2012, doi:10.1515/1544-6115.1826). The test against a threshold is `glmTreat`'s, after
McCarthy and Smyth (2009, doi:10.1093/bioinformatics/btp053).

Departure from edgeR: it reports no standard error. Here it is that of the fit with the prior count, which
is finite for a group of zeros.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from countflow.arrays import CountArray, Floats, Mask
from countflow.stats.glm import Glm, GlmFit, PerGene
from countflow.stats.pvalues import log_chi_squared_tail, log_f_tail, log_t_tail
from countflow.stats.types import Exposure, GeneTests

# edgeR's settings.
FOLD_CHANGE_PRIOR_COUNT = 0.125
ABUNDANCE_PRIOR_COUNT = 2.0
TYPICAL_DISPERSION = 0.05  # used until one has been estimated
NULL_INTERVAL = 1.470402  # in standard errors: the null's fold changes lie this far inside the threshold


@dataclass(frozen=True)
class WithPriorCount(Glm):
    """Adds to each count in proportion to its library, and twice that to the library."""

    prior_count: float = 0.0

    def added(self, rows: slice) -> Floats:
        libraries = self.exposure.of(rows)
        return self.prior_count * libraries / libraries.mean(axis=1, keepdims=True)

    def chunk(self, rows: slice) -> tuple[Floats, Floats]:
        return np.add(self.counts[rows], self.added(rows), order="C"), self.offsets(rows)

    def offsets(self, rows: slice) -> Floats:
        return np.log(self.exposure.of(rows) + 2 * self.added(rows), order="C")


def with_prior_count(glm: Glm, prior_count: float = FOLD_CHANGE_PRIOR_COUNT) -> Glm:
    return WithPriorCount(glm.counts, glm.design, glm.exposure, prior_count=prior_count)


def one_group(counts: CountArray, exposure: Exposure) -> Glm:
    return Glm(counts, np.ones((counts.shape[1], 1)), exposure)


def average_log_cpm(counts: CountArray, exposure: Exposure, dispersion: float = TYPICAL_DISPERSION) -> Floats:
    """Each gene's abundance, as log2 counts per million. In edgeR this is `aveLogCPM`."""
    fit = with_prior_count(one_group(counts, exposure), ABUNDANCE_PRIOR_COUNT).fit(dispersion)
    return (fit.coefficients[:, 0] + np.log(1e6)) / np.log(2)


@dataclass(frozen=True)
class QuasiDispersions:
    """What multiplies each gene's negative-binomial variance, each (genes,)."""

    values: Floats
    df: Floats


@dataclass(frozen=True)
class DevianceFit:
    """All that the test of any contrast needs."""

    dispersion: PerGene
    likeliest: GlmFit
    quasi: QuasiDispersions | None = None


def moderated_coefficients(glm: Glm, dispersion: PerGene) -> Floats:
    """With the prior count, which keeps fold changes finite."""
    return with_prior_count(glm).fit(dispersion).coefficients


def fold_changes(glm: Glm, moderated: Floats, dispersion: PerGene, contrast: Floats) -> tuple[Floats, Floats]:
    """For a contrast of one row: the log2 fold change and its standard error."""
    variance = with_prior_count(glm).covariance(moderated, dispersion, contrast)[:, 0, 0]
    return moderated @ contrast[0] / np.log(2), np.sqrt(variance) / np.log(2)


def _deviance_gain(fit: DevianceFit, null: GlmFit) -> Floats:
    gain = np.maximum(null.deviance - fit.likeliest.deviance, 0)
    return gain if fit.quasi is None else gain / fit.quasi.values


def _log_integral_of_normal(upper: Floats) -> Floats:
    """Of the normal distribution function, from minus infinity."""
    depth = np.abs(upper)
    per_density = 1 - depth * np.sqrt(np.pi / 2) * special.erfcx(depth / np.sqrt(2))
    per_density = np.where(depth > 1e3, 1 / (depth**2 + 3), per_density)  # where the above cancels
    left = np.log(per_density / np.sqrt(2 * np.pi)) - depth**2 / 2
    return np.where(upper > 0, np.log(depth + np.exp(np.maximum(left, -700))), left)


def _log_mean_of_normal(upper: Floats, width: Floats) -> Floats:
    """Of the normal distribution function, over the `width` that ends at `upper`."""
    whole = _log_integral_of_normal(upper)
    return whole + np.log(-np.expm1(_log_integral_of_normal(upper - width) - whole) / width)


def log_treat_pvalue(beyond_nearer: Floats, beyond_farther: Floats) -> Floats:
    """From the normal scores of the estimate against the two thresholds; the first is negative between them.

    The two tails are averaged over true effects from the threshold inwards.
    """
    width = np.clip(beyond_farther - beyond_nearer, 1e-6, NULL_INTERVAL)
    tails = _log_mean_of_normal(-beyond_nearer, width), _log_mean_of_normal(width - beyond_farther, width)
    return np.minimum(np.logaddexp(*tails), 0)


def fits_at_threshold(glm: Glm, contrast: Floats, threshold: float, dispersion: PerGene) -> list[GlmFit]:
    """For their deviances: the two fits in which the log2 fold change is minus and plus the threshold."""
    shift = glm.design @ contrast[0] * (threshold * np.log(2) / (contrast[0] @ contrast[0]))
    exposures = (
        replace(glm.exposure, samples=glm.exposure.samples * np.exp(sign * shift)) for sign in (-1, 1)
    )
    return [replace(glm, exposure=exposure).fit_null(contrast, dispersion) for exposure in exposures]


def _threshold_test(
    glm: Glm, fit: DevianceFit, contrast: Floats, threshold: float
) -> tuple[Floats, Floats, Mask]:
    """The unsigned statistic, the log p-value, and whether both null fits converged."""
    nulls = fits_at_threshold(glm, contrast, threshold, fit.dispersion)
    first, second = (np.sqrt(_deviance_gain(fit, null)) for null in nulls)
    roots = np.array([np.minimum(first, second), np.maximum(first, second)])
    scores = roots if fit.quasi is None else -special.ndtri_exp(log_t_tail(roots, fit.quasi.df))
    beyond = np.abs(fit.likeliest.coefficients @ contrast[0]) > threshold * np.log(2)
    log_pvalue = log_treat_pvalue(np.where(beyond, scores[0], -scores[0]), scores[1])
    return roots[0] * beyond, log_pvalue, nulls[0].converged & nulls[1].converged


def _zero_test(glm: Glm, fit: DevianceFit, contrast: Floats) -> tuple[Floats, Floats, Mask]:
    """As `_threshold_test`. The statistic is F or the likelihood ratio, or for one row its root."""
    null, rows = glm.fit_null(contrast, fit.dispersion), len(contrast)
    statistic = _deviance_gain(fit, null)
    if fit.quasi is None:
        log_pvalue = log_chi_squared_tail(statistic, rows)
    else:
        statistic /= rows
        log_pvalue = log_f_tail(statistic, rows, fit.quasi.df)
    return np.sqrt(statistic) if rows == 1 else statistic, log_pvalue, null.converged


def deviance_test(glm: Glm, fit: DevianceFit, contrast: Floats, threshold: float = 0.0) -> GeneTests:
    """`contrast` is rows x coefficients. A `threshold`, in log2, needs a contrast of one row."""
    statistic, log_pvalue, converged = (
        _threshold_test(glm, fit, contrast, threshold) if threshold else _zero_test(glm, fit, contrast)
    )
    converged = np.logical_and(converged, fit.likeliest.converged)
    if len(contrast) > 1:
        missing = np.full(len(statistic), np.nan)
        return GeneTests(missing, missing, statistic, log_pvalue, converged)
    change, error = fold_changes(glm, moderated_coefficients(glm, fit.dispersion), fit.dispersion, contrast)
    if fit.quasi is not None:
        error *= np.sqrt(fit.quasi.values)
    return GeneTests(change, error, np.copysign(statistic, change), log_pvalue, converged)
