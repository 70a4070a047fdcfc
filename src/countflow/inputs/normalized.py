"""The evidence that a matrix, or some of its columns, holds normalised values or logarithms.

Each rule must spare real counts: estimated ones, shallow and sparse libraries, and a few chosen genes.
"""

from dataclasses import dataclass

import numpy as np

from countflow.arrays import CountArray, Floats, Integers, Mask

MILLION = 1e6
LARGEST_LOGARITHM = 32  # log2 of four billion
LARGEST_FPKM_TOTAL = 5e6  # a library's FPKM sum to 1e9 / its mean transcript length, which exceeds 200
HARDLY_WHOLE = 0.85  # the share of fractions: nine in ten, even if one decimal is printed
SAMPLES_EXAMINED, GENES_EXAMINED = 20, 2000
FEWEST_GENES = 100  # from which a share or a median is trusted
FEWEST_MULTIPLES = 20  # so many are not whole by chance
LEAST_NOISE = 0.35  # of a median variance / mean; three Poisson samples give 0.69, and more give more


@dataclass(frozen=True)
class _Shares:
    """Each column's positive values among the genes examined, and the shares of them of these kinds."""

    positive: Integers
    fractional: Floats
    below_half: Floats


def evidence_against_matrix(values: CountArray, totals: Floats) -> str | None:
    """A clause for a message. `totals` are the columns' sums."""
    filled = totals > 0
    if values.dtype == np.int32:
        return _rounded_matrix(values, totals[filled])
    totals, shares = totals[filled], _shares(values)
    if np.allclose(totals, MILLION, rtol=1e-3):
        return "every column sums to 1,000,000, as TPM and CPM do"
    fractional, below_half = shares.fractional[filled].mean(), shares.below_half[filled].mean()
    if fractional >= 0.5 and values.max() < LARGEST_LOGARITHM:
        return f"most values are not whole and the largest is {values.max():.3g}, as with logarithms"
    if fractional < 0.9:
        return None
    sums = _span(totals)
    if np.allclose(totals, MILLION, rtol=0.4) and np.isclose(np.median(totals), MILLION, rtol=0.1):
        return f"hardly a value is whole and every column sums to about 1,000,000 ({sums}), as TPM and CPM do"
    if _is_like_fpkm(below_half, totals.max()):
        return (
            f"hardly a value is whole, {below_half:.0%} of those above 0 are below 0.5, and the "
            f"columns sum to {sums}, as with FPKM or RPKM"
        )
    units = [_unit(values[:, at]) for at in np.flatnonzero(filled)[:SAMPLES_EXAMINED]]
    if all(units) and len(set(units)) > 1:
        return (
            f"each column holds multiples of its own smallest value ({units[0]:.3g}, {units[1]:.3g} ...), "
            "as counts do once they are normalised"
        )
    return None


def evidence_against_columns(values: CountArray, totals: Floats) -> dict[int, str]:
    """A clause for each column that is not of the other columns' kind."""
    found = _rounded_columns(values, totals)
    if values.dtype != np.int32:
        found |= _fractional_columns(values, totals)
    return found | _logged_columns(values, totals)


def _rounded_matrix(values: CountArray, totals: Floats) -> str | None:
    if len(totals) > 3 and _is_rounded_million(totals, len(values)).all() and (totals != MILLION).any():
        return f"every column sums to about 1,000,000 ({_span(totals)}), as rounded TPM and CPM do"
    some = _some_genes(values)[:, :SAMPLES_EXAMINED]
    is_low = some.max() < LARGEST_LOGARITHM and values.max() < LARGEST_LOGARITHM
    if (noise := _noise(some, centred=is_low)) >= LEAST_NOISE:
        return None
    evidence = f"small values vary between samples only {noise:.0%} as much as counting alone makes them"
    if is_low:
        return f"the largest is {values.max()} and {evidence}, as with rounded logarithms"
    return f"{evidence}, as with rounded TPM, CPM or FPKM"


def _noise(values: CountArray, *, centred: bool) -> float:
    """The median variance / mean of the genes with small values; 1 where that cannot be judged.

    Depth shifts a column of logarithms, and `centred` takes that shift out.
    """
    distinct = np.array(list({column.tobytes(): column for column in values.T if column.any()}.values()))
    if len(distinct) < 3:  # a sample that was copied has no noise either
        return 1
    means = distinct.mean(axis=0)
    small = distinct[:, (means >= 2) & (means <= 20)]
    if np.count_nonzero(np.ptp(small, axis=0)) < FEWEST_GENES:
        return 1
    shifts = small.mean(axis=1, keepdims=True) if centred else 0
    return float(np.median((small - shifts).var(axis=0, ddof=1) / small.mean(axis=0)))


def _logged_columns(values: CountArray, totals: Floats) -> dict[int, str]:
    """A shallow library is low too, but mostly of ones, and its top gene keeps its share of the reads."""
    if (_some_genes(values).max(axis=0) >= LARGEST_LOGARITHM).all():
        return {}  # as nearly always, which spares a pass over all cells
    largest = values.max(axis=0)
    low = largest < LARGEST_LOGARITHM
    if low.all() or not low.any():
        return {}
    least_top_share = (largest[~low] / totals[~low]).min()
    return {
        at: f"its values average {totals[at] / genes:.2g} over {genes:,} genes but end at {largest[at]:.3g}, "
        "as logarithms do"
        for at in np.flatnonzero(low & (5 * largest < least_top_share * totals)).tolist()
        if FEWEST_GENES <= (genes := np.count_nonzero(values[:, at])) < totals[at] / 2.5
    }


def _fractional_columns(values: CountArray, totals: Floats) -> dict[int, str]:
    shares = _shares(values)
    suspect = (shares.fractional >= HARDLY_WHOLE) & (shares.positive >= FEWEST_GENES)
    others = ~suspect & (totals > 0)
    stand_out = others.any() and np.median(shares.fractional[others]) < 0.5
    others_are_whole = stand_out and not shares.fractional[others].any()
    million = suspect & np.isclose(totals, MILLION, rtol=1e-3 if stand_out else 1e-4)
    found = {}
    for at in np.flatnonzero(suspect if stand_out else _set_apart(million, totals)).tolist():
        start = f"hardly a value is whole and it sums to {totals[at]:,.0f}"
        if million[at]:
            found[at] = f"{start}, as TPM and CPM do"
        elif _is_like_fpkm(shares.below_half[at], totals[at]):
            found[at] = f"{start}, with {shares.below_half[at]:.0%} of the values below 0.5, as FPKM do"
        elif unit := _unit(values[:, at]):
            found[at] = f"it holds multiples of {unit:.3g}, as counts do once they are normalised"
        elif others_are_whole and 2 * totals[at] < totals[others].min():
            found[at] = f"{start}, beside whole numbers that sum to {_span(totals[others])}"
    return found


def _rounded_columns(values: CountArray, totals: Floats) -> dict[int, str]:
    """A library may have a million reads by chance or by downsampling, so the sum alone is no evidence."""
    million = _set_apart(_is_rounded_million(totals, len(values)), totals)
    if not million.any():
        return {}
    others = np.flatnonzero(~million & (totals > 0))[:SAMPLES_EXAMINED]
    usual = values[:, others].sum(axis=1, dtype=float) / (totals[others].sum() or 1) * MILLION
    rare, common = (usual >= 1) & (usual <= 3), usual >= 50
    if min(rare.sum(), common.sum()) < FEWEST_GENES or len(others) < 2:
        return {}

    def scatter(at: int) -> float:
        ratios = np.log((values[common, at] + 0.5) / usual[common])
        return float(np.subtract(*np.quantile(ratios, [0.75, 0.25])))

    poisson_zeros, usual_scatter = np.exp(-usual[rare]).sum(), max(map(scatter, others))
    found = {}
    for at in np.flatnonzero(million).tolist():
        start = f"it sums to {totals[at]:,.0f}"
        if np.count_nonzero(values[rare, at] == 0) < 0.9 * poisson_zeros - 4 * np.sqrt(poisson_zeros):
            found[at] = f"{start} and has too few zeros for so few reads, as rounded CPM do"
        elif scatter(at) > max(2 * usual_scatter, np.log(2)):
            found[at] = f"{start} and its genes are in other proportions, as with rounded TPM"
    return found


def _is_rounded_million(totals: Floats, genes: int) -> Mask:
    """Rounding loses the smallest values and adds a little noise."""
    return (totals > 0.99 * MILLION) & (totals <= MILLION + np.sqrt(genes))


def _set_apart(million: Mask, totals: Floats) -> Mask:
    """These columns, if there are others and none of those comes within twofold of a million."""
    others = totals[~million & (totals > 0)]
    return million & (len(others) > 0 and bool((np.abs(np.log2(others / MILLION)) > 1).all()))


def _is_like_fpkm(below_half: float, total: float) -> bool:
    """Counts that were scaled by length fall below 1 too, but seldom by much."""
    return below_half > 0.05 and total < LARGEST_FPKM_TOTAL


def _unit(column: CountArray) -> float:
    """What one read has become, if the column's small values are multiples of its smallest; otherwise 0."""
    positive = column[column > 0]
    unit = float(positive.min())
    multiples = positive[(positive > 1.1 * unit) & (positive < 10 * unit)] / unit
    whole = np.abs(multiples - np.rint(multiples)) < 0.1  # room for values printed with two decimals
    return unit if len(multiples) >= FEWEST_MULTIPLES and whole.mean() > 0.95 else 0


def _shares(values: CountArray) -> _Shares:
    some = _some_genes(values)
    kinds = some > 0, some != np.rint(some), (some > 0) & (some < 0.5)
    positive, fractional, below_half = np.count_nonzero(kinds, axis=1)
    return _Shares(positive, fractional / np.maximum(positive, 1), below_half / np.maximum(positive, 1))


def _some_genes(values: CountArray) -> CountArray:
    return values[:: len(values) // GENES_EXAMINED + 1]


def _span(totals: Floats) -> str:
    return f"between {totals.min():,.0f} and {totals.max():,.0f}"
