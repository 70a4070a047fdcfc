"""The loops of TMM over the genes. As numpy calls they are too short for threads to share the GIL."""

import numpy as np

from countflow.arrays import Floats
from countflow.kernels.jit import kernel, leaf

ABSENT_SHARE = 1e-200  # stands for a zero: it sorts below any count, which is faster than leaving it out


@kernel
def ratios_and_shares(counts: Floats, library: float, reference_shares: Floats, out: Floats) -> int:
    """Fills the two rows of `out`, and returns the number of zeros.

    Rounding decides which low counts tie, so these are formed exactly as the paper writes them.
    """
    absent = 0
    for gene in range(len(counts)):
        share = max(counts[gene] / library, ABSENT_SHARE)
        out[0, gene], out[1, gene] = share / reference_shares[gene], share
        absent += counts[gene] == 0
    return absent


@leaf
def _closed_range(
    values: Floats, first: int, lowest: float, last: int, highest: float
) -> tuple[float, float]:
    """Of the values whose rank is from `first` to `last`. Tied values share their mean rank."""
    above, below = 0, 0  # twice the number of values on that side, of which ties count half
    for index in range(len(values)):
        value = values[index]
        above += int(value > lowest) + int(value >= lowest)
        below += int(value < highest) + int(value <= highest)
    return (
        lowest if above < 2 * (len(values) - first) else np.nextafter(lowest, np.inf),
        highest if below < 2 * (last + 1) else np.nextafter(highest, -np.inf),
    )


@kernel
def trimmed_mean(
    logs: Floats,
    ratio_cut: tuple[int, float, int, float],
    abundance_cut: tuple[int, float, int, float],
    counts: Floats,
    other_variances: Floats,
    library: float,
) -> float:
    """Of the log ratios, by their precision. NaN if the cuts leave no gene, or one without a variance.

    `logs` has the log ratios, then the abundances. A cut has the first and last rank kept, and their values.
    """
    ratios, abundances = logs[0], logs[1]
    least_ratio, most_ratio = _closed_range(ratios, *ratio_cut)
    least_abundance, most_abundance = _closed_range(abundances, *abundance_cut)
    weights = np.empty(len(counts))
    for gene in range(len(counts)):  # apart from the sums, whose order keeps a loop from vectorising
        ratio, abundance = ratios[gene], abundances[gene]
        kept = (least_ratio <= ratio) & (ratio <= most_ratio)
        kept &= (least_abundance <= abundance) & (abundance <= most_abundance)
        precision = 1 / max(1 / counts[gene] - 1 / library + other_variances[gene], 0.0)
        weights[gene] = precision if kept else 0.0
    weighted, total = 0.0, 0.0
    for gene in range(len(counts)):
        weighted += weights[gene] * ratios[gene]
        total += weights[gene]
    return weighted / total
