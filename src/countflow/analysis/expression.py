"""CPM, RPKM and TPM of a count matrix, computed a chunk of genes at a time."""

from collections.abc import Callable

import numpy as np

from countflow.arrays import Floats
from countflow.counts import Counts
from countflow.errors import InputError
from countflow.stats.expression import cpm, per_kilobase
from countflow.stats.margins import column_totals
from countflow.stats.types import Rows
from countflow.threads import gene_chunks, in_parallel


def _lengths(counts: Counts) -> Floats | None:
    if counts.effective_lengths is not None:
        return counts.effective_lengths
    if "length" in counts.genes and counts.genes["length"].notna().any():
        return counts.genes["length"].to_numpy(np.float64, na_value=np.nan)[:, None]
    return None


def units_of(counts: Counts) -> tuple[str, ...]:
    return ("cpm",) if _lengths(counts) is None else ("cpm", "rpkm", "tpm")


def _or_unknown(totals: Floats) -> Floats:
    """An empty library has no expression values. It is an error only in an analysis that uses it."""
    return np.where(totals > 0, totals, np.nan)


def expression(counts: Counts, unit: str, library_sizes: Floats | None = None) -> Callable[[Rows], Floats]:
    """A function from rows to their values in `unit`. A gene of unknown length has NaN for RPKM and TPM."""
    values, lengths = counts.values, _lengths(counts)
    totals = _or_unknown(column_totals(values) if library_sizes is None else library_sizes)
    if unit == "cpm":
        return lambda rows: cpm(values[rows], totals)
    if lengths is None:
        raise InputError(
            f"{unit.upper()} needs gene lengths, and none are known. "
            "Add a `length` column to the counts, or name a table or GTF file with lengths under `genes`."
        )

    def rates(rows: Rows) -> Floats:
        return per_kilobase(values[rows], lengths[rows])

    if unit == "tpm":
        sums = in_parallel(lambda rows: np.nansum(rates(rows), axis=0), gene_chunks(values.shape))
        totals = _or_unknown(np.sum(sums, axis=0))
    return lambda rows: cpm(rates(rows), totals)
