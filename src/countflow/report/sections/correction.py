"""Unwanted variation: the samples before and after its removal, and what more or fewer factors would do."""

import numpy as np
import pandas as pd

from countflow.analysis.correction_review import CorrectionReview, SampleView
from countflow.arrays import Floats
from countflow.report.charts import Axis, Bars, Chart, Layer, Line, Points, Tiles, from_zero
from countflow.report.document import Block, Figure, Heading, Notes, Paragraph, Table
from countflow.report.findings import AnalysisFindings
from countflow.report.heatmaps import annotated, clustered, colour_limit
from countflow.report.sample_charts import boxes, ordination, what_axes_follow
from countflow.report.style import ACCENT, MUTED, PALE, SEQUENTIAL
from countflow.report.words import probability, rate
from countflow.wording import counted, joined, percent

MOST_ASSOCIATED_COLUMNS, MOST_ASSOCIATIONS = 40, 500
SWEEP_HEIGHT = 280


def correction_blocks(analysis: AnalysisFindings) -> list[Block]:
    review, notes = analysis.correction, analysis.model.unwanted.notes
    if review is None:
        return [Heading("Unwanted variation"), Notes(notes)] if notes else []
    blocks: list[Block] = [
        Heading("Unwanted variation"),
        Notes(review.warnings, urgent=True),
        Notes([*notes, *review.notes]),
    ]
    removed = [*([counted(review.k, "factor")] if review.k else []), *review.removed_columns]
    if removed:
        blocks += [
            Paragraph(
                f"The plots on the right have the effects of {joined(removed)} taken out. That is for "
                "looking only: the test uses the raw counts, with these as covariates."
            ),
            *_before_and_after(analysis, review),
        ]
    return [*blocks, *_sweep(analysis, review), *_associations(review)]


def _before_and_after(analysis: AnalysisFindings, review: CorrectionReview) -> list[Figure]:
    limit = colour_limit(review.before.heatmap.values)

    def figures(
        when: str, view: SampleView, other: SampleView, readings: tuple[str, str, str]
    ) -> list[Figure]:
        return [
            Figure(
                f"pca_{when}_correction",
                f"PCA {when} correction",
                ordination(analysis, view.pca, "PC"),
                readings[0],
                what_axes_follow(analysis, view.pca, "PC"),
                choice="Colour by",
                main=when == "after",
            ),
            Figure(
                f"rle_{when}_correction",
                f"RLE {when} correction",
                {"": boxes(analysis, view.rle, "log₂ from the gene's median", beside=other.rle, zero=True)},
                readings[1],
                f"The mean interquartile range is {view.rle.interquartile_ranges.mean():.2f}.",
            ),
            Figure(
                f"heatmap_{when}_correction",
                f"Variable genes {when} correction",
                {"": clustered(analysis, view.heatmap, limit=limit)},
                readings[2],
            ),
        ]

    before = (
        "An axis that follows no column of interest may be a hidden batch.",
        "Unwanted variation shifts and widens the boxes. These are transformed counts.",
        f"The {len(review.before.heatmap.genes):,} most variable genes. The tree shows which samples go "
        "together.",
    )
    after = (
        "A correction that uses the labels parts the groups even when nothing differs, so judge this by the "
        "shuffled labels below.",
        "The boxes should be narrower and more alike. Any factor narrows them somewhat.",
        "The same genes on the same scale. Replicates should now go together.",
    )
    pairs = zip(
        figures("before", review.before, review.after, before),
        figures("after", review.after, review.before, after),
        strict=True,
    )
    return [figure for pair in pairs for figure in pair]


def _over_k(
    review: CorrectionReview, rows: pd.DataFrame, title: str, values: Floats, more: tuple[Line, ...] = ()
) -> Chart:
    ks = rows["k"].to_numpy(float)
    y = from_zero(title, np.array([values, *(line.y for line in more)], float))
    layers: list[Layer] = [
        Bars(np.array([review.k]), np.array(y.limits[1:] if y.limits else []), PALE, "the k used", width=0.4),
        Line(ks, values, ACCENT, "real labels" if more else ""),
        *more,
        Points(ks, values, ACCENT, names=[f"k = {k:g}" for k in ks]),
    ]
    return Chart(Axis("Number of factors, k", ticks=[(k, f"{k:g}") for k in ks]), y, layers, SWEEP_HEIGHT)


def _separation(review: CorrectionReview, rows: pd.DataFrame) -> Chart:
    ks, real, mean, high = rows[["k", "separation", "shuffled_separation", "shuffled_high"]].to_numpy(float).T
    shuffled = (
        Line(ks, 100 * mean, MUTED, "shuffled: mean", width=1.5),
        Line(ks, 100 * high, MUTED, "95th percentile", width=1.5, dashed=True),
    )
    return _over_k(review, rows, "Separation (%)", 100 * real, shuffled)


def _sweep(analysis: AnalysisFindings, review: CorrectionReview) -> list[Figure]:
    sweeps = {str(name): rows for name, rows in review.sweep.groupby("contrast", sort=False)}
    name, first = next(iter(sweeps.items()))
    used = first[first["k"] == review.k].iloc[0]
    return [
        Figure(
            "sweep_separation",
            "Separation of the groups",
            {name: _separation(review, rows) for name, rows in sweeps.items()},
            "The contrast's share of the variance on the first two components. Only what rises above the "
            "shuffled labels, corrected in the same way, is evidence.",
            f"At k = {review.k}, {name} reaches {percent(used['separation'])}; shuffled labels reach "
            f"{percent(used['shuffled_separation'])} on average, and seldom over "
            f"{percent(used['shuffled_high'])}.",
            choice="Contrast",
        ),
        Figure(
            "sweep_discoveries",
            "Significant genes",
            {
                name: _over_k(review, rows, "Genes", rows["discoveries"].to_numpy(float))
                for name, rows in sweeps.items()
            },
            f"At a false discovery rate of {rate(analysis.options['alpha'])}. A result that holds over "
            "several k is robust. Choosing the k with the most discoveries would invent some.",
            f"For {name}, they range from {first['discoveries'].min():,} to {first['discoveries'].max():,}.",
            choice="Contrast",
        ),
        Figure(
            "sweep_rle",
            "Spread of the RLE",
            {"": _over_k(review, first, "Mean interquartile range", first["rle_spread"].to_numpy(float))},
            "It falls with every factor. Where it levels off, further factors take out little but noise.",
        ),
    ]


def _associations(review: CorrectionReview) -> list[Block]:
    table = review.associations.dropna().sort_values("pvalue", kind="stable")
    if table.empty:
        return []
    columns = list(table["column"].unique()[:MOST_ASSOCIATED_COLUMNS])
    factors = list(review.associations["factor"].unique())
    shares = table.pivot(index="column", columns="factor", values="r_squared").reindex(
        index=columns, columns=factors
    )
    tiles = Tiles(
        100 * shares.to_numpy(float), columns, factors, "Percent of the factor", SEQUENTIAL, (0, 100)
    )
    rows = [
        (factor, column, percent(share), probability(pvalue))
        for factor, column, share, pvalue in table[["factor", "column", "r_squared", "pvalue"]].to_numpy()
    ]
    factor, column, share, pvalue = rows[0]
    return [
        Figure(
            "factors_and_sheet",
            "The factors and the sample sheet",
            {"": annotated(tiles, [], of="factors")},
            "The share of each factor's variance that a column accounts for. A factor that follows a "
            "technical column has found that batch; one that follows a tested column costs power.",
            f"The clearest tie is that of {factor} to {column}, which accounts for {share} of it (p-value "
            f"{pvalue}).",
        ),
        Table(
            "Each factor against each column",
            ["Factor", "Column", "Share", "p-value"],
            rows[:MOST_ASSOCIATIONS],
            numeric_from=2,
            folded=True,
        ),
    ]
