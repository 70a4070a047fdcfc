"""The first step of an analysis: its samples' counts, split by the filter."""

from dataclasses import replace

import numpy as np
import pandas as pd

from countflow.analysis.filtering import check_libraries, passes_filter
from countflow.analysis.methods import NEED_WHOLE_COUNTS
from countflow.analysis.types import Design, Experiment, Options
from countflow.arrays import CountArray, Floats, Integers, Mask
from countflow.counts import Counts
from countflow.errors import InputError
from countflow.stats.margins import chosen_genes, column_totals, of_genes


def _summed(values: CountArray, starts: Integers) -> CountArray:
    sums = np.add.reduceat(values, starts, axis=1, dtype=np.float64)
    return (
        sums.astype(np.int32) if values.dtype == np.int32 and sums.max() <= np.iinfo(np.int32).max else sums
    )


def _pooled_lengths(values: CountArray, lengths: Floats, starts: Integers) -> Floats:
    """Technical replicates' lengths, weighted by their reads; equally where there are none."""
    weights = values + 1e-9
    return np.add.reduceat(weights * lengths, starts, axis=1) / np.add.reduceat(weights, starts, axis=1)


def counts_for_design(counts: Counts, design: Design) -> Counts:
    """A column for each sample of the design, in its order, with technical replicates summed."""
    samples = tuple(design.samples.index)
    members = [design.members[sample] for sample in samples]
    wanted = tuple(name for names in members for name in names)
    values, lengths = counts.values, counts.effective_lengths
    if wanted != counts.samples:
        columns = pd.Index(counts.samples).get_indexer(pd.Index(wanted))
        values, lengths = (
            values.take(columns, axis=1),
            None if lengths is None else lengths.take(columns, axis=1),
        )
    if len(wanted) > len(samples):
        starts = np.cumsum([0, *map(len, members[:-1])])
        lengths = None if lengths is None else _pooled_lengths(values, lengths, starts)
        values = _summed(values, starts)
    return replace(counts, values=values, samples=samples, effective_lengths=lengths)


def _genes(counts: Counts, chosen: Mask, notes: tuple[str, ...] = ()) -> Counts:
    lengths = None if counts.effective_lengths is None else chosen_genes(counts.effective_lengths, chosen)
    return Counts(chosen_genes(counts.values, chosen), counts.genes[chosen], counts.samples, lengths, notes)


def prepare(counts: Counts, design: Design, options: Options) -> Experiment:
    counts, notes = counts_for_design(counts, design), []
    method = options["method"]["method"]
    if method in NEED_WHOLE_COUNTS and counts.values.dtype.kind == "f":
        whole = np.rint(counts.values)
        if not np.array_equal(whole, counts.values):
            counts = replace(counts, values=whole)
            notes.append(
                f"The counts have decimals, and were rounded because `{method}` needs whole numbers."
            )

    column = options["library_size"]
    given = None if column is None else design.samples[column].to_numpy(float)
    totals = column_totals(counts.values) if given is None else given
    check_libraries(counts, totals)
    passed = passes_filter(counts.values, design, totals, options)
    tested = passed & (of_genes(np.maximum, counts.values) > 0)
    if not tested.any():
        raise InputError(
            "No gene that passes the filter has a read in these samples. Choose a milder `filter`."
        )
    kept = _genes(counts, tested, counts.notes)
    library_sizes = column_totals(kept.values) if given is None else given
    return Experiment(design, kept, _genes(counts, ~tested), tested, passed, library_sizes, tuple(notes))
