"""The samples' depth, the filter and the normalisation."""

import numpy as np

from countflow.analysis.explore import Smear
from countflow.arrays import Floats
from countflow.report.charts import Axis, Bars, Chart, Cloud, Guide, Line, from_zero
from countflow.report.document import Block, Figure, Heading, Table
from countflow.report.findings import AnalysisFindings
from countflow.report.sample_charts import boxes, per_sample, sample_points
from countflow.report.style import ACCENT, FAINT, MUTED, UP
from countflow.report.words import amount, signed, told_apart
from countflow.wording import counted, percent

HISTOGRAM_BINS = 50
MOST_TABLE_COLUMNS = 6  # of the sheet
MOST_TABLE_SAMPLES = 1000


def library_blocks(analysis: AnalysisFindings) -> list[Block]:
    return [
        Heading("Depth and filtering"),
        _library_sizes(analysis),
        _detected_genes(analysis),
        _filter(analysis),
        _size_factors(analysis),
        Heading("Normalisation"),
        *_distributions(analysis),
        *_relative_log_expression(analysis),
        *_smear(analysis),
        _sample_table(analysis),
    ]


def _reads(analysis: AnalysisFindings) -> Floats:
    return analysis.exploration.tested.reads + analysis.exploration.left_out.reads


def _detected(analysis: AnalysisFindings) -> Floats:
    return (analysis.exploration.tested.detected + analysis.exploration.left_out.detected).astype(float)


def _from_to(analysis: AnalysisFindings, values: Floats) -> str:
    least, most = (
        f"{amount(values[at])} ({analysis.samples[at]})" for at in (values.argmin(), values.argmax())
    )
    return f"from {least} to {most}"


def _library_sizes(analysis: AnalysisFindings) -> Figure:
    reads = _reads(analysis)
    unit, word = (1e6, "Millions of counts") if reads.max() >= 1e6 else (1, "Counts")
    return Figure(
        "library_sizes",
        "Library sizes",
        {"": per_sample(analysis, reads / unit, word)},
        "All counts of each sample. Normalisation allows for a difference of a few fold, "
        "but a much smaller library is noisier.",
        f"Libraries range {_from_to(analysis, reads)}, a {reads.max() / reads.min():,.1f}-fold difference.",
        main=True,
    )


def _detected_genes(analysis: AnalysisFindings) -> Figure:
    return Figure(
        "detected_genes",
        "Detected genes",
        {"": per_sample(analysis, _detected(analysis), "Genes with a count")},
        "Deeper libraries detect somewhat more genes. A sample far below others of its depth may have had "
        "too little or degraded RNA.",
        f"The number of genes detected ranges {_from_to(analysis, _detected(analysis))}.",
    )


def _filter(analysis: AnalysisFindings) -> Figure:
    tested, left_out = analysis.exploration.tested, analysis.exploration.left_out
    kept, removed = np.log10(tested.means), np.log10(left_out.means[left_out.means > 0])
    edges = np.histogram_bin_edges(np.r_[kept, removed], HISTOGRAM_BINS)
    below, above = (np.histogram(logs, edges)[0].astype(float) for logs in (kept, removed))
    places, width = (edges[1:] + edges[:-1]) / 2, float(edges[1] - edges[0])
    bars = [Bars(places, below, ACCENT, "tested", width=width)]
    if len(removed):
        bars.append(Bars(places, below + above, FAINT, "filtered out", starts=below, width=width))
    powers = range(int(np.floor(edges[0])), int(np.ceil(edges[-1])) + 1)
    x = Axis("Mean count", ticks=[(power, _power_of_ten(power)) for power in powers])
    empty = len(left_out.means) - len(removed)
    finding = f"Of {counted(len(kept) + len(left_out.means), 'gene')}, {len(kept):,} were tested."
    if empty:
        finding += f" {empty:,} had no count at all (not shown)."
    if len(removed):
        share = left_out.reads.sum() / _reads(analysis).sum()
        finding += f" The filter removed {len(removed):,}, which hold {percent(share)} of the counts."
    return Figure(
        "filter",
        "What the filter removed",
        {"": Chart(x, from_zero("Genes", below + above), bars, height=300)},
        "Genes with very few counts cannot reach significance, and testing them costs power for the others.",
        finding,
    )


def _power_of_ten(power: int) -> str:
    return f"{10.0**power:g}" if power < 3 else f"{10 ** (power % 3)}{'kMGTPE'[power // 3 - 1]}"


def _size_factors(analysis: AnalysisFindings) -> Figure:
    normalization = analysis.model.normalization
    depth = normalization.library_sizes / np.exp(np.log(normalization.library_sizes).mean())
    factors = normalization.size_factors
    expected = np.exp(np.log(factors).mean()) * depth
    ends = [depth.argmin(), depth.argmax()]
    departures = factors / expected
    furthest = np.abs(np.log(departures)).argmax()
    chart = Chart(
        Axis("Library size, relative to a typical sample"),
        Axis("Size factor"),
        [
            Line(depth[ends], expected[ends], MUTED, "depth alone", width=1, dashed=True),
            sample_points(depth, factors, analysis.groups, analysis.samples),
        ],
        height=300,
    )
    return Figure(
        "size_factors",
        "Size factors",
        {"": chart},
        "Each sample's counts are divided by its size factor. A sample lies under the line when a few genes "
        "take an unusual share of its library.",
        f"The factors range from {factors.min():.2f} to {factors.max():.2f}. {analysis.samples[furthest]} "
        f"departs most from what depth alone would give, by {signed(100 * (departures[furthest] - 1), 0)}%.",
    )


def _distributions(analysis: AnalysisFindings) -> list[Figure]:
    raw, normalized = analysis.exploration.raw, analysis.exploration.normalized
    return [
        Figure(
            "raw_counts",
            "Counts before normalisation",
            {"": boxes(analysis, raw, "log₂(count + 1)", beside=normalized)},
            "The median and quartiles of each sample's tested genes. Any whiskers reach the 5th and 95th "
            "percentiles.",
            f"The medians span {np.ptp(raw.medians):.2f} on the log₂ scale.",
        ),
        Figure(
            "normalized_counts",
            "Counts after normalisation",
            {"": boxes(analysis, normalized, "log₂(normalised count + 1)", beside=raw)},
            "The samples should now line up. One that keeps another shape differs in more than depth.",
            f"The medians span {np.ptp(normalized.medians):.2f} on the log₂ scale.",
        ),
    ]


def _relative_log_expression(analysis: AnalysisFindings) -> list[Figure]:
    raw, normalized = analysis.exploration.raw_rle, analysis.exploration.normalized_rle
    ranges, title = normalized.interquartile_ranges, "log₂ from the gene's median"
    finding = f"Every median is within {max(np.abs(normalized.medians).max(), 0.01):.2f} of zero."
    if np.median(ranges) > 0:
        widest = analysis.samples[ranges.argmax()]
        finding += (
            f" {widest} has the widest spread, {ranges.max() / np.median(ranges):.1f} times the typical one."
        )
    return [
        Figure(
            "raw_rle",
            "Relative log expression (RLE) before normalisation",
            {"": boxes(analysis, raw, title, beside=normalized, zero=True)},
            "How far each sample's genes lie from their medians over all samples. Here a shift mostly "
            "reflects depth.",
            f"The medians lie up to {np.abs(raw.medians).max():.2f} from zero.",
        ),
        Figure(
            "normalized_rle",
            "RLE after normalisation",
            {"": boxes(analysis, normalized, title, beside=raw, zero=True)},
            "Samples should be centred on zero and of similar spread. A shifted or wide one points to "
            "technical variation.",
            finding,
        ),
    ]


def _smear(analysis: AnalysisFindings) -> list[Figure]:
    smears = analysis.exploration.smears
    if not smears:
        return []
    names = told_apart(analysis.samples, 40)
    views = {f"{names[s.sample]} against {names[s.reference]}": _smear_chart(analysis, s) for s in smears}
    return [
        Figure(
            "smear",
            "Two samples, gene by gene",
            views,
            "Each point is a gene's share of one library against its share of another, before normalisation. "
            "The line is the offset that normalisation removes, and should run through the middle of the "
            "cloud. Genes with a count in only one of the two are smeared at the left.",
            "The pairs on offer span the range of normalisation factors; the first is the most extreme: "
            f"{next(iter(views))}.",
            choice="Pair",
            wide=True,
        )
    ]


def _smear_chart(analysis: AnalysisFindings, smear: Smear) -> Chart:
    normalization, pair = analysis.model.normalization, [smear.sample, smear.reference]
    counts = smear.counts[smear.counts.any(axis=1)]
    one_sided = (counts == 0).any(axis=1)
    logs = np.log2(np.where(counts > 0, counts, 0.5) / normalization.library_sizes[pair] * 1e6)
    means, ratios = logs.mean(axis=1), logs[:, 0] - logs[:, 1]
    means[one_sided] = means.min(initial=0) - np.random.default_rng(0).uniform(size=one_sided.sum())
    offset = float(np.log2(np.divide(*normalization.norm_factors[pair])))
    ends = np.array([means.min(initial=0), means.max(initial=0)])
    layers: list[Cloud | Guide | Line] = [
        Cloud(means[~one_sided], ratios[~one_sided], MUTED, "counted in both", size=2.6),
        Guide(y=0),
        Line(ends, np.full(2, offset), UP, f"normalisation ({signed(offset)})"),
    ]
    if one_sided.any():
        layers.insert(1, Cloud(means[one_sided], ratios[one_sided], ACCENT, "counted in one", size=2.6))
    names = " / ".join(told_apart([analysis.samples[sample] for sample in pair], 16))
    return Chart(Axis("Mean log₂ counts per million"), Axis(f"log₂({names})"), layers, height=320)


def _sample_table(analysis: AnalysisFindings) -> Table:
    sheet = analysis.design.samples
    columns = [column for column in analysis.colourings if column][:MOST_TABLE_COLUMNS]
    cells = [
        analysis.samples,
        *(
            [f"{value:g}" if isinstance(value, float) else str(value) for value in sheet[column]]
            for column in columns
        ),
        [f"{reads:,.0f}" for reads in _reads(analysis)],
        [f"{genes:,.0f}" for genes in _detected(analysis)],
        [f"{factor:.3f}" for factor in analysis.model.normalization.size_factors],
    ]
    cut = (
        f"The first {MOST_TABLE_SAMPLES:,}; samples.tsv has them all."
        if len(sheet) > MOST_TABLE_SAMPLES
        else ""
    )
    return Table(
        f"The {counted(len(sheet), 'sample')}",
        ["Sample", *columns, "Counts", "Genes detected", "Size factor"],
        list(zip(*cells, strict=True))[:MOST_TABLE_SAMPLES],
        cut,
        numeric_from=1 + len(columns),
        folded=True,
    )
