"""Which genes have enough reads to be worth a test.

`filter_by_expression` is edgeR's filterByExpr (Chen, Lun and Smyth 2016, doi:10.12688/f1000research.8987.2):
a gene needs about ten reads in as many samples as the design's smallest group has.
"""

import numpy as np

from countflow.arrays import CountArray, Floats, Mask
from countflow.stats.margins import of_genes
from countflow.threads import map_genes

# filterByExpr's defaults.
MIN_COUNT = 10  # in a library of median size
MIN_TOTAL = 15
LARGE_GROUP = 10  # beyond this size, only a share of the further samples must express the gene
SHARE_OF_LARGE_GROUP = 0.7

ROUNDING = 1e-11  # keeps a value that is exactly at a bound from falling on either side by chance


def filter_by_total(counts: CountArray, least: float) -> Mask:
    return of_genes(np.add, counts) >= least - ROUNDING


def filter_by_cpm(counts: CountArray, library_sizes: Floats, least_cpm: float, least_samples: float) -> Mask:
    """Genes that reach `least_cpm` counts per million in at least `least_samples` samples."""
    least_counts = least_cpm / 1e6 * library_sizes * (1 - ROUNDING)
    if counts.dtype.kind == "i" and least_counts.max() < np.iinfo(counts.dtype).max:
        least_counts = np.ceil(least_counts).astype(counts.dtype)  # spares converting every count

    def passing(rows: slice) -> Mask:
        return (counts[rows] >= least_counts).sum(axis=1, dtype=np.int32) >= least_samples - ROUNDING

    return map_genes(passing, counts.shape)


def smallest_group(design: Floats) -> float:
    """One over the largest leverage, which in a design of groups is the size of the smallest."""
    basis = np.linalg.qr(design).Q
    return float(1 / np.square(basis).sum(axis=1).max())


def filter_by_expression(counts: CountArray, design: Floats, library_sizes: Floats) -> Mask:
    """counts: genes x samples; design: samples x coefficients, of full rank."""
    samples = smallest_group(design)
    if samples > LARGE_GROUP:
        samples = LARGE_GROUP + (samples - LARGE_GROUP) * SHARE_OF_LARGE_GROUP
    least_cpm = MIN_COUNT / float(np.median(library_sizes)) * 1e6
    return filter_by_cpm(counts, library_sizes, least_cpm, samples) & filter_by_total(counts, MIN_TOTAL)
