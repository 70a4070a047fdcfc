"""A plot as plain data. static/chart.js draws it in the page, and countflow.figures draws it for print."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from countflow.arrays import Floats, Integers
from countflow.report.style import ACCENT, INK

Numbers: TypeAlias = Floats | Integers
Limits: TypeAlias = tuple[float, float]

MARGIN = 0.05  # of an axis's range, on each side of the data
MOST_LEGEND_ENTRIES = 12
FEW_THINGS = 5
FEW_POINTS, MANY_POINTS = 50, 800


@dataclass(frozen=True)
class Groups:
    """A class for each mark. Later classes are drawn over earlier ones."""

    title: str
    codes: Integers
    labels: tuple[str, ...]
    colours: tuple[str, ...]
    shapes: tuple[str, ...] = ()  # for points; circles if there are none, and in a cloud

    def take(self, marks: Integers) -> "Groups":
        return Groups(self.title, self.codes[marks], self.labels, self.colours, self.shapes)


@dataclass(frozen=True)
class Points:
    x: Numbers
    y: Numbers
    colour: str | Groups = ACCENT
    label: str = ""  # in the legend
    names: Sequence[str] = ()  # shown under the pointer
    size: float | Floats = 9  # diameter in pixels
    links: Sequence[int] = ()  # the gene set that a click on each point selects


@dataclass(frozen=True)
class Cloud(Points):
    """Points by the thousand, which are painted as an image."""

    size: float = 3.2
    linked: bool = False  # whether the points are the rows of the contrast's table of genes

    def diameters(self) -> list[float]:
        """For each class: larger where it has few points, so that they are not lost among the many."""
        if not isinstance(self.colour, Groups):
            return [self.size]
        sizes = np.bincount(self.colour.codes, minlength=len(self.colour.labels))
        return list(self.size * np.interp(sizes, (FEW_POINTS, MANY_POINTS), (1.6, 1)))


@dataclass(frozen=True)
class Line:
    """Broken wherever a value is NaN."""

    x: Numbers
    y: Numbers
    colour: str = INK
    label: str = ""
    width: float = 2
    dashed: bool = False


@dataclass(frozen=True)
class Bars:
    places: Numbers
    ends: Numbers
    colour: str | Groups = ACCENT
    label: str = ""
    names: Sequence[str] = ()
    starts: float | Floats = 0
    width: float = 0.8
    horizontal: bool = False
    links: Sequence[int] = ()


@dataclass(frozen=True)
class Tiles:
    """A matrix whose cell (row, column) is centred on x = column, y = row."""

    values: Floats
    rows: Sequence[str]
    columns: Sequence[str]
    title: str
    colours: tuple[str, ...]
    limits: Limits


@dataclass(frozen=True)
class Guide:
    """A dashed line across the plot, at one value of x or of y."""

    x: float | None = None
    y: float | None = None


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str
    right: float = 0  # of the text's nearest edge from the point, in pixels; 0 centres it
    up: float = 0
    bold: bool = False
    leader: bool = False  # whether a line joins it to the point


Layer: TypeAlias = Points | Line | Bars | Tiles | Guide | Label


@dataclass(frozen=True)
class Axis:
    title: str = ""
    log: bool = False
    limits: Limits | None = None
    ticks: Sequence[tuple[float, str]] | None = None  # None for round numbers
    angle: int = 0  # of the ticks' labels, anticlockwise
    line: bool = True


@dataclass(frozen=True)
class Key:
    """One line of a legend."""

    title: str
    entries: tuple[tuple[str, str, str], ...]  # label, colour, and a point's shape, "bar", "line" or "dashed"
    more: int = 0  # entries left out


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    height: int = 340  # pixels

    def limits(self) -> tuple[Limits, Limits]:
        """The axes' own, or enough for the data."""
        extents = [_extent(layer) for layer in self.layers]
        return _limits(self.x, [x for x, _ in extents]), _limits(self.y, [y for _, y in extents])

    def legend(self) -> list[Key]:
        keys, named = [], []
        for layer in self.layers:
            if not isinstance(layer, Points | Line | Bars):
                continue
            if isinstance(layer.colour, Groups):
                keys.append(_key(layer.colour, _mark(layer), shaped=type(layer) is Points))
            elif layer.label:
                named.append((layer.label, layer.colour, _mark(layer)))
        keys.append(Key("", tuple(dict.fromkeys(named))))
        return [key for key in dict.fromkeys(keys) if key.entries]


def _mark(layer: Points | Line | Bars) -> str:
    if isinstance(layer, Line):
        return "dashed" if layer.dashed else "line"
    return "bar" if isinstance(layer, Bars) else "circle"


def _key(groups: Groups, mark: str, shaped: bool) -> Key:
    shapes = groups.shapes if groups.shapes and shaped else (mark,) * len(groups.labels)
    present = np.flatnonzero(np.bincount(groups.codes))
    entries = tuple((groups.labels[c], groups.colours[c], shapes[c]) for c in present[:MOST_LEGEND_ENTRIES])
    return Key(groups.title, entries, len(present) - len(entries))


def _extent(layer: Layer) -> tuple[Numbers, Numbers]:
    if isinstance(layer, Bars):
        across = np.r_[layer.places - layer.width / 2, layer.places + layer.width / 2]
        along = np.r_[layer.starts, layer.ends]
        return (along, across) if layer.horizontal else (across, along)
    if isinstance(layer, Tiles):
        return np.array([0, len(layer.columns) - 1]), np.array([0, len(layer.rows) - 1])
    return np.array(layer.x, float, ndmin=1), np.array(layer.y, float, ndmin=1)


def _limits(axis: Axis, parts: list[Numbers]) -> Limits:
    if axis.limits:
        return axis.limits
    values = np.concatenate([[], *parts])
    if axis.log:
        values = np.log10(values[values > 0])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    margin = MARGIN * (high - low) or 0.5
    low, high = float(low - margin), float(high + margin)
    return (10**low, 10**high) if axis.log else (low, high)


def from_zero(title: str, values: Numbers) -> Axis:
    """An axis for bars, which must stand on it."""
    top = float(np.nanmax(values, initial=0))
    few_things = top <= FEW_THINGS and (values == np.rint(values)).all()  # no tick at half a gene
    ticks = [(number, str(number)) for number in range(int(top) + 1)] if few_things else None
    return Axis(title, limits=(0, top * (1 + MARGIN) or 1), ticks=ticks)


def segments(
    x0: Numbers | float, y0: Numbers | float, x1: Numbers | float, y1: Numbers | float
) -> tuple[Floats, Floats]:
    """The x and y of one Line made of separate strokes."""
    ends = np.broadcast_arrays(x0, x1, np.nan, y0, y1, np.nan)
    return np.column_stack(ends[:3]).ravel(), np.column_stack(ends[3:]).ravel()
