"""The loops of edgeR's quasi-likelihood method: adjusted deviances, and the likelihood of their prior."""

from countflow.arrays import Floats
from countflow.kernels.glm import bounded, load, room_for_genes, unit_deviance, weigh_means, workspace
from countflow.kernels.jit import inlined, kernel
from countflow.kernels.lanes import (
    WIDTH,
    Lanes,
    floor,
    lanes,
    look_up,
    maximum,
    minimum,
    read_lanes,
    where,
    write_lanes,
)
from countflow.kernels.linear import Layout, leverages, multiply
from countflow.kernels.special import GAMMA_SHIFT, exp, log, log_gamma, polygammas

# A table of moments has a row for each of NODES evenly spaced values of t / (BEND + |t|), where t is the
# log mean, from -REACH to REACH. That crowds them around a mean of 1, where the moments change fastest.
NODES = 257
BEND = 4.0
REACH = 20.0
EDGE = REACH / (BEND + REACH)
SMALLEST_RESIDUAL_SHARE = 1e-4  # edgeR's: a sample whose leverage is this close to 1 has no residual


@inlined
def _moments_at(table: Floats, log_mean: Lanes) -> tuple[Lanes, Lanes]:
    """The deviance's multiplier and its degrees of freedom, between the nodes on either side."""
    position = (log_mean / (BEND + abs(log_mean)) + EDGE) * ((NODES - 1) / (2 * EDGE))
    position = minimum(maximum(position, 0.0), NODES - 1.000001)
    node = floor(position)
    multiplier, df, multiplier_rise, df_rise = look_up(table, node)
    return multiplier + (position - node) * multiplier_rise, df + (position - node) * df_rise


@kernel
def adjusted_deviances(
    layout: Layout,
    counts: Floats,
    offsets: Floats,
    coefficients: Floats,
    dispersion: float,
    log_scale: float,
    table: Floats,
    deviances: Floats,
    residual_dfs: Floats,
) -> None:
    """Fills the last two. The table of moments is read at each fitted mean divided by the scale."""
    loaded, work = room_for_genes(layout, offsets), workspace(layout)
    y, offset, mean, beta = loaded
    log_mean, hat, multipliers = work.predictor, work.scores, work.weights
    for first in range(0, len(counts), WIDTH):
        load(counts, offsets, coefficients, first, loaded)
        multiply(layout.design, beta, log_mean)
        for sample in range(layout.samples):
            log_mean[sample] = bounded(log_mean[sample] + offset[sample])
            mean[sample] = exp(log_mean[sample])
        weigh_means(layout, mean, lanes(dispersion), work)
        leverages(layout, work.weights, work.factor, work.inverse, hat)
        deviance, df = lanes(0.0), lanes(0.0)
        for sample in range(layout.samples):
            multiplier, unit_df = _moments_at(table, log_mean[sample] - log_scale)
            share = 1.0 - hat[sample]
            counted = share >= SMALLEST_RESIDUAL_SHARE
            multipliers[sample] = where(counted, multiplier, 0.0)
            df += where(counted, share * unit_df, 0.0)
        for sample in range(layout.samples):
            deviance += multipliers[sample] * unit_deviance(y[sample], mean[sample], lanes(dispersion))
        write_lanes(deviance, first, deviances)
        write_lanes(df, first, residual_dfs)


@kernel
def log_gamma_moments(shapes: Floats, means: Floats, variances: Floats) -> None:
    """Fills the mean and variance of the log of a gamma variable with mean 1."""
    for first in range(0, len(shapes), WIDTH):
        shape = read_lanes(shapes, first)
        digamma, trigamma = polygammas(shape)
        write_lanes(digamma + log(1.0 + GAMMA_SHIFT / shape), first, means)
        write_lanes(trigamma, first, variances)


@kernel
def beta_prime_terms(values: Floats, shapes: Floats, scale: float, other_shape: float, out: Floats) -> None:
    """The terms of the beta-prime log density of values / scale that involve both of its shapes."""
    for first in range(0, len(values), WIDTH):
        both = read_lanes(shapes, first) + other_shape
        write_lanes(log_gamma(both) - both * log(1.0 + read_lanes(values, first) * (1.0 / scale)), first, out)
