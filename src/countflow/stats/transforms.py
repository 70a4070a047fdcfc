"""Counts on a log2-like scale whose variance does not follow the mean: for plots and export, never tests.

The VST is that of Anders and Huber 2010 (doi:10.1186/gb-2010-11-10-r106), and the regularised log that of
Love et al. 2014 (doi:10.1186/s13059-014-0550-8).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from countflow.arrays import Floats, Integers
from countflow.stats.deseq2_dispersions import dispersion_trend, gene_wise_dispersions
from countflow.stats.dispersion_trend import Trend
from countflow.stats.glm import Glm, Prior
from countflow.stats.selection import evenly_spaced
from countflow.stats.shrinkage import LOG_2, matched_normal_variance
from countflow.threads import map_genes

# As in DESeq2.
TREND_GENES = 1000
TREND_MIN_MEAN = 5
INTEGRATION_POINTS = 1000
ANCHOR_QUANTILES = (0.95, 0.999)  # of the means: where a local trend's VST is made to equal log2

MATCHED_CELLS = 4_000_000  # rlog's prior is matched to evenly spaced genes where there are more cells


def _evenly_by_mean(means: Floats, genes: Integers, most: int) -> Integers:
    return genes[np.argsort(means[genes], kind="stable")][evenly_spaced(len(genes), most)]


def _stabilizer(trend: Trend, glm: Glm, means: Floats) -> Callable[[Floats], Floats]:
    """The integral of 1 / standard deviation, scaled to approach log2."""
    if trend.kind != "local":
        a, poisson = trend.asymptote, 1 + trend.extra_poisson
        return lambda q: 2 * np.log2(np.sqrt(q) + np.sqrt(q + poisson / a)) - 2
    largest = map_genes(
        lambda rows: (glm.counts[rows] / glm.exposure.of(rows)).max(axis=1), glm.counts.shape
    ).max()
    positions = np.linspace(0, np.arcsinh(largest), INTEGRATION_POINTS)
    middles = np.sinh((positions[1:] + positions[:-1]) / 2)
    deviation = np.sqrt(trend.at(middles) * middles**2 + np.mean(1 / glm.exposure.samples) * middles)
    integral = np.concatenate([[0], np.cumsum(np.diff(np.sinh(positions)) / deviation)])
    anchors = np.quantile(means, ANCHOR_QUANTILES) * [1, 1 + 1e-6]
    low, high = np.interp(np.arcsinh(anchors), positions, integral)
    curve = np.log2(anchors[0]) + (integral - low) * np.log2(anchors[1] / anchors[0]) / (high - low)
    return lambda q: np.interp(np.arcsinh(q), positions, curve)


def variance_stabilized(glm: Glm) -> Callable[[slice], Floats]:
    """The transformed values of a chunk of genes. The trend is fitted under the GLM's design."""
    means = glm.mean_normalized()
    expressed = np.flatnonzero(means > TREND_MIN_MEAN)
    candidates = expressed if len(expressed) >= TREND_GENES else np.arange(len(means))
    gene_wise = gene_wise_dispersions(glm.take(_evenly_by_mean(means, candidates, TREND_GENES)))
    stabilize = _stabilizer(dispersion_trend(gene_wise, "parametric"), glm, means)
    return lambda rows: stabilize(glm.counts[rows] / glm.exposure.of(rows))


def regularized_log(glm: Glm) -> Callable[[slice], Floats]:
    """As `variance_stabilized`. Each sample gets a coefficient, under a normal prior."""
    gene_wise = gene_wise_dispersions(glm)
    means, samples = gene_wise.base_mean, len(glm.design)
    dispersions = dispersion_trend(gene_wise, "parametric").at(means)
    chosen = _evenly_by_mean(means, np.arange(len(means)), MATCHED_CELLS // samples)
    changes = np.log2((glm.counts[chosen] / glm.exposure.of(chosen) + 0.5) / (means[chosen, None] + 0.5))
    precisions = 1 / (1 / means[chosen] + dispersions[chosen])
    variance = matched_normal_variance(changes.ravel(), np.repeat(precisions, samples))
    each_sample: Any = np.eye(samples, samples + 1, 1, dtype=np.int8)  # a byte a cell: it is samples squared
    design = each_sample | np.eye(1, samples + 1, dtype=np.int8)
    fit_rows = replace(glm, design=design).fitter(
        dispersions, prior=Prior(each_sample, 1 / (variance * LOG_2**2))
    )

    def values(rows: slice) -> Floats:
        coefficients = fit_rows(rows)[0]
        return (coefficients[:, :1] + coefficients[:, 1:]) / LOG_2

    return values
