"""Lower the counts that lie far above a linear fit to their logs."""

from countflow.arrays import Floats
from countflow.kernels.glm import bounded, read_offsets, workspace
from countflow.kernels.jit import kernel
from countflow.kernels.lanes import (
    WIDTH,
    block,
    floor,
    lanes,
    maximum,
    minimum,
    read_genes,
    sqrt,
    where,
    write_genes,
    write_lanes,
)
from countflow.kernels.linear import Layout, multiply, solve, weigh
from countflow.kernels.special import exp, log


@kernel
def winsorize(
    layout: Layout, counts: Floats, added: Floats, limit: float, rounds: int, lowered_shares: Floats
) -> None:
    """Lowers `counts` in place, and fills each gene's share of non-zero counts that were lowered.

    `added` is the prior count. It is in proportion to the library, so it also normalises.
    """
    n, work = layout.samples, workspace(layout)
    y, unit, logs, kept, fitted = block(n), block(n), block(n), work.scores, work.predictor
    for sample in range(n):
        work.weights[sample] = 1.0
    weigh(layout, work.weights, work.factor, work.spare)
    for first in range(0, len(counts), WIDTH):
        read_genes(counts, first, y)
        read_offsets(added, first, unit)
        read, reach, lowered = lanes(0.0), lanes(0.0), lanes(0.0)
        for sample in range(n):
            kept[sample] = logs[sample] = log(1.0 + y[sample] / unit[sample])
            read += where(y[sample] > 0.0, 1.0, 0.0)
        read = maximum(read, 1.0)
        for _ in range(rounds):
            multiply(layout.transposed, kept, work.step)
            solve(layout.pattern, work.factor, work.step)
            multiply(layout.design, work.step, fitted)
            squares = lanes(0.0)
            for sample in range(n):
                squares += (kept[sample] - fitted[sample]) * (kept[sample] - fitted[sample])
            reach = limit * sqrt(squares / (read * (1.0 - layout.coefficients / n)))
            for sample in range(n):
                kept[sample] = minimum(logs[sample], fitted[sample] + reach)
        for sample in range(n):
            edge = unit[sample] * maximum(exp(bounded(fitted[sample] + reach)) - 1.0, 0.0)
            root = sqrt(edge) + limit / 2.0  # the root of a Poisson count has a standard deviation of 1 / 2
            too_high = y[sample] > root * root
            y[sample] = where(too_high, floor(root * root), y[sample])
            lowered += where(too_high, 1.0, 0.0)
        write_genes(y, first, counts)
        write_lanes(minimum(lowered, read - 1.0) / read, first, lowered_shares)
