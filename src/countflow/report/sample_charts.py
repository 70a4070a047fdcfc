"""Charts with a mark for each sample, readable for four samples and for thousands."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from countflow.analysis.sample_views import Spread
from countflow.arrays import Floats, Integers
from countflow.report.charts import (
    MARGIN,
    Axis,
    Bars,
    Chart,
    Cloud,
    Groups,
    Guide,
    Layer,
    Limits,
    Line,
    Points,
    from_zero,
    segments,
)
from countflow.report.findings import AnalysisFindings
from countflow.report.labels import with_labels
from countflow.report.sheet import share_explained
from countflow.report.style import FAINT, INK, MUTED
from countflow.report.words import told_apart
from countflow.stats.ordination import Components
from countflow.wording import percent

MOST_TICKS = 36  # names that fit under a plot of half the page's width
LETTERS_ACROSS = 36  # that fit side by side under it
MOST_SLANTED = 16
MOST_BARS = 150
MOST_SEPARATE_POINTS = 400
MOST_LABELLED_SAMPLES = 16
MOST_STRAYS, STRAYING = 6, 5  # which are named among many: at so many times the typical distance
FOLLOWS = 0.5  # the adjusted share of an axis's variance at which it is said to follow a column
UNEXPLAINED = "is not mainly explained by any one column of the sample sheet."


def names_axis(names: Sequence[str], *, most: int = MOST_TICKS, title: str = "", line: bool = True) -> Axis:
    """For marks at 0, 1, ... Names that would not fit give way to the title."""
    ticks = list(enumerate(told_apart(names, 20))) if len(names) <= most else []
    letters = len(ticks) * max((len(name) for _, name in ticks), default=0)
    angle = 0 if letters <= LETTERS_ACROSS else 45 if len(names) <= MOST_SLANTED else 90
    return Axis(
        "" if ticks else title,
        limits=(-0.6, len(names) - 0.4),
        ticks=ticks,
        angle=angle,
        line=line,
    )


def sample_points(x: Floats, y: Floats, groups: Groups, names: Sequence[str]) -> Points:
    if len(x) > MOST_SEPARATE_POINTS:
        return Cloud(x, y, groups, names=names, size=3.6)
    return Points(x, y, groups, names=names, size=float(np.clip(40 / len(x) ** 0.33, 4.5, 11)))


def _in_order(analysis: AnalysisFindings) -> tuple[Axis, Groups, list[str]]:
    names = [analysis.samples[sample] for sample in analysis.sample_order]
    axis = names_axis(names, title=f"{len(names):,} samples, by group")
    return axis, analysis.groups.take(analysis.sample_order), names


def per_sample(analysis: AnalysisFindings, values: Floats, title: str) -> Chart:
    axis, groups, names = _in_order(analysis)
    places, values = np.arange(len(names)), values[analysis.sample_order]
    few = len(names) <= MOST_BARS
    marks = (
        Bars(places, values, groups, names=names)
        if few
        else sample_points(places.astype(float), values, groups, names)
    )
    return Chart(axis, from_zero(title, values), [marks], height=300)


def boxes(
    analysis: AnalysisFindings, spread: Spread, title: str, *, beside: Spread, zero: bool = False
) -> Chart:
    """On an axis that also fits the spread shown `beside` it, so that the two can be compared."""
    axis, groups, names = _in_order(analysis)
    places = np.arange(len(names), dtype=float)
    twice = np.r_[places, places]
    low, lower, median, upper, high = spread.quantiles[:, analysis.sample_order]
    layers: list[Layer] = [Guide(y=0)] if zero else []
    if len(names) <= MOST_BARS:
        layers += [
            Bars(places, upper, groups, names=names, starts=lower, width=0.7),
            Line(*segments(twice, np.r_[low, upper], twice, np.r_[lower, high]), MUTED, width=1),
            Line(*segments(places - 0.35, median, places + 0.35, median), INK, width=1.5),
        ]
    else:
        layers += [
            Cloud(twice, np.r_[lower, upper], FAINT, "quartiles", size=2.5),
            Cloud(places, median, groups, names=names),
        ]
    drawn = slice(None) if len(names) <= MOST_BARS else slice(1, -1)
    return Chart(
        axis,
        Axis(title, limits=_around(np.r_[spread.quantiles[drawn], beside.quantiles[drawn]])),
        layers,
        height=300,
    )


def _around(values: Floats) -> Limits:
    margin = MARGIN * np.ptp(values) or 0.5
    return float(values.min() - margin), float(values.max() + margin)


def ordination(
    analysis: AnalysisFindings, components: Components, prefix: str, *, first: int = 0, height: int = 360
) -> dict[str, Chart]:
    """Two axes from the `first`, with a view for each column of the sheet."""
    scores = np.pad(components.scores, ((0, 0), (0, 2)))
    shares = np.pad(components.explained, (0, 2))
    x, y = scores[:, first].copy(), scores[:, first + 1].copy()
    x_axis, y_axis = (
        Axis(f"{prefix}{axis + 1} ({percent(shares[axis])} of the variance)") for axis in (first, first + 1)
    )
    chart = Chart(x_axis, y_axis, [Points(x, y)], height)
    named = np.arange(len(x)) if len(x) <= MOST_LABELLED_SAMPLES else _strays(x, y, analysis.groups)
    labels = with_labels(chart, x[named], y[named], [analysis.samples[s] for s in named]).layers[1:]
    tested = [column for findings in analysis.contrasts for column in findings.result.contrast.columns]
    columns = list(analysis.colourings)
    if x.any():  # the tested column that the first axis follows best is the first view
        columns.sort(
            key=lambda name: -share_explained(x, analysis.colourings[name])[1] if name in tested else np.inf
        )
    return {
        column: Chart(
            x_axis,
            y_axis,
            [sample_points(x, y, analysis.colourings[column], analysis.samples), *labels],
            chart.height,
        )
        for column in columns
    }


def _strays(x: Floats, y: Floats, groups: Groups) -> Integers:
    """The few samples that lie far from the middle of their group, the furthest first."""
    points = pd.DataFrame({"x": x, "y": y})
    distances = np.hypot(*(points - points.groupby(groups.codes).transform("median")).to_numpy().T)
    furthest = np.argsort(-distances, kind="stable")[:MOST_STRAYS]
    return furthest[distances[furthest] > STRAYING * np.median(distances)]


def what_axes_follow(analysis: AnalysisFindings, components: Components, prefix: str, axes: int = 2) -> str:
    sentences = []
    for axis, scores in enumerate(components.scores.T[:axes], start=1):
        shares = {column: share_explained(scores, groups) for column, groups in analysis.colourings.items()}
        column = max(shares, key=lambda name: round(shares[name][1], 6))
        share, adjusted = shares[column]
        sentences.append(
            f"{prefix}{axis} follows {column}, which accounts for {percent(share)} of it."
            if adjusted >= FOLLOWS
            else f"{prefix}{axis} {UNEXPLAINED}"
        )
    if len(sentences) > 1 and all(UNEXPLAINED in sentence for sentence in sentences):
        return "No column of the sample sheet accounts for half of either axis."
    return " ".join(sentences)
