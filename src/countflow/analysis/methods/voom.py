"""limma-voom: precision weights, weighted least squares, and robustly moderated t and F tests."""

from dataclasses import dataclass

import numpy as np

from countflow.analysis.types import Contrast, Model, Options
from countflow.arrays import Floats
from countflow.errors import InputError
from countflow.stats.duplicate_correlation import is_estimable
from countflow.stats.empirical_bayes import SqueezedVariances, squeeze_variances
from countflow.stats.linear_model import LinearModel
from countflow.stats.moderated_tests import explained_squares, moderated_f, moderated_t, total_df
from countflow.stats.types import SMALLEST_DISPERSION, Dispersions, GeneTests
from countflow.stats.voom import Voom, voom, voom_in_blocks
from countflow.threads import map_genes

LEAST_DF_FOR_BLOCKS = 3  # limma's: two variance components, and something left to judge them by
NO_VARIANCE = 1e-12  # a residual mean square that is only rounding error


@dataclass(frozen=True)
class VoomFit:
    voom: Voom
    variances: SqueezedVariances
    dispersions: Dispersions
    notes: tuple[str, ...] = ()


def precision_model(model: Model) -> Voom:
    """voom's weights and linear model for the design of any analysis, whichever method tests it."""
    linear, labels = LinearModel(model.matrix), model.experiment.design.block
    exposure = model.normalization.by_library
    if linear.residual_df < 1:
        raise InputError(
            "voom needs replicates, but the design has as many coefficients as samples. Simplify the design, "
            "state a dispersion for `edger-exact`, or explore with `deseq1` and `dispersion: {blind: true}`."
        )
    if labels is not None:
        labels = np.unique(labels, return_inverse=True)[1]
    if labels is None or not is_estimable(linear.design, labels):
        return voom(model.counts, exposure, linear)
    if linear.residual_df < LEAST_DF_FOR_BLOCKS:
        raise InputError(
            f"`block` needs {LEAST_DF_FOR_BLOCKS} residual degrees of freedom to estimate a correlation, and "
            f"the design leaves {linear.residual_df}. Put that column in the design instead, or simplify it."
        )
    return voom_in_blocks(model.counts, exposure, linear.design, labels)


def _block_notes(weighted: Voom, column: str | None) -> tuple[str, ...]:
    if column is None:
        return ()
    if weighted.model.blocks is None:
        return (
            f"`block: {column}` has no effect: either no two samples share a value of it, "
            "or the design already accounts for it.",
        )
    correlation = weighted.model.blocks.correlation
    return (f"Samples that share a value of '{column}' have a consensus correlation of {correlation:.3f}.",)


def _implied_dispersions(weighted: Voom, *variances: Floats) -> Dispersions:
    """By the delta method, a natural log count has the variance 1 / mean + dispersion."""
    unit, poisson = weighted.variance_at(weighted.log_means) * np.log(2) ** 2, np.exp2(-weighted.log_means)
    return Dispersions(*(np.maximum(each * unit - poisson, SMALLEST_DISPERSION) for each in variances))


def fit(model: Model, options: Options) -> VoomFit:
    weighted, counts = precision_model(model), model.counts
    linear = weighted.model
    own = map_genes(lambda rows: linear.fit(*weighted.observations(counts, rows)).variance, counts.shape)
    if np.median(own) < NO_VARIANCE:
        raise InputError(
            "Most genes do not vary at all between replicates, so voom cannot estimate their variances. "
            "Check whether the same column of counts is given for several samples."
        )
    variances = squeeze_variances(own, linear.residual_df, robust=True)
    dispersions = _implied_dispersions(weighted, own, variances.prior_variance, variances.posterior)
    return VoomFit(weighted, variances, dispersions, _block_notes(weighted, options["block"]))


def test(model: Model, fit: VoomFit, contrast: Contrast, options: Options) -> GeneTests:
    linear, matrix, posterior = fit.voom.model, model.weights(contrast), fit.variances.posterior
    df = total_df(linear.residual_df, fit.variances.prior_df)

    def estimate(rows: slice) -> tuple[Floats, Floats]:
        fitted = linear.fit(*fit.voom.observations(model.counts, rows), matrix)
        return fitted.coefficients @ matrix.T, fitted.covariance

    if contrast.is_directed:
        effects, covariances = map_genes(estimate, model.counts.shape)
        errors = np.sqrt(covariances[:, 0, 0] * posterior)
        return moderated_t(effects[:, 0], errors, df, contrast.lfc_threshold)
    squares = map_genes(lambda rows: explained_squares(*estimate(rows)), model.counts.shape)
    return moderated_f(squares, len(matrix), posterior, df)
