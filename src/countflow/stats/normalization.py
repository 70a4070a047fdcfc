"""Scale factors that make samples comparable.

- `median_of_ratios`: Anders and Huber 2010, doi:10.1186/gb-2010-11-10-r106; `positive_counts` is DESeq2's
  variant for data in which every gene has a zero.
- `tmm`: Robinson and Oshlack 2010, doi:10.1186/gb-2010-11-3-r25.
- `quantiles`: Bullard et al. 2010, doi:10.1186/1471-2105-11-94.
- `length_factors`: Soneson, Love and Robinson 2015, doi:10.12688/f1000research.7563.2.

Counts are genes x samples. Where `lengths` (from `length_factors`) are given, they divide the counts first.
A sample whose factor cannot be estimated gets NaN or 0, for the caller to explain.

Departures from R: where samples tie as TMM's reference, edgeR takes the first, and this takes the one with
the largest sum of root counts, so that their order does not matter. A sample that shares no expressed gene
with the reference gets NaN, where edgeR silently gives it 1.
"""

from collections.abc import Callable

import numpy as np

from countflow.arrays import CountArray, Floats, Mask
from countflow.kernels.jit import doubles
from countflow.kernels.trimmed_mean import ratios_and_shares, trimmed_mean
from countflow.stats.margins import of_genes
from countflow.stats.selection import around_quantile, quantile
from countflow.threads import in_parallel, map_genes

SAMPLES_PER_BLOCK = 16  # one cache line of 32-bit counts
LOG_RATIO_TRIM = 0.3  # TMM's defaults, each from both ends
ABUNDANCE_TRIM = 0.05
UPPER_QUARTILE = 0.75


def centred(factors: Floats) -> Floats:
    """Scaled to a geometric mean of 1."""
    return factors / np.exp(np.log(factors).mean())


def length_factors(effective_lengths: Floats) -> Floats:
    """Each gene's length in each sample, over its geometric mean across samples."""
    log_means = map_genes(lambda rows: np.log(effective_lengths[rows]).mean(axis=1), effective_lengths.shape)
    return effective_lengths / np.exp(log_means)[:, None]


def _map_samples(
    work: Callable[[CountArray, int], float], counts: CountArray, lengths: Floats | None, genes: Mask
) -> Floats:
    """`work(column, sample)` for each sample, on a contiguous copy of the chosen genes' counts."""
    rows = np.flatnonzero(genes)

    def work_on_block(start: int) -> list[float]:
        samples = slice(start, start + SAMPLES_PER_BLOCK)
        block = counts[rows, samples]
        if lengths is not None:
            block = block / lengths[rows, samples]
        return [work(column.copy(), start + offset) for offset, column in enumerate(block.T)]

    return np.concatenate(in_parallel(work_on_block, range(0, counts.shape[1], SAMPLES_PER_BLOCK)))


def _median_on_log_scale(ratios: Floats) -> float:
    if not len(ratios):
        return np.nan
    below, above, _ = around_quantile(ratios, 0.5)
    return float(np.sqrt(below * above))


def _geometric_means(counts: CountArray, genes: Mask) -> Floats:
    """Of the chosen genes, with zeros counting as 1."""

    def of_chunk(rows: slice) -> Floats:
        chosen = counts[rows][genes[rows]]
        return np.log(chosen + (chosen == 0)).mean(axis=1)

    return np.exp(map_genes(of_chunk, counts.shape))


def without_zeros(counts: CountArray) -> Mask:
    return of_genes(np.minimum, counts) > 0


def _with_reads(counts: CountArray) -> Mask:
    return of_genes(np.maximum, counts) > 0


def median_of_ratios(counts: CountArray, lengths: Floats | None = None) -> Floats:
    """Size factors: each sample's median ratio to the genes' geometric means, over genes without a zero."""
    genes = without_zeros(counts)
    means = _geometric_means(counts, genes)
    factors = _map_samples(lambda column, _: _median_on_log_scale(column / means), counts, lengths, genes)
    return factors if lengths is None else centred(factors)


def positive_counts(counts: CountArray, lengths: Floats | None = None) -> Floats:
    """Size factors: the median of ratios over each sample's positive counts."""
    genes = _with_reads(counts)
    means = _geometric_means(counts, genes)
    return _map_samples(
        lambda column, _: _median_on_log_scale((column / means).compress(column > 0)), counts, lengths, genes
    )


def totals(counts: CountArray, lengths: Floats | None = None) -> Floats:
    return _map_samples(lambda column, _: column.sum(dtype=float), counts, lengths, _with_reads(counts))


def quantiles(counts: CountArray, probability: float, lengths: Floats | None = None) -> Floats:
    """Each sample's quantile, over the genes that have a read in any sample."""
    return _map_samples(lambda column, _: quantile(column, probability), counts, lengths, _with_reads(counts))


def tmm_reference(counts: CountArray, library_sizes: Floats, lengths: Floats | None = None) -> int:
    """The sample whose upper quartile is nearest their mean; in sparse data, the best covered sample."""
    quartiles = quantiles(counts, UPPER_QUARTILE, lengths) / library_sizes
    distance = np.abs(quartiles - quartiles.mean()) * (np.median(quartiles) > 0)
    candidates = np.flatnonzero(distance == distance.min())
    return int(max(candidates, key=lambda sample: np.sqrt(counts[:, sample]).sum()))


def _cut(values: Floats, trim: float, absent: int) -> tuple[int, float, int, float]:
    """The first rank that a trim keeps, its value, the last, and its. The lowest `absent` have no rank."""
    dropped = int((len(values) - absent) * trim)
    first, last = absent + dropped, len(values) - 1 - dropped
    ordered = np.partition(values, first)
    lowest = ordered[first]
    ordered[first:].partition(last - first)
    return first, lowest, last, ordered[last]


def tmm(
    counts: CountArray,
    library_sizes: Floats,
    lengths: Floats | None = None,
    *,
    reference: int | None = None,
    log_ratio_trim: float = LOG_RATIO_TRIM,
    abundance_trim: float = ABUNDANCE_TRIM,
) -> Floats:
    """Norm factors relative to the reference: precision-weighted, doubly trimmed means of log ratios."""
    if reference is None:
        reference = tmm_reference(counts, library_sizes, lengths)
    baseline = counts[:, reference] if lengths is None else counts[:, reference] / lengths[:, reference]
    genes = baseline > 0
    reference_shares = baseline[genes] / library_sizes[reference]
    reference_logs = np.log2(reference_shares)
    reference_variances = 1 / baseline[genes] - 1 / library_sizes[reference]

    def factor(column: CountArray, sample: int) -> float:
        column, library, logs = doubles(column), float(library_sizes[sample]), np.empty((2, len(column)))
        absent = ratios_and_shares(column, library, reference_shares, logs)
        if absent == len(column):
            return np.nan
        log_ratios, abundances = np.log2(logs, out=logs)
        abundances += reference_logs
        cuts = _cut(log_ratios, log_ratio_trim, absent), _cut(abundances, abundance_trim, absent)
        mean = trimmed_mean(logs, *cuts, column, reference_variances, library)
        # With very few genes the trims, or one gene, take them all.
        return float(2 ** (np.median(log_ratios[column > 0]) if np.isnan(mean) else mean))

    return _map_samples(factor, counts, lengths, genes)
