"""What a correction did to the samples and to the results, and what other numbers of factors would do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from countflow.analysis.controls import control_mask
from countflow.analysis.corrected import correct, known_batches, removal
from countflow.analysis.correction import estimate_for_each, most_factors
from countflow.analysis.design_columns import levels_of
from countflow.analysis.factor_relations import associations, contrast_basis, overlap_warnings
from countflow.analysis.relabelling import Relabelling
from countflow.analysis.sample_views import (
    ClusteredHeatmap,
    Spread,
    clustered_heatmap,
    relative_log_expression,
    shown_samples,
    surveyed_genes,
)
from countflow.analysis.subsets import only_genes
from countflow.analysis.types import Contrast, Design, Model, Options, UnwantedVariation
from countflow.arrays import Floats, Integers
from countflow.stats.ordination import Components, principal_components
from countflow.stats.selection import evenly_spaced
from countflow.threads import in_parallel, map_genes

SWEPT = range(5)
PLOTTED_GENES = 500  # the most variable, as in DESeq2's plotPCA
SHUFFLED_GENES = 2000  # the factors of shuffled labels come from so many genes, and as many controls
SHUFFLES = 20
LARGE_COHORT, SHUFFLES_IF_LARGE = 200, 5  # shuffles of many samples hardly differ


@dataclass(frozen=True)
class SampleView:
    pca: Components
    rle: Spread
    heatmap: ClusteredHeatmap


@dataclass(frozen=True)
class CorrectionReview:
    method: str
    k: int
    calibrated: bool
    before: SampleView
    after: SampleView  # of the same genes, without the factors and `removed_columns`
    removed_columns: tuple[str, ...]
    # A row for each contrast and k: separation, shuffled_separation (mean), shuffled_high (95th percentile),
    # rle_spread and discoveries. Separation is the contrast's share of the variance on PC1 and PC2.
    sweep: pd.DataFrame
    associations: pd.DataFrame  # factor, column, r_squared, pvalue
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()


def review_correction(
    model: Model, transformed: NDArray[np.float32], contrasts: Mapping[str, Contrast], options: Options
) -> CorrectionReview:
    """For an analysis with a correction. Fits the analysis again for each k of the sweep."""
    experiment, design = model.experiment, model.experiment.design
    batches = known_batches(design, contrasts.values())
    variances = map_genes(lambda rows: transformed[rows].var(axis=1, dtype=float), transformed.shape)
    top = np.argsort(-variances, kind="stable")[:PLOTTED_GENES]
    plotted, surveyed = transformed[top], transformed[surveyed_genes(transformed.shape)]

    def view(factors: Floats, removed: tuple[str, ...]) -> SampleView:
        operator = removal(design, factors, removed)
        values = correct(plotted, *operator)
        return SampleView(
            principal_components(values),
            relative_log_expression(correct(surveyed, *operator)),
            clustered_heatmap(values, list(experiment.counts.genes.index[top]), shown_samples(design)),
        )

    factors = model.unwanted.factors
    return CorrectionReview(
        method=model.unwanted.method,
        k=factors.shape[1],
        calibrated=options["correction"]["calibrated"],
        before=view(factors[:, :0], ()),
        after=view(factors, batches),
        removed_columns=batches,
        sweep=_sweep(model, plotted, surveyed, contrasts, options),
        associations=associations(model),
        warnings=tuple(text for contrast in contrasts.values() for text in overlap_warnings(model, contrast)),
    )


def _sweep(
    model: Model,
    plotted: NDArray[np.float32],
    surveyed: NDArray[np.float32],
    contrasts: Mapping[str, Contrast],
    options: Options,
) -> pd.DataFrame:
    from countflow.analysis.results import run_tests
    from countflow.analysis.steps import fit_model

    design, chosen = model.experiment.design, model.unwanted.factors.shape[1]
    batches = known_batches(design, contrasts.values())
    ks = sorted({chosen, *SWEPT[: most_factors(design, options) + 1]})
    estimates = estimate_for_each(model.experiment, model.normalization, options, ks)
    estimates[ks.index(chosen)] = model.unwanted
    sample = _fewer_genes(model, options)

    def shuffled_separations(order: Integers) -> list[Floats]:
        shuffled = replace(design, matrix=design.matrix[order], samples=design.samples.iloc[order])
        found = estimate_for_each(
            replace(sample.experiment, design=shuffled), sample.normalization, options, ks
        )
        return [_separations(plotted, shuffled, each, batches, contrasts) for each in found]

    by_chance = np.array(in_parallel(shuffled_separations, _shuffles(design, batches, options["seed"])))
    rows = []
    for place, (k, unwanted) in enumerate(zip(ks, estimates, strict=True)):
        refit = replace(model, unwanted=unwanted)
        fit = fit_model(refit, options)
        rle = relative_log_expression(correct(surveyed, *removal(design, unwanted.factors, batches)))
        separations = _separations(plotted, design, unwanted, batches, contrasts)
        for number, (name, contrast) in enumerate(contrasts.items()):
            chances = by_chance[:, place, number]
            padj = run_tests(refit, fit, contrast, options).adjusted.padj
            rows.append(
                {
                    "contrast": name,
                    "k": k,
                    "separation": separations[number],
                    "shuffled_separation": chances.mean(),
                    "shuffled_high": np.quantile(chances, 0.95),
                    "rle_spread": float(rle.interquartile_ranges.mean()),
                    "discoveries": int((padj < options["alpha"]).sum()),
                }
            )
    return pd.DataFrame(rows)


def _separations(
    plotted: NDArray[np.float32],
    design: Design,
    unwanted: UnwantedVariation,
    batches: tuple[str, ...],
    contrasts: Mapping[str, Contrast],
) -> Floats:
    """(contrasts,) the share of the variance on the first two components that lies along each contrast."""
    scores = principal_components(correct(plotted, *removal(design, unwanted.factors, batches)), 2).scores
    along = [np.square(contrast_basis(design, contrast).T @ scores).sum() for contrast in contrasts.values()]
    return np.array(along) / (np.square(scores).sum() or 1)


def _shuffles(design: Design, batches: tuple[str, ...], seed: int) -> list[Integers]:
    """Orders of the design's rows that keep each sample in its known batches, where that leaves a choice.

    Orders that only rename the real groups are left out: in a small experiment they are common.
    """
    samples = len(design.matrix)
    wanted = SHUFFLES if samples <= LARGE_COHORT else SHUFFLES_IF_LARGE
    tested = tuple(column for column in design.columns if column not in batches)
    rows = replace(design, block=None)  # whole rows move here, so each must go to one sample
    for within in (tuple(column for column in batches if levels_of(design, column)), ()):
        if orders := Relabelling(rows, tested, within, np.ones(samples, bool)).orders(wanted, seed)[0]:
            return orders
    return [np.arange(samples)]


def _fewer_genes(model: Model, options: Options) -> Model:
    """The same model of genes spread evenly over the levels of expression."""
    counts, named = model.experiment.counts, options["correction"]["controls"]
    ranked = np.argsort(counts.values.sum(axis=1, dtype=float), kind="stable")
    pools = [ranked]
    if named not in (None, "empirical"):
        pools.append(ranked[control_mask(counts.genes, named)[ranked]])
    rows = np.unique(np.concatenate([pool[evenly_spaced(len(pool), SHUFFLED_GENES)] for pool in pools]))
    return only_genes(model, rows)
