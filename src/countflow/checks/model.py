"""Whether the model suits the counts: the p-values' shape, the distribution, and bias by gene length."""

import numpy as np
import pandas as pd
from scipy.special import chdtri

from countflow.analysis.types import ContrastResult, Model, Options
from countflow.arrays import Integers
from countflow.checks.length_bias import length_bias
from countflow.checks.types import Finding, ModelChecks
from countflow.stats.glm import Glm
from countflow.stats.selection import evenly_spaced
from countflow.stats.types import Dispersions
from countflow.stats.winsorizing import winsorized
from countflow.wording import percent

LEAST_MEAN = 10  # below it p-values are too coarse, and deviances too far from chi-squared
FEWEST_GENES, FITTED_GENES = 200, 2000
PEAK, PEAKED = 0.05, 1.5  # the first bin, and how many times the flat height makes it a peak
RISING = 1.5  # the top half of the p-values against those from 0.05 to 0.25, in density
MISFIT_AT = 0.01
MOST_DF = 20  # with more, a variance that is a little too large would count as a misfit
MANY_MISFITS = 0.15
POISSON_FITS = 0.05
POISSON, NEGATIVE_BINOMIAL = "poisson", "negative_binomial"


def check_model(
    model: Model, dispersions: Dispersions, result: ContrastResult, options: Options
) -> ModelChecks:
    genes = result.genes[model.experiment.tested]
    counted_well = (genes["baseMean"] >= LEAST_MEAN).to_numpy() & genes["pvalue"].notna().to_numpy()
    if counted_well.sum() < FEWEST_GENES:
        text = f"The model was not checked: under {FEWEST_GENES} genes have {LEAST_MEAN} reads a sample."
        return ModelChecks((Finding("model", "skipped", text),), None, {}, pd.DataFrame())
    rows = np.flatnonzero(counted_well)
    ranked = rows[np.argsort(genes["baseMean"].to_numpy()[rows], kind="stable")]
    shape, reading = _histogram(genes["pvalue"][counted_well], result.contrast.lfc_threshold, model)
    misfits = _misfits(model, dispersions, ranked[evenly_spaced(len(ranked), FITTED_GENES)], options)
    by_length, bias = length_bias(model, result.contrast, genes[counted_well], options["alpha"])
    return ModelChecks((reading, _distribution(misfits, options), bias), shape, misfits, by_length)


def _histogram(pvalues: pd.Series, threshold: float, model: Model) -> tuple[str | None, Finding]:
    if model.residual_df < 1:
        text = "The p-value histogram is not read: without replicates it shows only what was assumed."
        return None, Finding("p-values", "skipped", text)
    if threshold:
        text = "The p-value histogram is not read: with `lfc_threshold` it piles up at 1 by design."
        return None, Finding("p-values", "skipped", text)
    edges = np.array([0, PEAK, 0.25, 0.5, 1])
    first, low, _, high = np.histogram(pvalues, edges)[0] / np.diff(edges)
    if high > RISING * low and (pvalues > PEAK).sum() >= FEWEST_GENES:
        text = (
            "The p-values grow more common towards 1, so the test is too cautious and may miss genes. "
            "Often the replicates differ in a way that the design leaves out, such as a batch."
        )
        return "rising", Finding("p-values", "note", text)
    if first > PEAKED * high:
        text = "The p-values peak near 0, as they should where some genes change."
        return "peaked", Finding("p-values", "passed", text)
    text = "The p-values are about flat, as they are where few genes change or none."
    return "flat", Finding("p-values", "passed", text)


def _misfits(model: Model, dispersions: Dispersions, rows: Integers, options: Options) -> dict[str, float]:
    """The shares of genes whose deviance is too large, with no dispersion and with the test's."""
    if (df := model.residual_df) < 1:
        return {}
    glm = Glm(model.counts, model.matrix, model.normalization.by_size_factor).take(rows)
    if options["method"]["method"] == "robust-ql":  # its dispersions are those of the counts that it fitted
        glm = winsorized(glm).applied_to(glm)
    judged_df = min(df, MOST_DF)
    largest = chdtri(judged_df, MISFIT_AT) * df / judged_df
    return {
        name: float(np.mean(glm.fit(dispersion, deviance=True).deviance > largest))
        for name, dispersion in ((POISSON, np.zeros(len(rows))), (NEGATIVE_BINOMIAL, dispersions.final[rows]))
    }


def _distribution(misfits: dict[str, float], options: Options) -> Finding:
    if not misfits:
        return Finding("distribution", "skipped", "Without replicates, no distribution can be checked.")
    poisson, fitted = misfits[POISSON], misfits[NEGATIVE_BINOMIAL]
    if poisson < POISSON_FITS:
        text = (
            "Replicates differ by little more than counting noise, as lanes of one library do. If they are "
            "technical replicates, the p-values say nothing about other animals, cultures or people."
        )
        return Finding("distribution", "warning", text)
    if fitted > MANY_MISFITS:
        remedy = "Look for outlying samples, and for a column that the design leaves out."
        if options["method"]["method"] != "robust-ql":
            remedy = "The default method lets each gene have its own variance, and allows for extreme counts."
        text = (
            f"{percent(fitted)} of the genes vary more than the test's dispersions allow, so their p-values "
            f"are too small. {remedy}"
        )
        return Finding("distribution", "warning", text)
    text = (
        f"The negative binomial is rejected for {percent(fitted)} of the genes; the Poisson, which allows "
        f"for no biological variation, for {percent(poisson)}."
    )
    return Finding("distribution", "passed", text)
