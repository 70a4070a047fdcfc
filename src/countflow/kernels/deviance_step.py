"""One scoring step on deviance residuals, from a negative-binomial fit."""

from countflow.arrays import Floats
from countflow.kernels.glm import fitted_means, read_offsets, unit_deviance, weigh_means, workspace
from countflow.kernels.jit import kernel
from countflow.kernels.lanes import (
    WIDTH,
    block,
    lanes,
    maximum,
    read_genes,
    sqrt,
    where,
    write_genes,
    write_lanes,
)
from countflow.kernels.linear import Layout, multiply, solve

TINY_RESIDUAL = 1e-4  # below it the two residuals are equal, and their ratio is rounding error


@kernel
def deviance_step(
    layout: Layout,
    counts: Floats,
    offsets: Floats,
    added: Floats,
    dispersion: float,
    coefficients: Floats,
    residuals: Floats,
    slopes: Floats,
) -> None:
    """Moves the coefficients and fills the last two. `added` is the part of each count that is constant.

    A residual's slope in the fit is Pearson's residual over itself, in units of the slope that is expected.
    """
    n = layout.samples
    y, offset, constant, mean, residual = block(n), block(n), block(n), block(n), block(n)
    beta, work = block(layout.coefficients), workspace(layout)
    scores, step = work.scores, work.step
    for first in range(0, len(counts), WIDTH):
        read_genes(counts, first, y)
        read_offsets(offsets, first, offset)
        read_offsets(added, first, constant)
        read_genes(coefficients, first, beta)
        fitted_means(layout, beta, offset, 0.0, mean)
        weigh_means(layout, mean, lanes(dispersion), work)
        slope = lanes(0.0)
        for sample in range(n):
            fitted, weight = mean[sample], work.weights[sample]
            size = sqrt(unit_deviance(y[sample], fitted, lanes(dispersion)))
            residual[sample] = where(y[sample] > fitted, size, -size)
            # To second order, a residual has the mean -V' var(y) / (6 V^1.5); V is the variance function.
            real, per_variance = maximum(fitted - constant[sample], 0.0), weight / (fitted * fitted)
            skew = (1.0 + 2.0 * dispersion * fitted) * real * (1.0 + dispersion * real) * fitted / 6.0
            root = sqrt(weight)
            scores[sample] = root * residual[sample] + skew * per_variance * per_variance
            slope += where(size > TINY_RESIDUAL, root * abs(y[sample] - fitted) / (fitted * size), 1.0)
        multiply(layout.transposed, scores, step)
        solve(layout.pattern, work.factor, step)
        for k in range(layout.coefficients):
            beta[k] += step[k]
        write_genes(beta, first, coefficients)
        write_genes(residual, first, residuals)
        write_lanes(slope * (1.0 / n), first, slopes)
