"""The changes that an experiment could detect, and what more replicates or more reads would buy."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtridf

from countflow.analysis.types import Contrast, ContrastResult, Design, Model, Options
from countflow.arrays import Integers
from countflow.checks.types import Finding, Power
from countflow.stats.power import LARGEST_DF, Precision, power
from countflow.stats.selection import evenly_spaced
from countflow.stats.types import SMALLEST_DISPERSION, Dispersions

LEAST_MEAN = 20  # fainter genes come and go with the filter
FEWEST_GENES, MOST_GENES = 20, 200
CHANGED_SHARE = 0.1
WANTED_POWER = 0.8
READ_PVALUES = (1e-12, 0.1)  # where the tails of t distributions can be told apart
SAMPLES_PER_SUBJECT = 3  # a design with fewer samples a coefficient is taken to be paired
PLANS = {"this experiment": (1, 1), "twice the replicates": (2, 1), "twice the reads": (1, 2)}
STEPS = np.geomspace(1, 64, 31)  # the changes tried, in standard errors of a typical gene
TOPIC = "power"


def precision_of(model: Model, dispersions: Dispersions, result: ContrastResult) -> Precision | None:
    """Of genes from all levels of expression, down to LEAST_MEAN. None if there are too few."""
    genes = result.genes[model.experiment.tested]
    means = genes["baseMean"].to_numpy() / np.mean(1 / model.normalization.size_factors)
    usable = np.flatnonzero((means >= LEAST_MEAN) & np.isfinite(dispersions.final + dispersions.trend))
    if len(usable) < FEWEST_GENES:
        return None
    ranked = usable[np.argsort(means[usable], kind="stable")]
    rows = ranked[evenly_spaced(len(ranked), MOST_GENES)]
    final = np.maximum(dispersions.final, SMALLEST_DISPERSION)
    errors = genes["lfcSE"].to_numpy()[usable] * np.log(2)
    if np.isnan(errors).all():  # the exact tests give none
        variance = np.square(model.weights(result.contrast) @ np.linalg.pinv(model.matrix)).sum()
    else:  # the method's own errors hold all that it allows for, such as the correlation within blocks
        variance = np.nanmedian(errors**2 / (1 / means[usable] + final[usable]))
    residual_df = model.residual_df
    prior_df = _prior_df(dispersions, usable, residual_df)
    # How a gene's variance divides into counting noise and the rest is known only from the trend.
    noise, trend = 1 / means[rows], np.maximum(dispersions.trend[rows], SMALLEST_DISPERSION)
    variances = variance * (noise + final[rows]) / (noise + trend)
    test_df = _test_df(result, genes.iloc[usable]) or residual_df + prior_df
    caution = 1 / test_df - 1 / (residual_df + prior_df)
    return Precision(means[rows], trend, variances, residual_df, prior_df, caution)


def _test_df(result: ContrastResult, genes: pd.DataFrame) -> float | None:
    """Read from how the method turned its statistics into p-values, whichever it is. None if not known."""
    if result.contrast.lfc_threshold:  # then a p-value is the sum of two tails
        return None
    telling = genes[genes["pvalue"].between(*READ_PVALUES) & genes["stat"].notna()]
    if telling.empty:
        return None
    sampled = telling.sort_values("pvalue").iloc[evenly_spaced(len(telling), MOST_GENES)]
    df = stdtridf(sampled["pvalue"].to_numpy() / 2, -sampled["stat"].abs().to_numpy())
    return float(np.median(np.where((df > 0) & (df < LARGEST_DF), df, LARGEST_DF)))


def _planned(precision: Precision, model: Model, replicates: int, depth: int) -> Precision:
    """More replicates bring more coefficients only where the design has one for each pair or subject."""
    samples, coefficients = model.matrix.shape
    if len(model.experiment.design.columns) > 1 and samples < SAMPLES_PER_SUBJECT * coefficients:
        coefficients *= replicates
    return precision.scaled(replicates, depth, samples * replicates - coefficients)


def _prior_df(dispersions: Dispersions, rows: Integers, residual_df: int) -> float:
    """Read from how far the method drew the genes' dispersions towards their trend, whichever it is."""
    own, used = ((each - dispersions.trend)[rows] for each in (dispersions.gene_wise, dispersions.final))
    above = own > 0
    weight = float(np.median(used[above] / own[above])) if above.any() else 0.0
    if not residual_df or weight <= residual_df / LARGEST_DF:
        return LARGEST_DF
    return residual_df * max(1 / weight - 1, 0)


def assess_power(model: Model, dispersions: Dispersions, result: ContrastResult, options: Options) -> Power:
    contrast = result.contrast
    if not contrast.is_directed:
        return _skipped("a test of several coefficients has no single fold change")
    if (precision := precision_of(model, dispersions, result)) is None:
        return _skipped(f"too few genes have {LEAST_MEAN} reads a sample")
    extent, words = _extent(model.experiment.design, contrast)
    precision = replace(precision, design_variances=precision.design_variances * extent**2)
    threshold = contrast.lfc_threshold * extent
    changes = threshold + STEPS * 1e-3 / np.median(precision.statistics(1e-3))
    # Fainter genes are tested too, and raise the bar without adding to the discoveries.
    adjusted = result.genes["baseMean"][result.genes["padj"].notna()]
    changed = CHANGED_SHARE * ((adjusted >= LEAST_MEAN).sum() + 1) / (len(adjusted) + 1)
    settings = {"changed": changed, "alpha": options["alpha"], "threshold": threshold}
    planned = {name: _planned(precision, model, *plan) for name, plan in PLANS.items()}
    curves = pd.DataFrame(
        {name: [power(each, change, **settings) for change in changes] for name, each in planned.items()},
        pd.Index(changes / extent, name="log2_fold_change"),
    )
    plans = pd.DataFrame(PLANS, ["replicates", "depth"]).T.rename_axis("plan")
    plans["detectable_log2_fold_change"] = [
        np.interp(WANTED_POWER, curves[name], curves.index, right=np.nan) for name in PLANS
    ]
    finding = _finding(extent * plans["detectable_log2_fold_change"], words)
    return Power((finding,), plans, curves)


def _extent(design: Design, contrast: Contrast) -> tuple[float, str]:
    """A slope's unit is arbitrary, so its power is worked out for all the units that the samples span."""
    if (column := contrast.spec.get("slope")) is None:
        return 1.0, ""
    variable = next(each for each in design.coding.variables if each.column == column)
    values = variable.standardized(design.samples[variable.column]) * variable.units
    return float(np.ptp(values)), f" from the lowest {column} to the highest"


def _skipped(reason: str) -> Power:
    return Power((Finding(TOPIC, "skipped", f"Power was not estimated: {reason}."),))


def _fold(log2_change: float) -> str:
    fold = 2**log2_change
    decimals = max(0, 1 - int(np.floor(np.log10(fold - 1))))
    return f"{fold:,.{decimals}f}-fold"


def _finding(detectable: pd.Series, extent: str) -> Finding:
    now, replicates, reads = detectable
    if np.isnan(now):
        text = (
            f"Even of very large changes, this experiment would find under {WANTED_POWER:.0%}. "
            "A gene that is not on the list may well have changed."
        )
        return Finding(TOPIC, "note", text)
    text = (
        f"The experiment can detect {_fold(now)} changes{extent} in {WANTED_POWER:.0%} of "
        f"genes; twice the replicates would reach {_fold(replicates)}, twice the reads {_fold(reads)}."
    )
    return Finding(TOPIC, "passed", text)
