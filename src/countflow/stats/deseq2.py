"""DESeq2's fit and tests (Love et al. 2014, doi:10.1186/s13059-014-0550-8).

Departures from R: the fit is damped and so converges where R's diverges, and it needs no ridge, whose
effect would depend on the baseline level.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from countflow.arrays import CountArray, Floats, Integers, Mask
from countflow.stats.cooks import find_outliers
from countflow.stats.deseq2_dispersions import (
    MIN_FITTED_MEAN,
    DispersionPrior,
    GeneWise,
    dispersion_prior,
    gene_wise_dispersions,
    posterior_dispersions,
)
from countflow.stats.glm import Glm, null_basis
from countflow.stats.pvalues import log_chi_squared_tail, log_normal_two_sided
from countflow.stats.types import Dispersions, Exposure, GeneTests, Replacements


@dataclass(frozen=True)
class Deseq2Fit:
    dispersions: Dispersions
    prior: DispersionPrior
    coefficients: Floats  # genes x coefficients, natural logs
    converged: Mask
    outlier_sample: Integers
    replacements: Replacements
    notes: tuple[str, ...] = ()


def _finish(glm: Glm, gene_wise: GeneWise, prior: DispersionPrior) -> list[NDArray[Any]]:
    """Gene-wise, trended and final dispersions, coefficients, and convergence."""
    final = posterior_dispersions(glm, gene_wise, prior)
    fit = glm.fit(final, start=gene_wise.coefficients)
    return [gene_wise.dispersion, prior.trend.at(gene_wise.base_mean), final, fit.coefficients, fit.converged]


def fit_deseq2(
    counts: CountArray, design: Floats, exposure: Exposure, *, trend: str = "parametric"
) -> Deseq2Fit:
    """Every gene must have a read, and the design must leave a residual degree of freedom."""
    glm = Glm(counts, design, exposure, MIN_FITTED_MEAN)
    gene_wise = gene_wise_dispersions(glm)
    prior = dispersion_prior(gene_wise, trend, design.shape[0] - design.shape[1])
    estimates = _finish(glm, gene_wise, prior)
    own, trended, final, coefficients, converged = estimates

    outliers = find_outliers(glm, coefficients, final)
    has_reads = outliers.counts.any(axis=1)
    if has_reads.any():
        genes = outliers.refitted[has_reads]
        cleaned = replace(glm.take(genes), counts=outliers.counts[has_reads])
        refitted = _finish(cleaned, gene_wise_dispersions(cleaned), prior)
        for estimate, again in zip(estimates, refitted, strict=True):
            estimate[genes] = again
    replacements = Replacements(outliers.refitted, outliers.counts)
    return Deseq2Fit(
        Dispersions(own, trended, final), prior, coefficients, converged, outliers.sample, replacements
    )


def _tested(
    glm: Glm, fit: Deseq2Fit, contrast: Floats, test: Callable[[Floats, Floats], tuple[Floats, Floats]]
) -> GeneTests:
    """`test` turns log2 fold changes and their errors into statistics and log p-values."""
    if len(contrast) == 1:
        estimate = fit.coefficients @ contrast[0] / np.log(2)
        variance = glm.covariance(fit.coefficients, fit.dispersions.final, contrast)[:, 0, 0]
        error = np.sqrt(variance) / np.log(2)
    else:
        estimate, error = np.full((2, len(glm.counts)), np.nan)
    statistic, log_pvalue = test(estimate, error)
    emptied = fit.replacements.genes[~fit.replacements.counts.any(axis=1)]
    statistic[emptied] = log_pvalue[emptied] = 0
    estimate[emptied] *= 0
    error[emptied] *= 0
    log_pvalue[fit.outlier_sample >= 0] = np.nan
    return GeneTests(estimate, error, statistic, log_pvalue, fit.converged, fit.outlier_sample)


def wald_test(
    counts: CountArray,
    design: Floats,
    exposure: Exposure,
    fit: Deseq2Fit,
    contrast: Floats,
    *,
    threshold: float = 0,
) -> GeneTests:
    """Of one contrast. With a threshold, the null is an absolute log2 fold change of at most that."""

    def test(estimate: Floats, error: Floats) -> tuple[Floats, Floats]:
        z = estimate / error
        if threshold == 0:
            return z, log_normal_two_sided(z)
        tails = [special.log_ndtr(edge / error - np.abs(z)) for edge in (threshold, -threshold)]
        return z, np.minimum(np.logaddexp(*tails), 0)

    return _tested(Glm(counts, design, exposure, MIN_FITTED_MEAN), fit, contrast, test)


def likelihood_ratio_test(
    counts: CountArray, design: Floats, exposure: Exposure, fit: Deseq2Fit, contrast: Floats
) -> GeneTests:
    glm = Glm(fit.replacements.applied_to(counts), design, exposure, MIN_FITTED_MEAN)
    dispersion = fit.dispersions.final
    null = replace(glm, design=design @ null_basis(contrast))
    if null.design.shape[1] == 1 and np.ptp(null.design) < 1e-12:
        # For a lone intercept DESeq2 takes the mean normalised count, which is not quite the best fit.
        null_coefficients = np.log(np.maximum(glm.mean_normalized(), 1e-100))[:, None] / null.design[0]
    else:
        null_coefficients = null.fit(dispersion).coefficients
    ratio = null.deviance(null_coefficients, dispersion) - glm.deviance(fit.coefficients, dispersion)

    def test(estimate: Floats, _: Floats) -> tuple[Floats, Floats]:
        signed = np.sign(estimate) * np.sqrt(np.maximum(ratio, 0)) if len(contrast) == 1 else ratio
        return signed, log_chi_squared_tail(ratio, len(contrast))

    return _tested(glm, fit, contrast, test)
