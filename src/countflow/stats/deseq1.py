"""The first DESeq (Anders and Huber 2010, doi:10.1186/gb-2010-11-10-r106), as its last releases ran it.

Each gene's dispersion is estimated by moments from its normalised counts, a trend in the mean is fitted to
those, and the test takes the larger of the two. It compares the groups' total counts, given their sum.

Departures from DESeq: the bias of the moment estimates is removed by a formula, not by a stored simulation;
where the parametric trend fails a local one is used, whereas DESeq stops; and the local trend is a weighted
mean of the genes' dispersions, whereas DESeq smooths their variances.
"""

from dataclasses import dataclass

import numpy as np

from countflow.arrays import CountArray, Floats, Integers
from countflow.stats.conditional_test import TwoGroups, log_doubled_tail
from countflow.stats.dispersion_trend import parametric_coefficients
from countflow.stats.likelihood_grid import local_average
from countflow.stats.types import SMALLEST_DISPERSION, Dispersions, Exposure
from countflow.threads import map_genes

# DESeq's settings.
SMALLEST_CORRECTED, LARGEST_CORRECTED = 0.02, 10.0
MOST_SAMPLES_CORRECTED = 15

LOCAL_SPAN = 0.3


@dataclass(frozen=True)
class Deseq1Dispersions:
    dispersions: Dispersions
    trend: str  # the kind that was fitted


def _moments(counts: CountArray, groups: Integers, exposure: Exposure, df: int) -> tuple[Floats, Floats]:
    """Each gene's mean normalised count, and its dispersion, which may be negative."""
    members = np.eye(groups.max() + 1)[groups]

    def work(rows: slice) -> tuple[Floats, Floats]:
        factors = exposure.of(rows)
        normalized = counts[rows] / factors
        residuals = normalized - (normalized @ members / members.sum(axis=0))[:, groups]
        mean, variance = normalized.mean(axis=1), np.square(residuals).sum(axis=1) / df
        return mean, (variance - mean * np.mean(1 / factors, axis=1)) / mean**2

    return map_genes(work, counts.shape)


def _unbiased(dispersions: Floats, samples: int) -> Floats:
    """Dividing by a squared sample mean makes large dispersions look smaller.

    For large counts, a true dispersion d is on average estimated as d / (1 + d / samples). This is the
    inverse, continued as a straight line where it would run off to infinity.
    """
    if samples > MOST_SAMPLES_CORRECTED:
        return dispersions
    curved = np.minimum(dispersions, LARGEST_CORRECTED / (1 + LARGEST_CORRECTED / samples))
    stretch = 1 / (1 - curved / samples)
    corrected = curved * stretch + (dispersions - curved) * stretch**2
    return np.where(dispersions < SMALLEST_CORRECTED, dispersions, corrected)


def _trend(means: Floats, dispersions: Floats, kind: str) -> tuple[Floats, str]:
    if kind == "parametric" and (coefficients := parametric_coefficients(means, dispersions)):
        return coefficients[0] + coefficients[1] / means, kind
    if kind == "mean":
        return np.full(len(means), dispersions.mean()), kind
    return local_average(dispersions[:, None], np.log(means), LOCAL_SPAN)[:, 0], "local"


def moment_dispersions(
    counts: CountArray, groups: Integers, exposure: Exposure, *, residual_df: int, trend: str
) -> Deseq1Dispersions:
    """Pooled over `groups`, which numbers each sample's from zero. Every gene must have a read."""
    means, own = _moments(counts, groups, exposure, residual_df)
    fitted, kind = _trend(means, _unbiased(own, len(groups)), trend)
    own, fitted = np.maximum(own, SMALLEST_DISPERSION), np.maximum(fitted, SMALLEST_DISPERSION)
    return Deseq1Dispersions(Dispersions(own, fitted, np.maximum(own, fitted)), kind)


def mean_ratios(groups: TwoGroups) -> Floats:
    """The log2 ratio of the groups' mean normalised counts: not finite if a group has no read."""
    totals = map_genes(
        lambda rows: groups.totals(groups.counts[rows] / groups.exposure.of(rows)), groups.counts.shape
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log2(totals[:, 0] / totals[:, 1] * (~groups.in_first).sum() / groups.in_first.sum())


def conditioned_log_pvalues(groups: TwoGroups, rows: slice) -> Floats:
    """For one chunk of genes. A group's total is taken as negative binomial, with its true variance."""
    counts, factors = groups.counts[rows].astype(float), groups.exposure.of(rows)
    mean, exposed = np.mean(counts / factors, axis=1, keepdims=True), groups.totals(factors)
    dispersions = groups.dispersions[rows, None] * groups.totals(factors**2) / exposed**2
    return log_doubled_tail(groups.totals(counts), mean * exposed, dispersions)
