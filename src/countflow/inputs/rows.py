"""Rows that are not genes, and ids that stand on more than one row."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.arrays import Mask
from countflow.counts import Counts
from countflow.errors import listed

HTSEQ_SUMMARIES = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
STAR_SUMMARIES = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
SUMMARIES = (
    *STAR_SUMMARIES,
    *(prefix + name for prefix in ("", "__", "X__") for name in HTSEQ_SUMMARIES),  # X: R's make.names
)
TOTALS = ("total", "totals", "sum", "grand total")
MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
DATE = rf"(?i)^(\d\d?[-. ]{MONTH}|{MONTH}[-. ]\d\d?|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}})$"


def is_summary(ids: pd.Index) -> Mask:
    summary: Mask = np.array(ids.isin(SUMMARIES))
    if len(ids) > 1 and ids[-1].lower() in TOTALS:
        summary[-1] = True
    return summary


def without_summaries(counts: Counts) -> Counts:
    ids = counts.genes.index
    summary = is_summary(ids)
    if not summary.any():
        return counts
    genes = np.flatnonzero(~summary)
    # Summaries stand first or last, and a slice is no copy.
    rows = slice(genes[0], genes[-1] + 1) if len(genes) and np.ptp(genes) + 1 == len(genes) else genes
    lengths = counts.effective_lengths
    note = f"Summary rows count neither as genes nor in library sizes: {listed(ids[summary].unique())}."
    return Counts(
        counts.values[rows],
        counts.genes.iloc[rows],
        counts.samples,
        None if lengths is None else lengths[rows],
        (*counts.notes, note),
    )


def told_apart(ids: pd.Index) -> pd.Index:
    """`X`, `X (2)`, `X (3)` for the rows of one id."""
    if ids.is_unique:
        return ids
    unique, taken = ids.tolist(), set(ids)
    latest: dict[str, int] = {}
    for row in np.flatnonzero(ids.duplicated()):
        name = unique[row]
        while unique[row] in taken:
            latest[name] = latest.get(name, 1) + 1
            unique[row] = f"{name} ({latest[name]})"
        taken.add(unique[row])
    return pd.Index(unique, dtype="str", name=ids.name)


def with_unique_ids(counts: Counts) -> Counts:
    """No row is merged and no id is guessed back: the reader is told."""
    ids, notes = counts.genes.index, list(counts.notes)
    short = ids[np.asarray(pc.binary_length(pa.array(ids))) <= len("2024-03-01")]
    dates = short[np.asarray(pc.match_substring_regex(pa.array(short), DATE), bool)].unique()
    genes = counts.genes
    if not ids.is_unique:
        repeated = ids[ids.duplicated()].unique()
        cause = (
            "Excel turns symbols such as MARC1 and MARCH1 into one date"
            if repeated.isin(dates).any()
            else "the rows are probably named by symbols, which several genes can share"
        )
        notes.append(
            f"Some ids stand on more than one row: {listed(repeated, 20)}. Each row is tested on its own, "
            f"and later rows are told apart as in '{repeated[0]} (2)'. The likely cause: {cause}."
        )
        genes = genes.assign(input_id=ids).set_axis(told_apart(ids))
    if len(dates):
        notes.append(
            f"Some gene ids look like dates: {listed(dates)}. Excel does that to symbols such as SEPT2 and "
            "MARCH1. They are kept as they are, and match no gene set; use the file from before Excel if "
            "you can."
        )
    return replace(counts, genes=genes, notes=tuple(notes))
