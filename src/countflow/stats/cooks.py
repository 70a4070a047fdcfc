"""Outlying counts by Cook's distance, as DESeq2 finds and replaces them (Love et al. 2014).

The distances use a trimmed moment estimate of the dispersion, so that an outlier cannot hide by inflating it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from countflow.arrays import CountArray, Floats, Integers, Mask
from countflow.stats.glm import Glm
from countflow.stats.selection import distinct_rows
from countflow.threads import map_genes

# All as in DESeq2.
CUTOFF_QUANTILE = 0.99  # of F(coefficients, residual df)
REPLICATES_TO_JUDGE = 3
REPLICATES_TO_REPLACE = 7
MIN_ROBUST_DISPERSION = 0.04
REPLACEMENT_TRIM = 0.2
# By the largest cell that it serves: the share trimmed from each end, and what makes the variance unbiased.
TRIMS = ((3, 1 / 3, 2.04), (23, 1 / 4, 1.86), (np.inf, 1 / 8, 1.51))
HIGHER_COUNTS_TO_ACQUIT = 3  # between two groups, a count is no outlier if this many others exceed it


@dataclass(frozen=True)
class Outliers:
    sample: Integers  # (genes,) the sample that costs a gene its p-value, or -1
    refitted: Integers  # the genes to fit again
    counts: CountArray  # their counts, with outliers replaced


def _trimmed_mean(values: Floats, trim: float) -> Floats:
    size = values.shape[-1]
    cut = int(trim * size)
    return np.sort(values)[..., cut : size - cut].mean(axis=-1, keepdims=True)


def _robust_dispersion(normalized: Floats, cells_by_size: list[Integers]) -> Floats:
    """From the largest trimmed variance of any cell. Each item of the list is cells x replicates."""
    variance = np.zeros(len(normalized))
    for cells in cells_by_size:
        trim, scale = next((trim, scale) for most, trim, scale in TRIMS if cells.shape[1] <= most)
        values = normalized.take(cells, axis=1)
        squares = (values - _trimmed_mean(values, trim)) ** 2
        variance = np.maximum(variance, scale * _trimmed_mean(squares, trim).max(axis=(1, 2)))
    mean = normalized.mean(axis=1)
    return np.maximum((variance - mean) / mean**2, MIN_ROBUST_DISPERSION)


def find_outliers(glm: Glm, coefficients: Floats, dispersions: Floats) -> Outliers:
    samples, size = glm.design.shape
    cell = distinct_rows(glm.design)[1]
    sizes = np.bincount(cell)
    judged, replaceable = sizes[cell] >= REPLICATES_TO_JUDGE, sizes[cell] >= REPLICATES_TO_REPLACE
    if not judged.any():
        return Outliers(np.full(len(glm.counts), -1), np.empty(0, int), glm.counts[:0])
    by_cell = np.argsort(cell, kind="stable")
    cells_by_size = [
        by_cell[sizes[cell[by_cell]] == n].reshape(-1, n) for n in np.unique(sizes[cell[judged]])
    ]
    cutoff = special.fdtri(size, samples - size, CUTOFF_QUANTILE)
    two_groups = len(sizes) == size == 2

    def work(rows: slice) -> tuple[Integers, Mask, CountArray]:
        counts, exposure = glm.counts[rows], glm.exposure.of(rows)
        means, leverages = glm.means_and_leverages(coefficients, dispersions, rows)
        # A sample fitted exactly has no distance.
        influence = leverages / np.maximum(1 - leverages, 1e-8) ** 2 * (leverages < 1 - 1e-8)
        scaled = (counts - means) ** 2 * influence / (size * means)
        # Most genes pass even at the least dispersion, and need no sorting.
        suspect = np.flatnonzero((scaled > cutoff * (1 + MIN_ROBUST_DISPERSION * means)).any(axis=1))
        exposure, counts = np.broadcast_to(exposure, counts.shape)[suspect], counts[suspect]
        normalized = counts / exposure
        robust = _robust_dispersion(normalized, cells_by_size)
        distances = scaled[suspect] / (1 + robust[:, None] * means[suspect])
        outlying = distances > cutoff

        refit = outlying.any(axis=1) & replaceable.any()
        typical = np.floor(_trimmed_mean(normalized[refit], REPLACEMENT_TRIM) * exposure[refit])
        replaced = np.where(outlying[refit] & replaceable, typical, counts[refit])
        standing = np.where(judged & ~replaceable, distances, 0)
        guilty = standing.max(axis=1) > cutoff
        if two_groups:
            worst = np.take_along_axis(counts, distances.argmax(axis=1)[:, None], axis=1)
            guilty &= (counts > worst).sum(axis=1) < HIGHER_COUNTS_TO_ACQUIT
        sample, refitted = np.full(len(means), -1), np.zeros(len(means), bool)
        sample[suspect[guilty]], refitted[suspect[refit]] = standing[guilty].argmax(axis=1), True
        return sample, refitted, replaced

    sample, refitted, counts = map_genes(work, glm.counts.shape)
    return Outliers(sample, np.flatnonzero(refitted), counts)
