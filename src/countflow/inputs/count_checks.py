"""Cells and libraries that cannot be counts, and those that deserve a note."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from countflow.arrays import CountArray, Floats
from countflow.errors import InputError, listed
from countflow.inputs.limits import MOST_REPORTED
from countflow.inputs.normalized import evidence_against_columns, evidence_against_matrix
from countflow.stats.margins import column_totals, of_samples
from countflow.threads import gene_chunks
from countflow.wording import joined

LARGEST_COUNT = 2.0**53  # beyond it, doubles skip whole numbers
BILLION = 1e9
SHALLOW_SHARE = 0.02  # of the median library; uneven pooling seldom leaves so little
REMEDY = (
    "Give raw counts, or the counts that Salmon, kallisto or RSEM estimate: the tests need their precision."
)


def check_cells(values: CountArray, genes: pd.Index, samples: Sequence[str], source: str) -> None:
    """Refuse what no count can be."""
    if of_samples(np.minimum, values).min() >= 0 and (
        values.dtype == np.int32 or values.max() <= LARGEST_COUNT
    ):
        return
    wrong = ~((values >= 0) & (values <= LARGEST_COUNT))
    row, column = divmod(int(wrong.argmax()), wrong.shape[1])
    value, others = values[row, column], int(wrong.sum()) - 1
    place = f"{source}: gene '{genes[row]}' in sample '{samples[column]}'"
    also = f" In all, {others + 1:,} cells hold no possible count." if others else ""
    if np.isnan(value):
        raise InputError(f"{place} has no count.{also} Write 0 where no read was seen, or delete the gene.")
    if value < 0:
        raise InputError(
            f"{place} has a negative count, {value:g}.{also} Logarithms and corrected values can be "
            f"negative; counts cannot. {REMEDY}"
        )
    raise InputError(f"{place} has the count {value:g}, which is too large to be true.{also} Correct it.")


def check_libraries(values: CountArray, samples: Sequence[str], source: str, *, trusted: bool) -> list[str]:
    """Refuse values that are not counts, unless a known tool wrote them. Gives notes.

    An empty library is an error only in an analysis that uses it, so that `exclude` can leave it out.
    """
    totals = column_totals(values)
    if not totals.any():
        raise InputError(f"{source}: every count is zero. Check the annotation that was used for counting.")
    if not trusted:
        _refuse_normalized(values, totals, samples, source)
    notes, usual = [], np.median(totals[totals > 0])
    if len(shallow := np.flatnonzero(totals < SHALLOW_SHARE * usual)):
        sizes = joined([f"'{samples[at]}' has {totals[at]:,.0f}" for at in shallow.tolist()], MOST_REPORTED)
        notes.append(
            f"The median library has {usual:,.0f} reads, but {sizes}. `exclude` leaves a failed library out."
        )
    if values.dtype != np.int32 and any(
        (values[rows] != np.rint(values[rows])).any() for rows in gene_chunks(values.shape)
    ):
        notes.append(
            "Some counts are not whole numbers, as is usual for estimated counts. "
            "They are rounded where a method needs whole numbers."
        )
    if totals.max() >= BILLION:
        notes.append(
            f"Libraries hold up to {totals.max() / BILLION:.1f} billion counts, more than sequencing usually "
            "gives: these may be sums of base coverage, not reads. Filters and advice on depth assume reads."
        )
    return notes


def _refuse_normalized(values: CountArray, totals: Floats, samples: Sequence[str], source: str) -> None:
    if evidence := evidence_against_matrix(values, totals):
        raise InputError(f"{source} does not hold counts: {evidence}. {REMEDY}")
    if found := evidence_against_columns(values, totals):
        first, *others = sorted(found)
        also = f" The same goes for {listed(samples[at] for at in others)}." if others else ""
        raise InputError(
            f"{source}: unlike other columns, '{samples[first]}' does not hold counts: {found[first]}.{also} "
            f"{REMEDY} Or delete such a sample from the sheet."
        )
