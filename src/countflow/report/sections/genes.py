"""The genes of one contrast."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np

from countflow.analysis.sample_views import MOST_HEATMAP_SAMPLES
from countflow.arrays import Floats, Integers
from countflow.report.charts import Axis, Bars, Chart, Cloud, Guide, Points, from_zero
from countflow.report.comparison import Comparison
from countflow.report.document import Block, Figure, Table, Widget
from countflow.report.heatmaps import gene_heatmap
from countflow.report.labels import PLOT_WIDTH, with_labels
from countflow.report.style import ACCENT, MUTED
from countflow.report.words import probability, rate, signed
from countflow.stats.selection import evenly_spaced
from countflow.wording import counted, percent

Wanted: TypeAlias = int | Sequence[str | int]  # the config's label_genes

HISTOGRAM_BINS = 20
MOST_LABELS = 60
MOST_LISTED_OUTLIERS = 500
HEATMAP_GENES = 30


def gene_blocks(comparison: Comparison, plots: Mapping[str, Any]) -> list[Block]:
    labelled = plots["label_genes"]
    overview = (
        [_volcano(comparison, labelled), _ma(comparison, labelled)]
        if comparison.contrast.is_directed
        else [_significance(comparison, labelled)]
    )
    return [*overview, Widget("genes"), *_outliers(comparison), _pvalues(comparison), *_heatmap(comparison)]


def outcome(comparison: Comparison) -> str:
    """The result in one sentence."""
    found, tested = len(comparison.discoveries), counted(len(comparison.calls), "tested gene")
    threshold = comparison.contrast.lfc_threshold
    claim = f" for a change of more than {2**threshold:.3g}-fold" if threshold else ""
    level = f"significant{claim} at a false discovery rate of {rate(comparison.alpha)}"
    if found:
        return f"{found:,} of {tested} {'is' if found == 1 else 'are'} {level}."
    padj = comparison.column("padj")
    best = (
        f" The smallest adjusted p-value is {probability(np.nanmin(padj))}."
        if np.isfinite(padj).any()
        else ""
    )
    return f"No gene is {level} ({len(comparison.calls):,} were tested).{best}"


def named(comparison: Comparison, chart: Chart, wanted: Wanted, width: int = PLOT_WIDTH) -> Chart:
    """With labels on so many of the top genes, or on those with these ids or symbols."""
    if isinstance(wanted, int):
        rows = comparison.discoveries[:wanted]
    else:
        names = set(map(str, wanted))
        genes = zip(comparison.analysis.gene_ids, comparison.analysis.gene_names, strict=True)
        rows = np.flatnonzero([not names.isdisjoint(gene) for gene in genes])
    rows, cloud = rows[:MOST_LABELS], cast(Cloud, chart.layers[0])
    for call in np.unique(comparison.calls[rows]):  # larger, so that it is plain which point a label names
        some = rows[comparison.calls[rows] == call]
        marks = Points(
            cloud.x[some], cloud.y[some], comparison.groups.colours[call] if call else MUTED, size=7
        )
        chart = replace(chart, layers=[*chart.layers, marks])
    return with_labels(
        chart,
        cloud.x[rows],
        cloud.y[rows],
        comparison.names(rows),
        width=width,
        insist=not isinstance(wanted, int),
    )


def _gene_chart(
    comparison: Comparison, x: tuple[Axis, Floats], y: tuple[Axis, Floats], guides: list[Guide]
) -> Chart:
    cloud = Cloud(x[1], y[1], comparison.groups, names=comparison.analysis.gene_names, linked=True)
    return Chart(x[0], y[0], [cloud, *guides], height=360)


def _change_axis(comparison: Comparison, title: str) -> Axis:
    """Even about zero, and the same for raw and shrunken estimates."""
    changes = np.abs(comparison.column("log2FoldChange"))
    reach = 1.08 * float(changes[np.isfinite(changes)].max(initial=0.5))
    return Axis(title, limits=(-reach, reach))


def _evidence(comparison: Comparison) -> tuple[Axis, Floats]:
    return Axis("\N{MINUS SIGN}log₁₀ p-value"), comparison.column("neglog10p")


def _means(comparison: Comparison) -> tuple[Axis, Floats]:
    return Axis("Mean normalised count", log=True), comparison.column("baseMean")


def _nulls(comparison: Comparison) -> list[float]:
    threshold = comparison.contrast.lfc_threshold
    return [-threshold, threshold] if threshold else [0.0]


def overview_chart(comparison: Comparison) -> Chart:
    """The volcano; for a contrast without fold changes, significance against the mean."""
    if not comparison.contrast.is_directed:
        return _gene_chart(comparison, _means(comparison), _evidence(comparison), [])
    x = _change_axis(comparison, _change_title(comparison)), comparison.column("log2FoldChange")
    return _gene_chart(comparison, x, _evidence(comparison), [Guide(x=null) for null in _nulls(comparison)])


def _change_title(comparison: Comparison, prefix: str = "") -> str:
    return f"{prefix}log₂ fold change{comparison.ratio}"


def _volcano(comparison: Comparison, labelled: Wanted) -> Figure:
    changes = np.abs(comparison.column("log2FoldChange")[comparison.discoveries])
    finding = outcome(comparison)
    if len(changes) > 1:
        large = np.count_nonzero(changes > 1)
        finding = f"Of the {counted(len(changes), 'significant gene')}, {large:,} changed more than twofold."
    return Figure(
        "volcano",
        "Volcano plot",
        {"": named(comparison, overview_chart(comparison), labelled)},
        "Each point is a gene, and the higher it is, the stronger the evidence. To the right is "
        f"{comparison.positive}.",
        finding,
        main=True,
    )


def _ma(comparison: Comparison, labelled: Wanted) -> Figure:
    views = {}
    for view, column, prefix in (
        ("raw", "log2FoldChange", ""),
        ("shrunken", "log2FoldChangeShrunk", "Shrunken "),
    ):
        changes = comparison.column(column)
        if view == "raw" or np.isfinite(changes).any():
            y = _change_axis(comparison, _change_title(comparison, prefix)), changes
            chart = _gene_chart(
                comparison, _means(comparison), y, [Guide(y=null) for null in _nulls(comparison)]
            )
            views[view] = named(comparison, chart, labelled)
    raw = comparison.column("log2FoldChange")
    return Figure(
        "ma",
        "MA plot",
        views,
        f"Above zero is {comparison.positive}. Raw fold changes fan out where counts are low"
        + ("; shrunken ones are pulled to zero where the evidence is weak." if len(views) > 1 else "."),
        f"The median gene's raw log₂ fold change is {signed(np.nanmedian(raw))}."
        if np.isfinite(raw).any()
        else "",
        choice="Fold changes",
        main=True,
    )


def _significance(comparison: Comparison, labelled: Wanted) -> Figure:
    return Figure(
        "significance",
        "Significance against expression",
        {"": named(comparison, overview_chart(comparison), labelled)},
        "This contrast tests several coefficients at once, so a gene has a p-value but no single fold "
        "change. The higher a point, the stronger the evidence.",
        outcome(comparison),
        wide=True,
        main=True,
    )


def _outliers(comparison: Comparison) -> list[Table]:
    outliers = comparison.findings.result.outliers
    if not outliers:
        return []
    genes = tuple(outliers)[:MOST_LISTED_OUTLIERS]
    names = comparison.analysis.names_of(genes)
    rest = f" These are the first {len(genes)}." if len(genes) < len(outliers) else ""
    return [
        Table(
            f"{counted(len(outliers), 'gene')} with no p-value because of one extreme count",
            ["Gene", "Id", "Sample"],
            [(name, gene, outliers[gene]) for name, gene in zip(names, genes, strict=True)],
            "Cook's distance found that this sample alone would decide the result. Search for the gene "
            f"above to see its counts.{rest}",
            folded=len(genes) > 5,
        )
    ]


def _pvalues(comparison: Comparison) -> Figure:
    pvalues = comparison.column("pvalue")
    heights, edges = np.histogram(pvalues[np.isfinite(pvalues)], HISTOGRAM_BINS, (0, 1))
    names = [f"p from {low:.2f} to {low + edges[1]:.2f}" for low in edges[:-1]]
    even = heights.sum() / HISTOGRAM_BINS
    bars = Bars(edges[:-1] + edges[1] / 2, heights, ACCENT, names=names, width=0.92 * edges[1])
    return Figure(
        "pvalues",
        "Histogram of p-values",
        {
            "": Chart(
                Axis("p-value", limits=(0, 1)), from_zero("Genes", heights), [bars, Guide(y=even)], height=470
            )
        },
        "If nothing differed, the bars would stay near the dashed line. Real differences add a peak at the "
        "left; a hill, or a rise to the right, suggests low counts or variation that the model lacks.",
        f"{percent(heights[0] / heights.sum())} of the p-values are under 0.05, where chance alone gives "
        f"{'at most ' if comparison.contrast.lfc_threshold else ''}5%."
        if even
        else "",
    )


def heatmap_of(comparison: Comparison, rows: Integers) -> Chart:
    """These tested genes, in this order, over samples in the order of their groups."""
    analysis = comparison.analysis
    samples = analysis.sample_order
    if groups := list(comparison.contrast.groups.values()):
        samples = samples[np.any(groups, axis=0)[samples]]
    samples = samples[evenly_spaced(len(samples), MOST_HEATMAP_SAMPLES)]
    values = analysis.transformed[rows][:, samples]
    return gene_heatmap(
        analysis,
        values - values.mean(axis=1, keepdims=True),
        comparison.names(rows),
        samples,
        design_only=True,
    )


def _heatmap(comparison: Comparison) -> list[Figure]:
    top = comparison.discoveries[:HEATMAP_GENES]
    title = "The significant gene" if len(top) == 1 else f"The {len(top)} most significant genes"
    finding = "These genes were picked for differing, so a clean picture is no further evidence."
    if not len(top):
        top = np.argsort(-comparison.column("neglog10p"), kind="stable")[:HEATMAP_GENES]
        title = f"The {counted(len(top), 'gene')} with the smallest p-values"
        finding = (
            "None is significant. Genes chosen like this seem to separate the groups even in pure noise."
        )
    by_direction = top[np.argsort(comparison.column("log2FoldChange")[top] < 0, kind="stable")]
    return [
        Figure(
            "top_genes",
            title,
            {"": heatmap_of(comparison, by_direction)},
            "Red is above the gene's mean and blue below, in transformed counts of the samples compared.",
            finding,
            main=True,
        )
    ]
