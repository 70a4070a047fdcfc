"""Which samples are alike: PCA, MDS and the clustered heatmaps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from countflow.arrays import Floats
from countflow.report.charts import Axis, Bars, Chart, Groups, Tiles, from_zero
from countflow.report.document import Block, Figure, Heading
from countflow.report.findings import AnalysisFindings
from countflow.report.heatmaps import annotated, annotations_of, clustered
from countflow.report.sample_charts import ordination, what_axes_follow
from countflow.report.sheet import groups_of
from countflow.report.style import ACCENT, GREYS, SEQUENTIAL
from countflow.wording import counted, joined, percent

VALUES = {
    "vst": "variance-stabilised counts",
    "rlog": "regularised log counts",
    "logcpm": "log₂ counts per million",
    "normalized": "normalised counts",
    "cpm": "CPM",
    "rpkm": "RPKM",
    "tpm": "TPM",
}


def values_name(analysis: AnalysisFindings, plots: Mapping[str, Any], *, logged: bool = True) -> str:
    if plots["values"] == "transformed":
        return VALUES[analysis.options["transform"]["method"]]
    return f"log₂({VALUES[plots['values']]} + 1)" if logged else VALUES[plots["values"]]


def top_genes_name(count: int, plots: Mapping[str, Any]) -> str:
    return f"{count:,} most {'variable' if plots['rank_by'] == 'variance' else 'expressed'} genes"


def similarity_blocks(analysis: AnalysisFindings, plots: Mapping[str, Any]) -> list[Block]:
    return [
        Heading("Which samples are alike"),
        _pca(analysis, plots),
        _scree(analysis),
        _scaling(analysis),
        _top_genes(analysis, plots),
        _correlations(analysis, plots),
        _distances(analysis, plots),
    ]


def _pca(analysis: AnalysisFindings, plots: Mapping[str, Any]) -> Figure:
    pca = analysis.exploration.pca
    views = ordination(analysis, pca, "PC")
    if len(pca.explained) >= 4:
        views |= {
            f"{column}, on PC3 and PC4": chart
            for column, chart in ordination(analysis, pca, "PC", first=2).items()
        }
    return Figure(
        "pca",
        "Principal components",
        views,
        "Samples that lie close are alike, so replicates should gather and a stray one deserves a look. "
        f"From {values_name(analysis, plots)} of the {top_genes_name(len(analysis.exploration.top), plots)}.",
        what_axes_follow(analysis, pca, "PC"),
        choice="Colour by",
        main=True,
    )


def _scree(analysis: AnalysisFindings) -> Figure:
    shares = analysis.exploration.pca.explained
    names = [f"PC{axis + 1}" for axis in range(len(shares))]
    chart = Chart(
        Axis("Component", ticks=[(axis, str(axis + 1)) for axis in range(len(shares))]),
        from_zero("Percent of the variance", 100 * shares),
        [Bars(np.arange(len(shares)), 100 * shares, ACCENT, names=names)],
        height=360,
    )
    return Figure(
        "scree",
        "Variance of each component",
        {"": chart},
        "The more the first two components hold, the more faithful their plot is.",
        f"The first two hold {percent(shares[:2].sum())} of the variance.",
    )


def _genes_surveyed(analysis: AnalysisFindings) -> str:
    surveyed = len(analysis.exploration.surveyed)
    return (
        "all tested genes"
        if surveyed == len(analysis.gene_ids)
        else f"an even sample of {surveyed:,} tested genes"
    )


def _samples_shown(analysis: AnalysisFindings) -> str:
    shown = len(analysis.exploration.similarity.samples)
    return (
        ""
        if shown == len(analysis.samples)
        else f" Only {shown} samples are shown, drawn evenly from the groups."
    )


def _scaling(analysis: AnalysisFindings) -> Figure:
    scaling = analysis.exploration.scaling
    return Figure(
        "mds",
        "Multidimensional scaling",
        ordination(analysis, scaling, "Dimension ", height=440),
        f"A map that keeps the distances between samples as well as two dimensions can. It uses "
        f"{_genes_surveyed(analysis)}, so it shows broad, weak effects that the PCA's top genes may miss.",
        what_axes_follow(analysis, scaling, "Dimension "),
        choice="Colour by",
    )


def _top_genes(analysis: AnalysisFindings, plots: Mapping[str, Any]) -> Figure:
    heatmap = analysis.exploration.heatmap
    clusters = []
    if plots["clusters"]:
        numbers = heatmap.tree.cut(plots["clusters"]) + 1
        clusters = [groups_of(pd.Series(numbers, name="cluster"), GREYS)]
    return Figure(
        "clustered_heatmap",
        f"The {top_genes_name(len(heatmap.genes), plots)}",
        {"": clustered(analysis, heatmap, more=clusters)},
        "Rows are genes and columns are samples, both clustered without regard to the groups. Red is above "
        f"the gene's mean and blue below, in {values_name(analysis, plots)}.{_samples_shown(analysis)}",
        _clusters_found(analysis, clusters[0]) if clusters else "",
        main=True,
    )


def _clusters_found(analysis: AnalysisFindings, clusters: Groups) -> str:
    sizes = joined([f"{size:,}" for size in np.bincount(clusters.codes)])
    finding = f"Cutting the tree gives {counted(len(clusters.labels), 'cluster')}, of {sizes} samples."
    for column, groups in analysis.colourings.items():
        codes = groups.codes[analysis.exploration.heatmap.samples]
        if len(set(zip(codes, clusters.codes, strict=True))) == len(set(codes)) == len(clusters.labels):
            return f"{finding} They are exactly the levels of {column}."
    return finding


def _square(analysis: AnalysisFindings, matrix: Floats, title: str, colours: tuple[str, ...]) -> Chart:
    """The range of colours leaves out the diagonal, which would use it up."""
    similarity = analysis.exploration.similarity
    order = similarity.tree.order
    values = matrix[np.ix_(order, order)]
    samples = similarity.samples[order]
    names = [analysis.samples[sample] for sample in samples]
    known = values[np.isfinite(values) & ~np.eye(len(order), dtype=bool)]
    limits = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    annotations = [groups.take(samples) for groups in annotations_of(analysis)]
    return annotated(Tiles(values, names, names, title, colours, limits), annotations, similarity.tree)


def _correlations(analysis: AnalysisFindings, plots: Mapping[str, Any]) -> Figure:
    similarity = analysis.exploration.similarity
    others = np.where(np.eye(len(similarity.samples), dtype=bool), np.nan, similarity.correlations)
    finding = ""
    if np.isfinite(others).any():
        lowest = analysis.samples[similarity.samples[np.nansum(others, axis=1).argmin()]]
        finding = (
            f"Correlations range from {np.nanmin(others):.3f} to {np.nanmax(others):.3f}. "
            f"{lowest} has the lowest on average."
        )
    return Figure(
        "correlations",
        "Correlation between samples",
        {"": _square(analysis, similarity.correlations, "Correlation", SEQUENTIAL)},
        f"Darker is more alike. Pearson's correlation of {values_name(analysis, plots, logged=False)}, "
        f"over {_genes_surveyed(analysis)}.{_samples_shown(analysis)}",
        finding,
    )


def _distances(analysis: AnalysisFindings, plots: Mapping[str, Any]) -> Figure:
    similarity, groups = analysis.exploration.similarity, analysis.groups
    is_self = np.eye(len(similarity.samples), dtype=bool)
    nearest = np.where(is_self, np.inf, similarity.distances).argmin(axis=1)
    codes = groups.codes[similarity.samples]
    alike = np.count_nonzero(codes == codes[nearest])
    return Figure(
        "distances",
        "Distance between samples",
        {"": _square(analysis, similarity.distances, "Distance", SEQUENTIAL[::-1])},
        "Darker is closer, and dark blocks along the diagonal are groups of like samples. Euclidean distance "
        f"in {values_name(analysis, plots)}, clustered by complete linkage.{_samples_shown(analysis)}",
        f"For {alike:,} of {len(codes):,} samples, the nearest one has the same {groups.title}."
        if groups.title
        else "",
    )
