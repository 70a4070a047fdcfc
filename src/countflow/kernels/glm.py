"""The negative-binomial GLM with a log link: the one fitter that every method uses.

Newton's method on the observed information. The log-likelihood is concave and its third derivative is
bounded by its second, so a step whose largest change of a log mean is cut from d to 1 + log d always gains
(Bach 2010, doi:10.1214/09-EJS521), and no likelihood need be evaluated on the way.

Two additions to the plain model:

- A floor on the means. Below it the log-likelihood continues as a parabola, which is what DESeq2's
  clamped iterations converge to.
- Priors. Rows of the design past the last sample are linear functions t of the coefficients, with the log
  prior -precision * log(1 + tail * t^2) / (2 * tail): normal as `tail` goes to 0, otherwise Student's.
"""

from typing import NamedTuple

import numpy as np

from countflow.arrays import Floats, Integers
from countflow.kernels.jit import helper, inlined, kernel, leaf
from countflow.kernels.lanes import (
    WIDTH,
    Block,
    Flags,
    Genes,
    Lanes,
    any_lane,
    block,
    lanes,
    maximum,
    minimum,
    read_genes,
    read_lanes,
    where,
    write_genes,
    write_lanes,
)
from countflow.kernels.linear import Layout, covariance, leverages, multiply, solve, weigh
from countflow.kernels.special import exp, log, log1p

MAX_ITERATIONS = 100
# Twice the gain that a step promises. That step is still taken, which leaves about 1e-6 standard errors.
TOLERANCE = 1e-6
OVERSHOOT = 0.5  # a step is taken back in part if the slope at its end is below minus this share of the first
VANISHED_LOG_MEAN = -12.0
LARGEST_LOG_MEAN = 200.0
POISSON_DISPERSION = 1e-30  # stands for zero, which has no reciprocal


class Workspace(NamedTuple):
    """Blocks over the design's rows, its coefficients and its gram."""

    predictor: Block
    weights: Block
    scores: Block
    gradient: Block
    step: Block
    spare: Block
    factor: Block
    inverse: Block


@inlined
def workspace(layout: Layout) -> Workspace:
    n, p, entries = layout.samples, layout.coefficients, layout.entries
    return Workspace(
        block(n), block(n), block(n), block(p), block(p), block(p), block(entries), block(entries)
    )


class Loaded(NamedTuple):
    """What is known of the genes in the lanes: Blocks over the samples, and their coefficients."""

    counts: Block
    offsets: Block
    means: Block
    coefficients: Block


@inlined
def room_for_genes(layout: Layout, offsets: Floats) -> Loaded:
    """Offsets that all genes share are read here, once."""
    n = offsets.shape[1]
    loaded = Loaded(block(n), block(n), block(n), block(layout.coefficients))
    if len(offsets) == 1:
        read_genes(offsets, 0, loaded.offsets)
    return loaded


@leaf
def load(counts: Floats, offsets: Floats, coefficients: Floats, genes: Genes, into: Loaded) -> None:
    read_genes(counts, genes, into.counts)
    read_genes(coefficients, genes, into.coefficients)
    if len(offsets) > 1:
        read_genes(offsets, genes, into.offsets)


@helper
def by_zeros(counts: Floats) -> Integers:
    """The rows, by their number of zeros. Zeros slow a fit, and all lanes wait for the slowest."""
    genes, samples = counts.shape
    zeros, order = np.empty(genes, np.int64), np.empty(genes, np.int64)
    places = np.empty(samples + 2, np.int64)
    for count in range(samples + 2):
        places[count] = 0
    for gene in range(genes):
        count = 0
        for sample in range(samples):
            count += counts[gene, sample] < 1.0
        zeros[gene] = count
        places[count + 1] += 1
    for count in range(samples):
        places[count + 1] += places[count]
    for gene in range(genes):
        order[places[zeros[gene]]] = gene
        places[zeros[gene]] += 1
    return order


@inlined
def bounded(log_mean: Lanes) -> Lanes:
    """So that a product of means is neither zero nor infinite."""
    return minimum(maximum(log_mean, -LARGEST_LOG_MEAN), LARGEST_LOG_MEAN)


@inlined
def unit_deviance(count: Lanes, mean: Lanes, dispersion: Lanes) -> Lanes:
    size = 1.0 / maximum(dispersion, POISSON_DISPERSION)
    excess = (count - mean) / (mean + size)
    # count / mean * (mean + size) / (count + size) - 1, so that large counts do not cancel.
    ratio = maximum((count - mean) * size / (mean * (count + size)), -1.0)
    return maximum(2.0 * (count * log1p(ratio) - size * log1p(maximum(excess, -1.0 + 1e-16))), 0.0)


@leaf
def read_offsets(offsets: Floats, first: int, into: Block) -> None:
    if first == 0 or len(offsets) > 1:
        read_genes(offsets, first, into)


@leaf
def fitted_means(layout: Layout, coefficients: Block, offsets: Block, floor: float, means: Block) -> None:
    multiply(layout.design, coefficients, means)
    for sample in range(len(offsets)):
        means[sample] = maximum(exp(means[sample] + offsets[sample]), floor)


@leaf
def weigh_means(layout: Layout, means: Block, dispersion: Lanes, work: Workspace) -> None:
    """The expected information at these means, factorized in `work.factor`; its weights in `work.weights`."""
    weights = work.weights
    for sample in range(layout.samples):
        weights[sample] = means[sample] / (1.0 + dispersion * means[sample])
    weigh(layout, weights, work.factor, work.spare)


@leaf
def first_guess(
    layout: Layout,
    counts: Block,
    offsets: Block,
    dispersion: Lanes,
    precision: Lanes,
    coefficients: Block,
    work: Workspace,
) -> None:
    """One scoring step from means that sit just above the counts."""
    weights, scores = work.weights, work.scores
    for sample in range(len(counts)):
        mean = counts[sample] + 0.5
        weights[sample] = mean / (1.0 + dispersion * mean)
        scores[sample] = weights[sample] * (log(mean) - offsets[sample])
    for row in range(len(counts), layout.samples):
        weights[row], scores[row] = precision, lanes(0.0)
    weigh(layout, weights, work.factor, work.spare)
    multiply(layout.transposed, scores, coefficients)
    solve(layout.pattern, work.factor, coefficients)


@leaf
def _differentiate(
    counts: Block,
    offsets: Block,
    dispersion: Lanes,
    floor: float,
    precision: Lanes,
    tail: float,
    work: Workspace,
) -> None:
    """The slope and curvature of the objective along each row's linear predictor."""
    predictor, weights, scores = work.predictor, work.weights, work.scores
    log_floor = log(lanes(floor))
    for sample in range(len(counts)):
        count, log_mean = counts[sample], predictor[sample] + offsets[sample]
        shortfall = maximum(log_floor - log_mean, 0.0)
        mean = exp(log_mean + shortfall)
        damping = 1.0 / (1.0 + dispersion * mean)
        scores[sample] = (count - mean + mean * shortfall) * damping
        weights[sample] = mean * damping * where(shortfall > 0.0, 1.0, (1.0 + dispersion * count) * damping)
    for row in range(len(counts), len(predictor)):
        value = predictor[row]
        damping = 1.0 / (1.0 + tail * value * value)
        scores[row] = -precision * value * damping
        weights[row] = precision * damping * maximum(2.0 * damping - 1.0, 0.0)


@leaf
def maximize(
    layout: Layout,
    counts: Block,
    offsets: Block,
    dispersion: Lanes,
    floor: float,
    precision: Lanes,
    tail: float,
    last_change: float,
    coefficients: Block,
    work: Workspace,
) -> Flags:
    """Improve the coefficients in place, and say which lanes converged.

    A step that moves no log mean by `last_change` is also the last: it leaves about half the square of that.
    """
    predictor, gradient, step, change = work.predictor, work.gradient, work.step, work.scores
    newton = work.spare
    active = lanes(0.0) == 0.0
    first_slope = lanes(np.inf)  # along the last step, at its start
    for k in range(layout.coefficients):
        step[k] = 0.0
    multiply(layout.design, coefficients, predictor)
    for _ in range(MAX_ITERATIONS):
        _differentiate(counts, offsets, dispersion, floor, precision, tail, work)
        multiply(layout.transposed, work.scores, gradient)
        weigh(layout, work.weights, work.factor, work.spare)
        for k in range(layout.coefficients):
            newton[k] = gradient[k]
        solve(layout.pattern, work.factor, newton)
        promise, last_slope = lanes(0.0), lanes(0.0)
        for k in range(layout.coefficients):
            promise += gradient[k] * newton[k]
            last_slope += gradient[k] * step[k]

        # The floor and a heavy-tailed prior break the guarantee, so look back at the last step.
        overshot = last_slope < -OVERSHOOT * first_slope
        kept = maximum(first_slope / (first_slope - last_slope), 0.1)
        for k in range(layout.coefficients):
            newton[k] = where(active, where(overshot, (kept - 1.0) * step[k], newton[k]), 0.0)
        multiply(layout.design, newton, change)
        largest = lanes(0.0)
        for row in range(layout.samples):
            size = abs(change[row])
            if row < len(counts):  # a zero whose mean has all but vanished may fall as far as it likes
                vanished = (counts[row] == 0.0) & (predictor[row] + offsets[row] < VANISHED_LOG_MEAN)
                size = where(vanished, predictor[row] + offsets[row] + change[row] - VANISHED_LOG_MEAN, size)
            largest = maximum(size, largest)
        length = where(overshot | (largest < 1.0), 1.0, (1.0 + log(largest)) / largest)
        for row in range(layout.samples):
            predictor[row] += length * change[row]
        for k in range(layout.coefficients):
            coefficients[k] += length * newton[k]
            step[k] = where(overshot, kept * step[k], length * newton[k])
        first_slope = where(overshot, kept * first_slope, length * promise)
        active &= ~((promise < TOLERANCE) | (largest < last_change)) | overshot
        if not any_lane(active):
            break
    return ~active


@leaf
def _deviance(loaded: Loaded, predictor: Block, dispersion: Lanes) -> Lanes:
    counts, offsets, means, _ = loaded
    for sample in range(len(counts)):  # a loop of its own, since the CPU overlaps short turns better
        means[sample] = exp(bounded(predictor[sample] + offsets[sample]))
    total = lanes(0.0)
    for sample in range(len(counts)):
        total += unit_deviance(counts[sample], means[sample], dispersion)
    return total


@kernel
def deviance(
    layout: Layout, counts: Floats, offsets: Floats, coefficients: Floats, dispersions: Floats, out: Floats
) -> None:
    loaded, predictor = room_for_genes(layout, offsets), block(layout.samples)
    for first in range(0, len(counts), WIDTH):
        load(counts, offsets, coefficients, first, loaded)
        multiply(layout.design, loaded.coefficients, predictor)
        write_lanes(_deviance(loaded, predictor, read_lanes(dispersions, first)), first, out)


@kernel
def fit(
    layout: Layout,
    counts: Floats,
    offsets: Floats,
    dispersions: Floats,
    floor: float,
    precisions: Floats,
    tail: float,
    warm: bool,
    coefficients: Floats,
    deviances: Floats,
    converged: Floats,
) -> None:
    """Fills the last three; `coefficients` is the start if `warm`. Empty `deviances` are not computed."""
    loaded, work, order = room_for_genes(layout, offsets), workspace(layout), by_zeros(counts)
    y, offset, _, beta = loaded
    for first in range(0, len(counts), WIDTH):
        genes = order[first : first + WIDTH]
        load(counts, offsets, coefficients, genes, loaded)
        dispersion, precision = read_lanes(dispersions, genes), read_lanes(precisions, genes)
        if not warm:
            first_guess(layout, y, offset, dispersion, precision, beta, work)
        done = maximize(layout, y, offset, dispersion, floor, precision, tail, 0.0, beta, work)
        write_genes(beta, genes, coefficients)
        write_lanes(where(done, 1.0, 0.0), genes, converged)
        if len(deviances):
            write_lanes(_deviance(loaded, work.predictor, dispersion), genes, deviances)


@kernel
def describe(
    layout: Layout,
    coefficients: Floats,
    offsets: Floats,
    dispersions: Floats,
    floor: float,
    contrast: Floats,
    covariances: Floats,
    means: Floats,
    hat_values: Floats,
) -> None:
    """Fills those of the last three that have rows. The floor acts on the weights, and not on `means`."""
    offset, mean, beta = block(layout.samples), block(layout.samples), block(layout.coefficients)
    of_contrast, work = block(len(contrast) ** 2), workspace(layout)
    for first in range(0, len(coefficients), WIDTH):
        read_genes(coefficients, first, beta)
        read_offsets(offsets, first, offset)
        fitted_means(layout, beta, offset, 0.0, mean)
        write_genes(mean, first, means)
        for sample in range(layout.samples):
            mean[sample] = maximum(mean[sample], floor)
        weigh_means(layout, mean, read_lanes(dispersions, first), work)
        covariance(layout.pattern, work.factor, contrast, work.spare, of_contrast)
        write_genes(of_contrast, first, covariances)
        if len(hat_values):
            leverages(layout, work.weights, work.factor, work.inverse, work.scores)
            write_genes(work.scores, first, hat_values)
