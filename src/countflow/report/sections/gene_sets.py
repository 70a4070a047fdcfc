"""The gene sets of one contrast."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from countflow.arrays import Integers
from countflow.enrichment.curves import running_score
from countflow.enrichment.types import METHOD_WORDS, LengthBias
from countflow.report.charts import Axis, Bars, Chart, Groups, Guide, Layer, Line, Points, from_zero, segments
from countflow.report.comparison import Comparison
from countflow.report.document import Block, Figure, Heading, Notes, Paragraph, Widget
from countflow.report.network import network
from countflow.report.sections.genes import HEATMAP_GENES, heatmap_of
from countflow.report.set_findings import COLOURS, FINDINGS, SetFindings, method_name
from countflow.report.style import ACCENT, INK, MUTED
from countflow.report.upset import upset
from countflow.report.words import rate, signed, told_apart
from countflow.wording import counted, joined, percent

CLOSER_LOOKS = 6  # findings that get a curve, a heatmap and a place in the network
NETWORK_GENES = 10  # of each set
ROW_HEIGHT, AXIS_HEIGHT = 19, 56  # pixels
LONGEST_NAME = 60
INDEPENDENT_GENES = ("ora", "goseq", "gsea", "gage")  # the tests that assume it
SMALLEST_PVALUE = 1e-300


def gene_set_blocks(comparison: Comparison, sets: SetFindings | None) -> list[Block]:
    enrichment = comparison.findings.enrichment
    if enrichment is None:
        return []
    blocks: list[Block] = [Heading("Gene sets"), Notes(enrichment.notes)]
    if sets is None:
        return [*blocks, Paragraph("No gene set could be tested.")]
    tallies = [_tally(sets, method) for method in sets.methods]
    blocks += [
        Paragraph(f"Significant sets: {joined(tallies, None)}. {_caution(sets)}"),
        Widget("sets"),
        _dots(sets),
        _bars(sets),
    ]
    # The leading test's findings, or else those of the first test that has any.
    for method in sets.methods:
        if len(found := sets.significant(method, CLOSER_LOOKS)):
            blocks += _closer_look(sets, found, method_name(method))
            break
    if enrichment.length_bias:
        blocks.append(_length_bias(enrichment.length_bias))
    return blocks


def _tally(sets: SetFindings, method: str) -> str:
    table = sets.enrichment.table
    rows = table[table["method"] == method]
    tested, found = (
        len(some.drop_duplicates(["collection", "set"]))
        for some in (rows, rows[rows["padj"] < sets.comparison.alpha])
    )
    return f"{found:,} of {tested:,} by {method_name(method)}"


def _caution(sets: SetFindings) -> str:
    eager = [method_name(method) for method in sets.methods if method in INDEPENDENT_GENES]
    if not eager or not sets.enrichment.calibrated:
        return ""
    return (
        f"The summary leads with {method_name(sets.methods[0])}, because a test that takes genes as "
        f"independent ({', '.join(eager)}) can call sets where nothing differs."
    )


def _directions(rows: pd.DataFrame) -> Groups:
    kinds = {"none": "not significant", "down": "down", "up": "up", "any": "significant"}
    codes = pd.Index(kinds).get_indexer(pd.Index(rows["direction"].where(rows["significant"], "none")))
    return Groups("", codes, tuple(kinds.values()), tuple(COLOURS[kind] for kind in kinds))


def _listing(rows: pd.DataFrame, x: Axis, marks: list[Layer]) -> Chart:
    names = zip(told_apart(list(rows["name"]), LONGEST_NAME), rows["size"], strict=True)
    ticks = [(place, f"{name} ({size:,})") for place, (name, size) in enumerate(names)]
    y = Axis(limits=(len(rows) - 0.4, -0.6), ticks=ticks)
    return Chart(x, y, marks, height=AXIS_HEIGHT + ROW_HEIGHT * max(len(rows), 4))


def _described(rows: pd.DataFrame) -> list[str]:
    return [f"{row.name} ({row.collection}, {row.size} genes)" for row in rows.itertuples()]


def _dots(sets: SetFindings) -> Figure:
    views = {}
    for method in sets.methods:
        rows, (title, effect, _) = sets.best(method), METHOD_WORDS[method]
        sizes = rows["size"].to_numpy(float)
        dots = Points(
            rows["effect"].to_numpy(float),
            np.arange(len(rows)),
            _directions(rows),
            names=_described(rows),
            size=np.maximum(17 * np.sqrt(sizes / sizes.max(initial=1)), 5),
            links=list(rows.index),
        )
        views[title] = _listing(rows, Axis(effect), [Guide(x=float(effect == "fold enrichment")), dots])
    return Figure(
        "gene_sets",
        "The leading sets",
        views,
        "One set stands for each group of overlapping ones, the most significant at the top. "
        "Brackets give its number of genes, as does the dot's size.",
        choice="Test",
        wide=True,
        main=True,
    )


def _bars(sets: SetFindings) -> Figure:
    method, alpha = sets.methods[0], sets.comparison.alpha
    views = {}
    for collection, rows in sets.listed[sets.listed["method"] == method].groupby("collection", sort=False):
        rows = rows.head(FINDINGS // 2)
        evidence = -np.log10(np.maximum(rows["padj"].to_numpy(float), SMALLEST_PVALUE))
        bars = Bars(
            np.arange(len(rows)),
            evidence,
            _directions(rows),
            names=_described(rows),
            width=0.7,
            horizontal=True,
            links=list(rows.index),
        )
        x = from_zero("\N{MINUS SIGN}log₁₀ adjusted p-value", np.r_[evidence, -np.log10(alpha)])
        views[str(collection)] = _listing(rows, x, [bars, Guide(x=-np.log10(alpha))])
    return Figure(
        "gene_sets_by_collection",
        "The best sets of each collection",
        views,
        f"By {method_name(method)}, with overlapping sets left in. A bar that passes the dashed line is "
        f"significant at a false discovery rate of {rate(alpha)}.",
        choice="Collection",
        wide=True,
    )


def _strongest(sets: SetFindings, row: Any, count: int) -> Integers:
    """A set's genes with the most evidence in its direction."""
    members, comparison = sets.members(row), sets.comparison
    evidence = comparison.column("neglog10p")[members]
    if row.direction != "any":
        signs = np.sign(comparison.column("log2FoldChange")[members])
        evidence = evidence * (signs if row.direction == "up" else -signs)
    return members[np.argsort(-evidence, kind="stable")[:count]]


def _closer_look(sets: SetFindings, found: pd.DataFrame, test: str) -> list[Figure]:
    comparison = sets.comparison
    rows: list[Any] = list(found.itertuples())
    named = {f"{row.name} ({row.collection}, {row.direction})": row for row in rows}
    figures = [
        Figure(
            "gene_set_heatmap",
            "A set's genes",
            {
                name: heatmap_of(comparison, _strongest(sets, row, HEATMAP_GENES))
                for name, row in named.items()
            },
            f"Up to {HEATMAP_GENES} genes of the set with the most evidence in its direction. Red is above "
            "the gene's mean and blue below.",
            choice="Set",
        )
    ]
    if (ranking := sets.enrichment.ranking) is not None:
        figures.append(
            Figure(
                "running_score",
                "Running score",
                {name: _running_score(sets, row, ranking) for name, row in named.items()},
                "All genes are ranked from the most increased to the most decreased, and ticks mark the "
                "set's. The score climbs at each of them and sinks elsewhere, so a peak at the left means up "
                "and a trough at the right means down.",
                choice="Set",
            )
        )
    if len(rows) > 1:
        figures += [_network(sets, rows, test), _overlaps(sets, rows)]
    return figures


def _running_score(sets: SetFindings, row: Any, ranking: pd.Series) -> Chart:
    curve = running_score(ranking, sets.comparison.genes.index[sets.members(row)])
    low, span = curve.scores.min(), np.ptp(curve.scores)
    hits = curve.hits.astype(float)
    layers: list[Layer] = [
        Guide(y=0),
        Line(curve.ranks, curve.scores, COLOURS[row.direction], f"enrichment score {signed(curve.score)}"),
        Line(*segments(hits, low - 0.2 * span, hits, low - 0.08 * span), INK, width=0.5),
    ]
    return Chart(
        Axis("Rank of the gene", limits=(0, len(ranking))), Axis("Running score"), layers, height=480
    )


def _network(sets: SetFindings, rows: list[Any], test: str) -> Figure:
    comparison = sets.comparison
    shown = np.concatenate([_strongest(sets, row, NETWORK_GENES) for row in rows])
    members = [np.intersect1d(sets.members(row), shown) for row in rows]
    chart = network(
        [row.name for row in rows],
        [row.Index for row in rows],
        members,
        comparison.analysis.gene_names,
        comparison.groups,
    )
    return Figure(
        "gene_set_network",
        "Sets and their genes",
        {"": chart},
        f"The first {len(rows)} findings of {test}, each with its {NETWORK_GENES} strongest genes. "
        "A gene with several lines belongs to several of the sets.",
        wide=True,
    )


def _overlaps(sets: SetFindings, rows: list[Any]) -> Figure:
    members = np.zeros((len(sets.comparison.calls), len(rows)), bool)
    for place, row in enumerate(rows):
        members[sets.members(row), place] = True
    times = members.sum(axis=1)
    return Figure(
        "gene_set_overlaps",
        "Overlaps of the sets",
        {"": upset(members, [row.name for row in rows])},
        "Each bar counts the tested genes that are in exactly the sets marked under it. "
        "Sets that share most of their genes are one finding, not several.",
        f"These sets hold {counted(np.count_nonzero(times), 'gene')}, with "
        f"{np.count_nonzero(times > 1):,} in more than one.",
        wide=True,
    )


def _length_bias(biases: Mapping[str, LengthBias]) -> Figure:
    views = {
        direction: Chart(
            Axis("Gene length (bases)", log=True),
            Axis("Percent of genes significant"),
            [
                Points(bias.lengths, 100 * bias.shares, MUTED, "genes of like length", size=6),
                Line(bias.lengths, 100 * bias.fitted, ACCENT, "fitted"),
            ],
            height=300,
        )
        for direction, bias in biases.items()
    }
    direction, first = next(iter(biases.items()))
    called = f"significantly {direction}" if direction in ("up", "down") else "significant"
    return Figure(
        "length_bias",
        "Significance and gene length",
        views,
        "Longer genes collect more reads, and so reach significance sooner. goseq weights each gene by this "
        "curve, so that a set of long genes is not favoured.",
        f"By the fitted curve, {percent(first.fitted[0])} of the shortest genes are {called}, and "
        f"{percent(first.fitted[-1])} of the longest.",
        choice="Direction",
    )
