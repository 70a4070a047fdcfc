"""What the statistical methods take and give. Importing this module loads no kernel."""

from dataclasses import dataclass

import numpy as np

from countflow.arrays import CountArray, Floats, Integers, Mask

Rows = slice | Integers | Mask

SMALLEST_DISPERSION = 1e-8  # DESeq's and DESeq2's floor, for genes that vary no more than Poisson counts


@dataclass(frozen=True)
class Exposure:
    """What multiplies each fitted mean: its log is the GLM's offset."""

    samples: Floats  # (samples,)
    genes: Floats | None = None  # genes x samples; a further factor, from transcript lengths

    def of(self, rows: Rows) -> Floats:
        """(1, samples) where all genes share it, otherwise (rows, samples)."""
        return self.samples[None, :] if self.genes is None else self.genes[rows] * self.samples

    def take(self, rows: Rows) -> "Exposure":
        return self if self.genes is None else Exposure(self.samples, self.genes[rows])


@dataclass(frozen=True)
class Normalization:
    """One normalisation in both customary forms, whichever method made it."""

    method: str
    library_sizes: Floats  # (samples,)
    norm_factors: Floats  # edgeR's number: multiplies the library size
    size_factors: Floats  # DESeq2's number: divides the counts
    length_factors: Floats | None = None  # genes x samples, geometric mean 1 in each row
    notes: tuple[str, ...] = ()

    @property
    def by_size_factor(self) -> Exposure:
        return Exposure(self.size_factors, self.length_factors)

    @property
    def by_library(self) -> Exposure:
        return Exposure(self.library_sizes * self.norm_factors, self.length_factors)

    def normalized(self, counts: CountArray, rows: Rows = slice(None)) -> Floats:
        return np.divide(counts[rows], self.by_size_factor.of(rows))


@dataclass(frozen=True)
class Dispersions:
    """Negative-binomial dispersions, each (genes,): variance = mean + dispersion * mean^2.

    A method that models the variance in another way gives the dispersions that imply its variances.
    """

    gene_wise: Floats
    trend: Floats
    final: Floats


@dataclass(frozen=True)
class Replacements:
    """The genes that were fitted on other counts than the user's, because one was an outlier."""

    genes: Integers
    counts: CountArray  # these genes x samples

    def applied_to(self, counts: CountArray) -> CountArray:
        if len(self.genes):
            counts = counts.copy()
            counts[self.genes] = self.counts
        return counts


@dataclass(frozen=True)
class GeneTests:
    """One contrast, each array (genes,). NaN where the method or the contrast has no such value."""

    log2_fold_change: Floats
    standard_error: Floats  # of the log2 fold change
    statistic: Floats  # signed if the contrast has one row
    log_pvalue: Floats  # natural log, so that it stays finite where the p-value underflows
    converged: Mask | None = None
    outlier_sample: Integers | None = None  # the sample that cost a gene its p-value, or -1
    replacements: Replacements | None = None
    notes: tuple[str, ...] = ()
