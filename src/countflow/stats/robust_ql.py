"""The default test: a negative-binomial quasi-likelihood test whose effects and variances share one scale.

The quasi-likelihood F-test measures a gene's variance on deviance residuals, but its effect on the counts
themselves. Real counts have a longer upper tail than the negative binomial, and one high count moves the
effect more than it raises the variance, so the test calls too many genes, and more so the more samples there
are. Here both come from deviance residuals, which are near normal (McCullagh and Nelder 1989, section 2.4):

1. Counts far above their replicates are lowered (`winsorizing`). The variances, their prior and their degrees
   of freedom are those of `edger_ql` on these counts, but for one factor. edgeR divides a deviance by its
   mean under the dispersion that all genes share, which understates the variance of every steadier gene. So
   only the part of that adjustment that is due to small counts is kept.
2. The coefficients are estimated from deviance residuals, with a prior count (`deviance_estimates`).
3. The prior count keeps equal means equal, but not equal ratios: it would turn 2 to 8 against 200 to 800
   into an interaction. Where the null hypothesis is more than that some means are equal, the effect that the
   prior count gives the null model's own fitted counts is subtracted before testing. The fold change that
   is reported keeps it, so that those of different contrasts still add up.
4. A contrast is tested by its moderated t or F, with the observed information at those coefficients.
5. The statistic is capped at the F-test's own, against the threshold if there is one. At high dispersions
   a log mean has a long lower tail, which a standard error misses and the likelihood knows.
6. Variation that genes share lowers the degrees of freedom and, where the contrast follows it, the
   statistic (`shared_variation`).

The method is this project's own; docs/calibration.md has the evidence.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from countflow.arrays import Floats, Mask
from countflow.stats import shared_variation
from countflow.stats.deviance_estimates import PRIOR_COUNT, estimator, padded
from countflow.stats.deviance_moments import mean_at_large_counts
from countflow.stats.edger_glm import QuasiDispersions, WithPriorCount, fits_at_threshold
from countflow.stats.edger_ql import QuasiLikelihoodFit
from countflow.stats.glm import Glm, null_basis
from countflow.stats.moderated_tests import explained_squares, moderated_f, moderated_t
from countflow.stats.selection import evenly_spaced
from countflow.stats.types import GeneTests
from countflow.threads import map_genes

SURVEYED_GENES = 500  # for their correlation, which so few overstate by only 1 / 500
NOTED_DISCOUNT = 0.02  # standard errors; less changes hardly any call
ROW_DECIMALS = 9  # rows of a design that agree this far are the same


@dataclass(frozen=True)
class RobustFit:
    dispersion: float
    quasi: QuasiDispersions
    coefficients: Floats  # genes x coefficients, natural logs
    converged: Mask
    deviance: Floats  # of the plain fit
    loadings: Floats  # genes x axes: standardised residuals along the axes of the shared variation


def _residual_df(glm: Glm) -> int:
    return glm.design.shape[0] - glm.design.shape[1]


def fit_robust(glm: Glm, variances: QuasiLikelihoodFit, variance_factors: Floats) -> RobustFit:
    """`variance_factors` are what winsorising the counts costs each gene."""
    dispersion = variances.dispersion / variances.scale
    plain, quasi = variances.test.likeliest, variances.test.quasi
    assert quasi is not None
    deviations = np.sqrt(quasi.values)[:, None]

    surveyed = np.argsort(variances.abundance)[evenly_spaced(len(deviations), SURVEYED_GENES)]
    residuals = map_genes(estimator(glm.take(surveyed), dispersion), (len(surveyed), len(glm.design)))[2]
    shared = shared_variation.survey(residuals / deviations[surveyed], glm.design)

    estimate = estimator(glm, dispersion)

    def work(rows: slice) -> tuple[Floats, Mask, Floats, Floats]:
        coefficients, converged, residuals, slopes = estimate(rows)
        return coefficients, converged, residuals @ shared.axes / deviations[rows], slopes

    coefficients, converged, loadings, slopes = map_genes(work, glm.counts.shape)
    df = shared_variation.allowing_for(shared.correlation, quasi.df, variances.residual_df, _residual_df(glm))
    factors = variance_factors * mean_at_large_counts(variances.dispersion) / np.minimum(slopes, 1)
    quasi = QuasiDispersions(quasi.values * factors, df)
    return RobustFit(dispersion, quasi, coefficients, converged & plain.converged, plain.deviance, loadings)


@dataclass(frozen=True)
class _FittedCounts(WithPriorCount):
    """Has the means under these coefficients in place of the counts."""

    coefficients: Floats = field(kw_only=True)

    def chunk(self, rows: slice) -> tuple[Floats, Floats]:
        means = np.exp(self.coefficients[rows] @ self.design.T) * self.exposure.of(rows)
        return np.add(means, self.added(rows), order="C"), self.offsets(rows)


def only_equates_means(design: Floats, contrast: Floats) -> bool:
    """Whether the null model is one of plain groups, each with a mean of its own."""
    null = design @ null_basis(contrast)
    return len(np.unique(null.round(ROW_DECIMALS), axis=0)) == null.shape[1]


def robust_test(
    glm: Glm, fit: RobustFit, contrast: Floats, threshold: float = 0.0, *, of_ratios: bool
) -> GeneTests:
    """`contrast` is rows x coefficients. A `threshold`, in log2, needs a contrast of one row.

    `of_ratios` asks for step 3, which costs one more fit and changes nothing if `only_equates_means`.
    """
    effects, quasi = fit.coefficients @ contrast.T, fit.quasi
    null = glm.fit_null(contrast, fit.dispersion)
    tested, converged = effects, fit.converged & null.converged
    if of_ratios:
        expected = _FittedCounts(
            glm.counts, glm.design, glm.exposure, prior_count=PRIOR_COUNT, coefficients=null.coefficients
        ).fit(fit.dispersion, start=fit.coefficients)
        tested, converged = effects - expected.coefficients @ contrast.T, converged & expected.converged
    covariances = padded(glm).covariance(fit.coefficients, fit.dispersion, contrast)
    nulls = fits_at_threshold(glm, contrast, threshold, fit.dispersion) if threshold else [null]
    deviance_gain = np.maximum(np.min([each.deviance for each in nulls], axis=0) - fit.deviance, 0)
    converged = converged & nulls[0].converged & nulls[-1].converged
    if len(contrast) > 1:
        squares = np.minimum(explained_squares(tested, covariances), deviance_gain)
        scores = _directions(glm.design, contrast, tested) * np.sqrt(squares / quasi.values)[:, None]
        share = shared_variation.credited_share(scores, fit.loadings, _residual_df(glm))
        tests = moderated_f(squares * share**2, len(contrast), quasi.values, quasi.df)
        return replace(tests, converged=converged, notes=_discount_notes(scores, share))
    change, variance = effects[:, 0], covariances[:, 0, 0]
    error = np.sqrt(variance * quasi.values)
    # A test never claims more than the fold change beside it shows, nor the opposite sign.
    most = np.minimum(np.abs(change), threshold * np.log(2) + np.sqrt(deviance_gain * variance))
    evident = np.sign(change) * np.clip(np.sign(change) * tested[:, 0], 0, most)
    scores = (evident / error)[:, None]
    share = shared_variation.credited_share(scores, fit.loadings, _residual_df(glm))
    tests = moderated_t(evident * share / np.log(2), error / np.log(2), quasi.df, threshold)
    notes = _discount_notes(scores, share)
    return replace(tests, log2_fold_change=change / np.log(2), converged=converged, notes=notes)


def _discount_notes(scores: Floats, share: Floats) -> tuple[str, ...]:
    taken = np.nanmean(np.linalg.norm(scores, axis=1) * (1 - share))
    note = (
        "Genes that vary together between replicates also differ in this contrast, which can happen by "
        f"chance. The test allowed for that, and lowered their statistics by {taken:.2f} standard errors on "
        "average. Fold changes are not affected."
    )
    return (note,) if taken >= NOTED_DISCOUNT else ()


def _directions(design: Floats, contrast: Floats, effects: Floats) -> Floats:
    """Each gene's effects as a unit vector, in coordinates that another coding would only rotate."""
    spread = contrast @ np.linalg.pinv(design)
    white = np.linalg.solve(np.linalg.cholesky(spread @ spread.T), effects.T).T
    return white / np.maximum(np.linalg.norm(white, axis=1, keepdims=True), np.finfo(float).tiny)
