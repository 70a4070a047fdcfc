"""Locally weighted regression (Cleveland 1979, doi:10.1080/01621459.1979.10481038).

A straight line is fitted at each of a few hundred target points, with tricube weights over the nearest
`span` of the data, and the fits are joined linearly. The targets are those of R's `lowess` and of limma's
`weightedLowess`, so the numbers are theirs. statsmodels has the first, but takes ten times as long.
"""

from dataclasses import dataclass

import numpy as np

from countflow.arrays import Floats, Integers
from countflow.kernels.jit import doubles
from countflow.kernels.lowess import local_moments
from countflow.stats.selection import quantile

# R's lowess, as shares of the range of x.
TARGET_SPACING = 0.01
LEAST_SPREAD = 0.001  # a window whose x vary less is fitted by its mean
OUTLIER_RESIDUALS = 6  # a residual of so many median residuals gets no weight
# limma's weightedLowess.
WEIGHTED_TARGETS = 200
WEIGHTED_LEAST_VARIANCE = 1e-7


@dataclass(frozen=True)
class Curve:
    """Linear between its knots, and level beyond them."""

    knots: Floats
    values: Floats

    def at(self, x: Floats) -> Floats:
        return np.interp(x, self.knots, self.values)


@dataclass(frozen=True)
class _Smoother:
    x: Floats  # ascending
    targets: Integers  # positions in x
    radii: Floats  # of each target's window
    least_variance: float

    def smooth(self, y: Floats, weights: Floats) -> Curve:
        centres = self.x[self.targets]
        radii = np.maximum(self.radii, 1e-100)  # a window of tied points still holds them
        starts = np.searchsorted(self.x, centres - radii, side="left")
        windows = np.array([starts, np.searchsorted(self.x, centres + radii, side="right")])
        moments = np.empty((5, len(centres)))
        local_moments(*map(doubles, (self.x, y, weights, centres, radii)), windows, moments)
        has_weight = moments[0] > 1e-30  # a point on the window's very edge has none, but for rounding
        offset, square, level, product = moments[1:] / np.where(has_weight, moments[0], 1)
        variance = square - offset**2
        slope = (product - offset * level) / np.where(variance > self.least_variance, variance, np.inf)
        return Curve(centres, np.where(has_weight, level - slope * offset, y[self.targets]))


def _radii(centres: Floats, lows: Floats, highs: Floats) -> Floats:
    """The least distance from each centre that covers one of the ascending windows [low, high]."""
    after = np.searchsorted(lows + highs, 2 * centres)
    nearest = np.clip([after - 1, after], 0, len(lows) - 1)
    return np.maximum(centres - lows[nearest], highs[nearest] - centres).min(axis=0)


def _targets(x: Floats, spacing: float, *, beyond: bool) -> Integers:
    """Both ends, and each last point within `spacing` of the target before (or the first one beyond)."""
    chosen = [0]
    while x[chosen[-1]] < x[-1]:
        here = x[chosen[-1]]
        position = int(x.searchsorted(here + spacing, side="right"))
        chosen.append(min(position, len(x) - 1) if beyond or x[position - 1] == here else position - 1)
    return np.array(chosen)


def _ascending(x: Floats) -> Integers | slice:
    return slice(None) if np.all(x[1:] >= x[:-1]) else np.argsort(x)


def span_for(count: int, *, small: int = 50, least: float = 0.3) -> float:
    """limma's chooseLowessSpan: all of `small` points or fewer, falling towards `least` of very many."""
    return min(least + (1 - least) * (small / count) ** (1 / 3), 1.0)


def lowess_curve(x: Floats, y: Floats, *, span: float, robustness_steps: int = 3) -> Curve:
    """Each robustness step refits with less weight on large residuals."""
    order = _ascending(x)
    x, y = x[order], y[order]
    count, extent = len(x), x[-1] - x[0]
    size = min(max(int(span * count + 1e-7), 2), count)
    targets = _targets(x, TARGET_SPACING * extent, beyond=False)
    radii = _radii(x[targets], x[: count - size + 1], x[size - 1 :])
    smoother = _Smoother(x, targets, radii, (LEAST_SPREAD * extent) ** 2)
    curve = smoother.smooth(y, np.ones(count))
    for _ in range(robustness_steps):
        residuals = np.abs(y - curve.at(x))
        limit = OUTLIER_RESIDUALS * quantile(residuals.copy(), 0.5)
        if limit <= 1e-7 * residuals.mean():  # most points are fitted exactly
            break
        curve = smoother.smooth(y, np.square(1 - np.square(np.minimum(residuals / limit, 1))))
    return curve


def lowess(x: Floats, y: Floats, *, span: float, robustness_steps: int = 3) -> Floats:
    """The fitted value of each point."""
    return lowess_curve(x, y, span=span, robustness_steps=robustness_steps).at(x)


def _even_spacing(x: Floats) -> float:
    """Spreads the targets over the range of x, less any wide gaps, each of which costs one target."""
    if len(x) <= WEIGHTED_TARGETS:
        return 0.0
    widest = np.sort(np.partition(np.diff(x), -WEIGHTED_TARGETS)[-WEIGHTED_TARGETS:])[:0:-1]
    covered = x[-1] - x[0] - np.concatenate([[0], np.cumsum(widest)])
    return max(float(np.min(covered / np.arange(WEIGHTED_TARGETS, 0, -1))), 0.0)


def weighted_lowess(x: Floats, y: Floats, weights: Floats, *, span: float) -> Floats:
    """The fitted value of each point, where a window holds `span` of the total weight. Not robust."""
    order = _ascending(x)
    ascending, y, weights = x[order], y[order], weights[order]
    before = np.concatenate([[0], np.cumsum(weights)])
    ends = np.searchsorted(before, before[:-1] + span * before[-1])
    ends = ends[ends <= len(x)]
    targets = _targets(ascending, _even_spacing(ascending), beyond=True)
    radii = _radii(ascending[targets], ascending[: len(ends)], ascending[ends - 1])
    fitted = np.empty(len(x))
    # Interpolation is ten times as fast along ascending points.
    fitted[order] = (
        _Smoother(ascending, targets, radii, WEIGHTED_LEAST_VARIANCE).smooth(y, weights).at(ascending)
    )
    return fitted
