"""Preranked gene set enrichment analysis, with multilevel p-values.

Down the ranking, a running sum rises at each member by its share of the set's absolute statistics, and falls
evenly at the other genes. The score is its furthest point from zero (Subramanian et al. 2005, PNAS 102:15545,
doi:10.1073/pnas.0506580102). A p-value is the chance that a random set of the same size, given a score of the
same sign, scores as far out. Multilevel splitting estimates it: keep the better half of a population of
random sets, multiply and shake them, and repeat (Korotkevich et al. 2021, doi:10.1101/060012).

Departures from fgsea:
- Tied genes are passed in one step, so that their order is of no account.
- Null distributions are simulated on a fixed grid of sizes, and their quantiles interpolated in between.
- The chance of a score's sign comes from the splitting too, so a lopsided ranking leaves no set without a
  p-value.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from countflow.arrays import Floats, Integers
from countflow.kernels.gsea import draw, extremes, shake
from countflow.stats.set_index import SetIndex
from countflow.threads import in_parallel

FIRST_DRAWS = 4096
POPULATION = 200
LEAST_SWAPS, SWAPS_PER_GENE = 8, 0.1  # for each set and level; the second is fgsea's
MOST_SHAKES = 20
SMALLEST_PVALUE = 1e-100  # bounds the time: the splitting stops here
WEIGHT_SCALE = 2.0**40  # the largest weight; sums stay exact in 64 bits
GRID_RATIO = 1.4  # between the odds, size / (genes - size), of neighbouring simulated sizes
EXACT_SIZES = 16  # all up to this are simulated: their scores reach 1, where interpolation fails
DEPTH_AT_ONCE = 2  # in natural logs, and a tenth of the depth reached
UNPASSED_SHARE = 0.05


@dataclass(frozen=True)
class Gsea:
    """Each (sets,)."""

    score: Floats
    normalized_score: Floats  # over the mean null score of the same sign
    log_pvalue: Floats  # natural log
    log2_error: Floats  # the standard error of log2 p; NaN where p is only an upper bound
    leading_edge: SetIndex  # the members up to the peak, or from the trough on


@dataclass(frozen=True)
class _Ranking:
    weights: Integers
    above: Integers
    through: Integers

    @staticmethod
    def of(descending: Floats) -> "_Ranking":
        sizes = np.abs(descending)
        largest = sizes[np.isfinite(sizes)].max(initial=0) or 1
        weights = np.maximum(np.rint(np.minimum(sizes / largest, 1) * WEIGHT_SCALE), 1).astype(np.int64)
        rising = -descending
        return _Ranking(weights, np.searchsorted(rising, rising), np.searchsorted(rising, rising, "right"))

    def extremes(self, starts: Integers, ranks: Integers) -> tuple[Floats, Integers]:
        starts, ranks = np.require(starts, np.int64, ["W"]), np.require(ranks, np.int32, ["W"])
        return extremes(starts, ranks, self.weights, self.above, self.through)


class _NullScores:
    """The positive scores of random sets of one size, as a weighted sample that can be taken further out."""

    def __init__(self, ranking: _Ranking, size: int, seed: int) -> None:
        self.ranking = ranking
        self.random = np.random.default_rng([seed, size])
        self.sets = np.empty((FIRST_DRAWS, size), np.int32)
        draw(self.sets, len(ranking.weights), self._seed())
        self.mass = 1.0  # the chance of the region that `sets` are drawn from
        self.passed_scores: list[Floats] = []
        self.passed_masses: list[Floats] = []
        self.exhausted = False
        self._score()
        # Until the sets that are left would hardly change the chance of a positive score, or their mean.
        while not self.exhausted and self.mass > UNPASSED_SHARE * sum(map(np.sum, self.passed_masses)):
            self._split()
        masses = np.concatenate([*self.passed_masses, self._masses()])
        scores = np.concatenate([*self.passed_scores, self.peaks])
        self.positive_mass = masses.sum() or self.mass
        self.mean = masses @ scores / self.positive_mass or 1.0

    def _seed(self) -> int:
        return int(self.random.integers(2**62))

    def _score(self) -> None:
        starts = np.arange(len(self.sets) + 1) * self.sets.shape[1]
        (self.peaks, self.depths), _ = self.ranking.extremes(starts, self.sets.ravel())

    def _masses(self) -> Floats:
        return (self.peaks >= self.depths) * (self.mass / len(self.sets))

    def _split(self) -> None:
        lower = self.peaks[self.peaks < self.peaks.max()]
        if not len(lower) or self.mass < SMALLEST_PVALUE / 2:
            self.exhausted = True
            return
        level = min(np.partition(self.peaks, -POPULATION // 2 - 1)[-POPULATION // 2 - 1], lower.max())
        better = self.peaks > level
        passed = np.argsort(self.peaks, kind="stable")[: (~better).sum()]  # sorted once, not at every look
        self.passed_scores.append(self.peaks[passed])
        self.passed_masses.append(self._masses()[passed])
        self.mass *= better.mean()
        self.sets = self.sets[np.resize(self.random.permutation(np.flatnonzero(better)), POPULATION)]
        # Far out most swaps fail, above all in small sets, so shaking goes on until enough have succeeded.
        wanted = POPULATION * (LEAST_SWAPS + SWAPS_PER_GENE * self.sets.shape[1])
        for _ in range(MOST_SHAKES):
            wanted -= shake(self.sets, self.ranking.weights, self.ranking.through, float(level), self._seed())
            if wanted <= 0:
                break
        self._score()

    def deepen(self, depth: float) -> None:
        """Split until the passed scores cover tail chances down to exp(-depth), if they can."""
        while not self.exhausted and self.mass > self.positive_mass * np.exp(-depth):
            self._split()

    def quantiles(self) -> tuple[Floats, Floats]:
        """Ascending: depths (minus the log chance of a score at least so high) and their scores."""
        scores = np.concatenate([*self.passed_scores, self.peaks])
        masses = np.concatenate([*self.passed_masses, self._masses()])
        order = np.argsort(scores, kind="stable")
        order = order[masses[order] > 0]
        if not len(order):
            return np.zeros(1), np.ones(1)
        passed = sum(map(len, self.passed_scores))
        if not self.exhausted:  # the newest sets count as a whole, so that going deeper changes nothing above
            left, order = self.mass, order[order < passed]
        else:
            left = 0.0
        tail = np.cumsum(masses[order][::-1])[::-1] + left
        return np.maximum(np.log(self.positive_mass / tail), 0), scores[order]


def _simulated_sizes(genes: int) -> Integers:
    steps = np.ceil(np.log(genes) / np.log(GRID_RATIO))
    odds = GRID_RATIO ** np.arange(-steps, steps + 1)
    spaced = np.rint(genes * odds / (1 + odds)).astype(int)
    small = np.arange(1, EXACT_SIZES + 1)
    return np.unique(np.clip(np.concatenate([small, spaced, genes - small]), 1, genes - 1))


def _interpolated_quantiles(pair: list[_NullScores], shares: Floats) -> tuple[Floats, Floats]:
    """Depths, and (shares, depths) log scores: each share of the way from the first size to the second."""
    curves = [null.quantiles() for null in pair]
    depths = np.unique(np.concatenate([depth for depth, _ in curves]))
    depths = depths[depths <= min(depth[-1] for depth, _ in curves)]
    # A score's depth is that of the first null score to reach it, so a curve is a step function.
    first, second = (
        np.log(np.maximum(scores[np.searchsorted(depth, depths, "right") - 1], np.finfo(float).tiny))
        for depth, scores in curves
    )
    return depths, first + shares[:, None] * (second - first)


def _positive_side(ranking: _Ranking, sizes: Integers, scores: Floats, seed: int) -> Floats:
    """(3, sets): minus log p, the mean null score, and whether p is only a bound."""
    genes = len(ranking.weights)
    grid = _simulated_sizes(genes)
    lower, upper = grid[np.searchsorted(grid, sizes, "right") - 1], grid[np.searchsorted(grid, sizes)]
    log_scores = np.log(np.maximum(scores, np.finfo(float).tiny))
    found = np.zeros((3, len(sizes)))
    nulls: dict[int, _NullScores] = {}
    for ends in np.unique(np.column_stack([lower, upper]), axis=0):
        nulls = {size: nulls.get(size) or _NullScores(ranking, size, seed) for size in set(ends.tolist())}
        pair = [nulls[size] for size in ends]
        rows = np.flatnonzero((lower == ends[0]) & (upper == ends[1]))
        distinct, kind = np.unique(sizes[rows], return_inverse=True)
        log_odds = np.log(ends / (genes - ends))
        shares = (np.log(distinct / (genes - distinct)) - log_odds[0]) / (np.ptp(log_odds) or 1)
        while True:
            depths, quantiles = _interpolated_quantiles(pair, shares)
            beyond = log_scores[rows] > quantiles[kind, -1]
            at_its_end = (null.exhausted and null.quantiles()[0][-1] <= depths[-1] for null in pair)
            if not beyond.any() or any(at_its_end):
                break
            for null in pair:
                null.deepen(1.1 * depths[-1] + DEPTH_AT_ONCE)
        for position, curve in enumerate(quantiles):
            alike = rows[kind == position]
            found[0, alike] = depths[np.minimum(np.searchsorted(curve, log_scores[alike]), len(depths) - 1)]
        found[1, rows] = pair[0].mean ** (1 - shares[kind]) * pair[1].mean ** shares[kind]
        found[2, rows] = beyond
    return found


def gsea(sets: SetIndex, statistics: Floats, *, seed: int = 0) -> Gsea:
    """`statistics` is (genes,), signed and not NaN. Each set has a gene, and lacks one."""
    order = np.argsort(-statistics, kind="stable")
    ranked = sets.renumbered(np.argsort(order), sets.gene_count)
    rankings = _Ranking.of(statistics[order]), _Ranking.of(-statistics[order][::-1])
    (peak, depth), before = rankings[0].extremes(ranked.starts, ranked.genes)
    is_up, height = peak >= depth, np.maximum(peak, depth)

    sides = is_up, ~is_up
    found = np.zeros((3, len(sets)))
    found[:, is_up], found[:, ~is_up] = in_parallel(
        lambda side: _positive_side(rankings[side], sets.sizes[sides[side]], height[sides[side]], seed),
        (0, 1),
    )
    surprise, mean, is_bound = found
    # The set itself is one of those that could be drawn.
    log_choices = -np.log(sets.gene_count + 1) - betaln(sets.sizes + 1, sets.gene_count - sets.sizes + 1)
    surprise = np.minimum(surprise, log_choices)
    is_bound = (is_bound > 0) | (surprise > -np.log(SMALLEST_PVALUE))
    score = np.where(is_up, height, -height)

    owner = ranked.owners
    place = np.arange(len(ranked.genes)) - ranked.starts[owner]
    leading = ranked.where(np.where(is_up[owner], place < before[0, owner], place >= before[1, owner]))
    return Gsea(
        score,
        score / mean,
        np.maximum(-surprise, np.log(SMALLEST_PVALUE)),
        np.where(is_bound, np.nan, _log2_error(surprise)),
        leading.renumbered(order, sets.gene_count),
    )


def _log2_error(surprise: Floats) -> Floats:
    """Binomial among the first draws, half of them positive; then a variance of 1 / POPULATION a level."""
    first = np.minimum(surprise, np.log(FIRST_DRAWS / POPULATION))
    variance = np.expm1(first) / (FIRST_DRAWS / 2) + (surprise - first) / np.log(2) / POPULATION
    return np.sqrt(variance) / np.log(2)
