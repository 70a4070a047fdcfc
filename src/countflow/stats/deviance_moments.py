"""The first two moments of the negative-binomial unit deviance, as a scaled chi-squared variable.

A unit deviance d is close to chi-squared on one degree of freedom only for large counts. Chen et al. (2025,
doi:10.1093/nar/gkaf018) match its mean and variance instead: a d is taken as chi-squared on k degrees of
freedom, where a = 2 E(d) / var(d) and k = a E(d).

Departure from edgeR, which stores polynomial approximations: the moments are summed over the distribution,
for the one dispersion in use. The two differ by about 0.1%.
"""

import numpy as np
from scipy.special import digamma, gammaln, xlogy

from countflow.arrays import Floats
from countflow.kernels.quasi_likelihood import BEND, EDGE, NODES
from countflow.kernels.summation import three_point_rule
from countflow.stats.types import SMALLEST_DISPERSION

RUNS = 40  # each sum is cut into this many runs of counts, evenly on the log scale
NEGLECTED = 25.0  # the tails left out have a probability of about exp(-NEGLECTED)


def _counts_and_weights(means: Floats, dispersion: float) -> tuple[Floats, Floats]:
    """A rule for summing over each mean's distribution, each means x points."""
    # Tail bounds of the gamma distribution with the same mean and variance.
    depth = NEGLECTED * (1 / means + dispersion)
    reach = np.sqrt(2 * depth) + depth
    edges = np.geomspace(1 + np.floor(means * np.exp(-reach)), 2 + means * (1 + reach), RUNS + 1, axis=1)
    edges = np.round(edges) - 1
    lengths = np.diff(edges)
    centre, spread, outer = three_point_rule(edges[:, :-1], lengths)
    counts = np.maximum(np.hstack([centre - spread, centre, centre + spread]), 0)
    return counts, np.hstack([outer, lengths - 2 * outer, outer])


def chi_squared_match(means: Floats, dispersion: float) -> tuple[Floats, Floats]:
    """The multiplier a and the degrees of freedom k, for each mean."""
    # A smaller dispersion changes nothing, and would cost the log-gammas their precision.
    size, mean = 1 / max(dispersion, SMALLEST_DISPERSION), means[:, None]
    counts, weights = _counts_and_weights(means, 1 / size)
    at_mean = counts * np.log(mean) - (counts + size) * np.log1p(mean / size)
    saturated = xlogy(counts, counts) - (counts + size) * np.log1p(counts / size)
    deviance = 2 * (saturated - at_mean)

    log_mass = at_mean + gammaln(counts + size) - gammaln(counts + 1) - counts * np.log(size)
    mass = weights * np.exp(log_mass - log_mass.max(axis=1, keepdims=True))
    expected = np.average(deviance, axis=1, weights=mass)
    variance = np.average((deviance - expected[:, None]) ** 2, axis=1, weights=mass)
    return 2 * expected / variance, 2 * expected**2 / variance


def mean_at_large_counts(dispersion: float) -> float:
    """E(d) where counting noise plays no part, so that counts are gamma: about 1 + dispersion / 6."""
    shape = 1 / max(dispersion, 1e-4)  # a smaller dispersion adds only rounding error
    return float(2 * shape * (np.log(shape) - digamma(shape)))


def moment_table(dispersion: float) -> Floats:
    """For the kernel, at each of its nodes: `chi_squared_match`, and how far both rise by the next node."""
    position = np.linspace(-EDGE, EDGE, NODES)
    moments = np.column_stack(chi_squared_match(np.exp(BEND * position / (1 - np.abs(position))), dispersion))
    return np.hstack([moments[:-1], np.diff(moments, axis=0)])
