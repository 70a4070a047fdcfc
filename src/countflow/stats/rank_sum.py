"""Wilcoxon's rank-sum test on normalised counts, as Li et al. advise for large cohorts
(2022, doi:10.1186/s13059-022-02648-4). It uses the normal approximation, corrected for ties."""

import numpy as np
from scipy.special import ndtr

from countflow.arrays import CountArray, Floats, Mask
from countflow.stats.types import Exposure
from countflow.threads import map_genes


def rank_sum_pvalues(counts: CountArray, exposure: Exposure, first: Mask, second: Mask) -> Floats:
    """(genes,) two-sided. scipy's `mannwhitneyu` gives the same, but takes longer than three GLM fits."""
    compared = np.flatnonzero(first | second)
    size, pairs = len(compared), int(first.sum()) * int(second.sum())

    def work(rows: slice) -> Floats:
        values = (counts[rows] / exposure.of(rows)).take(compared, axis=1)
        order = values.argsort(axis=1)
        ranks = _centred_ranks(np.take_along_axis(values, order, axis=1))
        total = np.einsum("gs,gs->g", ranks, first[compared][order])
        variance = np.einsum("gs,gs->g", ranks, ranks) * pairs / (size * (size - 1))
        beyond = np.maximum(np.abs(total) - 0.5, 0)  # the correction for continuity
        return 2 * ndtr(-beyond / np.sqrt(np.where(variance > 0, variance, 1)))

    return map_genes(work, counts.shape)


def _centred_ranks(ascending: Floats) -> Floats:
    """Of each sorted row, about their mean. Ties share the mean of their ranks."""
    size, is_new = ascending.shape[1], np.ones(ascending.shape, bool)
    is_new[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    starts = np.flatnonzero(is_new)
    tied = np.diff(starts, append=is_new.size)
    return np.repeat(starts % size + (tied - size) / 2, tied).reshape(ascending.shape)
