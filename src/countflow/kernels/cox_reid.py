"""The Cox-Reid adjusted likelihood of a dispersion (McCarthy et al. 2012, doi:10.1093/nar/gks042).

It is the negative-binomial log-likelihood at given means, less half the log-determinant of X'WX.
"""

import numpy as np

from countflow.arrays import Floats
from countflow.kernels.glm import (
    Workspace,
    by_zeros,
    fitted_means,
    load,
    room_for_genes,
    weigh_means,
    workspace,
)
from countflow.kernels.jit import kernel, leaf
from countflow.kernels.lanes import (
    WIDTH,
    Block,
    Lanes,
    any_lane,
    lanes,
    maximum,
    minimum,
    read_lanes,
    where,
    write_lanes,
)
from countflow.kernels.linear import Layout, leverages, log_determinant
from countflow.kernels.special import GAMMA_SHIFT, exp, log1p, log_gamma_remainder, polygammas

MAX_ITERATIONS = 50
TOLERANCE = 2e-3  # of a step in log dispersion; that step is still taken, which leaves about 1e-5


@leaf
def adjusted_likelihood(
    layout: Layout, counts: Block, means: Block, dispersion: Lanes, work: Workspace
) -> Lanes:
    """Without the terms that hold no dispersion, which are sum(count * log(mean) - log(count!))."""
    size = 1.0 / dispersion
    shifted = size + GAMMA_SHIFT
    per_shifted, at_zero = 1.0 / shifted, log_gamma_remainder(size)
    per_count = log1p(GAMMA_SHIFT * dispersion) - 1.0
    total = lanes(0.0)
    for sample in range(layout.samples):
        count = counts[sample]
        total += (count + shifted - 0.5) * log1p(count * per_shifted) + count * per_count
        total += (
            log_gamma_remainder(count + size) - at_zero - (count + size) * log1p(dispersion * means[sample])
        )
    weigh_means(layout, means, dispersion, work)
    return total - 0.5 * log_determinant(layout.pattern, work.factor)


@leaf
def _derivatives(
    layout: Layout, counts: Block, means: Block, dispersion: Lanes, work: Workspace
) -> tuple[Lanes, Lanes]:
    """In the log dispersion. The second holds the leverages fixed, which only affects the rate of descent."""
    weights, hat = work.weights, work.scores
    weigh_means(layout, means, dispersion, work)
    leverages(layout, weights, work.factor, work.inverse, hat)
    size = 1.0 / dispersion
    per_shifted = 1.0 / (size + GAMMA_SHIFT)
    digamma_at_zero, trigamma_at_zero = polygammas(size)
    by_size, by_size_twice = lanes(0.0), lanes(0.0)
    adjustment, adjustment_twice = lanes(0.0), lanes(0.0)
    for sample in range(layout.samples):
        count, mean = counts[sample], means[sample]
        share = dispersion * weights[sample]
        damping = 1.0 / (1.0 + dispersion * mean)
        residual = (mean - count) * dispersion * damping
        digamma, trigamma = polygammas(count + size)
        by_size += log1p(count * per_shifted * damping - share) + (digamma - digamma_at_zero) + residual
        by_size_twice += (trigamma - trigamma_at_zero) + dispersion * (share - residual * damping)
        adjustment += hat[sample] * share
        adjustment_twice += hat[sample] * share * damping
    slope = -size * by_size
    return slope + 0.5 * adjustment, size * size * by_size_twice - slope + 0.5 * adjustment_twice


@leaf
def _climb(
    layout: Layout,
    counts: Block,
    means: Block,
    position: Lanes,
    centre: Lanes,
    precision: float,
    bounds: tuple[float, float],
    work: Workspace,
) -> tuple[Lanes, Lanes, Lanes]:
    """Newton's method in the log dispersion, inside a bracket: the peak, its curvature, the first slope."""
    below, above = lanes(-np.inf), lanes(np.inf)
    last_step, peak_curvature, first_slope = lanes(0.0), lanes(0.0), lanes(0.0)
    active = position == position
    for iteration in range(MAX_ITERATIONS):
        slope, curvature = _derivatives(layout, counts, means, exp(position), work)
        slope, curvature = slope - precision * (position - centre), precision - curvature
        if iteration == 0:
            first_slope = slope
        peak_curvature = where(active, curvature, peak_curvature)
        rising = slope > 0.0
        below, above = where(rising, position, below), where(rising, above, position)
        length = where(curvature > 0.0, minimum(abs(slope) / curvature, 1.5), 1.5)
        # Towards Poisson the likelihood flattens like an exponential, where Newton's steps never shorten.
        creeping = (slope * last_step > 0.0) & (length > 0.8)
        length = where(creeping, maximum(2.0 * abs(last_step), length), length)
        proposal = minimum(maximum(position + where(rising, length, -length), bounds[0]), bounds[1])
        proposal = where((proposal < below) | (proposal > above), 0.5 * (below + above), proposal)
        revisits = ((proposal == below) | (proposal == above)) & (abs(proposal - position) > 0.0)
        proposal = where(revisits, 0.5 * (below + above), proposal)
        last_step = proposal - position
        position = where(active, proposal, position)
        active &= abs(last_step) > TOLERANCE
        if not any_lane(active):
            break
    return position, peak_curvature, first_slope


@kernel
def evaluate(
    layout: Layout,
    counts: Floats,
    offsets: Floats,
    coefficients: Floats,
    dispersions: Floats,
    floor: float,
    out: Floats,
) -> None:
    loaded, work = room_for_genes(layout, offsets), workspace(layout)
    y, offset, mean, beta = loaded
    for first in range(0, len(counts), WIDTH):
        load(counts, offsets, coefficients, first, loaded)
        fitted_means(layout, beta, offset, floor, mean)
        write_lanes(adjusted_likelihood(layout, y, mean, read_lanes(dispersions, first), work), first, out)


@kernel
def maximize(
    layout: Layout,
    counts: Floats,
    offsets: Floats,
    coefficients: Floats,
    floor: float,
    centres: Floats,
    precision: float,
    bounds: tuple[float, float],
    log_dispersions: Floats,
    curvatures: Floats,
    first_slopes: Floats,
) -> None:
    """Moves `log_dispersions` to their peaks under a normal prior, and fills the last two."""
    loaded, work, order = room_for_genes(layout, offsets), workspace(layout), by_zeros(counts)
    y, offset, mean, beta = loaded
    for first in range(0, len(counts), WIDTH):
        genes = order[first : first + WIDTH]
        load(counts, offsets, coefficients, genes, loaded)
        fitted_means(layout, beta, offset, floor, mean)
        start, centre = read_lanes(log_dispersions, genes), read_lanes(centres, genes)
        peak, curvature, first_slope = _climb(layout, y, mean, start, centre, precision, bounds, work)
        write_lanes(peak, genes, log_dispersions)
        write_lanes(curvature, genes, curvatures)
        write_lanes(first_slope, genes, first_slopes)
