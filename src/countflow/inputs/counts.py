"""Counts from the files that a config names, or from a DataFrame, through the same checks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from countflow.counts import Counts
from countflow.errors import InputError, Problems, listed
from countflow.inputs.count_checks import check_cells, check_libraries
from countflow.inputs.genes import annotate, read_gene_table
from countflow.inputs.identifiers import ID_HEADERS, plain_name
from countflow.inputs.limits import check_shape
from countflow.inputs.matrix import classify_columns, gene_frame, read_matrix
from countflow.inputs.names import UnmatchedSamplesError
from countflow.inputs.per_sample import read_per_sample
from countflow.inputs.rows import told_apart, with_unique_ids, without_summaries
from countflow.inputs.sample_file import QUANTIFIERS
from countflow.inputs.sources import gene_files, sample_files
from countflow.inputs.transcripts import fill_lengths, read_gene_map
from countflow.inputs.values import as_count_array


def read_counts(config: Mapping[str, Any], sheet: pd.DataFrame) -> Counts:
    """The sheet's samples, in its order. The problems of all files are raised together."""
    problems = Problems()
    counts = None
    with problems.collecting():
        counts = _with_all_problems(partial(_read_values, config), sheet)
    for path in gene_files(config):
        with problems.collecting():
            table = read_gene_table(path)
            if counts:
                genes, note = annotate(counts.genes, table, path)
                counts = replace(counts, genes=genes, notes=(*counts.notes, note))
    problems.raise_if_any()
    assert counts is not None
    return replace(counts, notes=(*sheet.attrs.get("notes", ()), *counts.notes))


def counts_from_frame(frame: pd.DataFrame, sheet: pd.DataFrame) -> Counts:
    """A DataFrame of genes x samples, perhaps with annotation columns. It is not copied if it need not be."""
    if not isinstance(frame, pd.DataFrame) or frame.index.nlevels > 1 or frame.empty:
        raise InputError(
            "The counts must be a DataFrame with a row for each gene and a column for each sample."
        )
    return _with_all_problems(partial(_frame_values, frame), sheet)


def _with_all_problems(read: Callable[[pd.DataFrame], Counts], sheet: pd.DataFrame) -> Counts:
    """Where samples are missing, the others are read all the same, for what may be wrong with them."""
    problems = Problems()
    try:
        return read(sheet)
    except UnmatchedSamplesError as error:
        problems.add(*error.problems)
        others = sheet.drop(index=list(error.samples))
    if len(others):
        with problems.collecting():
            read(others)
    raise InputError(*problems.found)


def _frame_values(frame: pd.DataFrame, sheet: pd.DataFrame) -> Counts:
    source = "the count table"
    check_shape(source, *frame.shape)
    names = [str(frame.index.name or "gene_id"), *map(str, frame.columns)]
    if set(names).isdisjoint(sheet.index.tolist()) and sheet.index.isin(frame.index.astype("str")).all():
        raise InputError("The count table has its samples in rows. Pass its transpose, `counts.T`.")
    columns = classify_columns(names, sheet, source)
    has_id_column = isinstance(frame.index, pd.RangeIndex) and plain_name(names[1]) in ID_HEADERS
    columns = replace(columns, labels=[1 if has_id_column else 0])
    text = pd.DataFrame(
        {
            at: (frame.iloc[:, at - 1] if at else frame.index).astype("str").fillna("").array
            for at in columns.text
        },
        pd.RangeIndex(1, len(frame) + 1, name="row"),
    )
    values = _numbers(frame, [position - 1 for position in columns.samples])
    counts = Counts(
        values, gene_frame(text, names, columns, source), tuple(sheet.index), None, tuple(columns.notes)
    )
    return _checked(counts, source, trusted=False)


def _numbers(frame: pd.DataFrame, columns: list[int]) -> np.ndarray:
    kinds = set(frame.dtypes)
    if len(kinds) == 1 and all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in kinds):
        return as_count_array(frame.to_numpy(), columns)
    chosen = frame.iloc[:, columns]
    if wrong := [name for name, kind in chosen.dtypes.items() if kind.kind not in "iuf"]:
        raise InputError(
            f"The count table's columns {listed(wrong)} do not hold numbers. Convert them with "
            "pandas.to_numeric."
        )
    plain = all(isinstance(kind, np.dtype) for kind in chosen.dtypes)
    return as_count_array(chosen.to_numpy() if plain else chosen.to_numpy(float, na_value=np.nan))


def _read_values(config: Mapping[str, Any], sheet: pd.DataFrame) -> Counts:
    source = str(config.get("counts") or "the samples' files")
    if files := sample_files(config, sheet):
        counts, tool = read_per_sample(files, config)
    else:
        counts, tool = read_matrix(source, sheet, config), None
    counts = without_summaries(counts)
    if config.get("effective_lengths"):
        counts = _with_lengths(counts, str(config["effective_lengths"]), sheet, config)
    if config.get("tx2gene") and tool not in QUANTIFIERS:
        check_cells(counts.values, counts.genes.index, counts.samples, source)
        counts = _summed_to_genes(counts, str(config["tx2gene"]))
    counts = _checked(counts, source, trusted=tool in QUANTIFIERS)
    if counts.effective_lengths is None:
        return counts
    genes = counts.genes.assign(length=counts.effective_lengths.mean(axis=1))
    note = "Each gene's effective length in each sample enters the models as an offset."
    return replace(counts, genes=genes, notes=(*counts.notes, note))


def _checked(counts: Counts, source: str, *, trusted: bool) -> Counts:
    counts = without_summaries(counts)
    if not len(counts.genes):
        raise InputError(
            f"{source} has summary rows but no gene. Check the annotation that was used for counting."
        )
    if counts.genes.index[0] == "Assigned" and counts.genes.index[1:].str.startswith("Unassigned_").all():
        raise InputError(
            f"{source} is featureCounts' summary. Give the file of the same name without .summary."
        )
    check_cells(counts.values, counts.genes.index, counts.samples, source)
    notes = check_libraries(counts.values, counts.samples, source, trusted=trusted)
    return with_unique_ids(replace(counts, notes=(*counts.notes, *notes), source=source))


def _with_lengths(counts: Counts, path: str, sheet: pd.DataFrame, config: Mapping[str, Any]) -> Counts:
    matrix = read_matrix(path, sheet, {"decimal": config.get("decimal")})
    rows = told_apart(matrix.genes.index).get_indexer(told_apart(counts.genes.index))
    if (rows < 0).any():
        raise InputError(
            f"{path} lacks {listed(counts.genes.index[rows < 0], 3)} of the counts' genes. "
            "Give the lengths and the counts of one run."
        )
    lengths = matrix.values[rows].astype(float, copy=False)
    if not (lengths.min() >= 0 and np.isfinite(lengths.max())):
        raise InputError(f"{path} holds a negative or missing length. Give the matrix of effective lengths.")
    if ((lengths == 0) & (counts.values > 0)).mean() > 0.01 or np.array_equal(lengths, counts.values):
        raise InputError(f"{path} does not hold the counts' lengths. Give the matrix of effective lengths.")
    fill_lengths(lengths, np.ones(len(lengths)))
    return replace(counts, effective_lengths=lengths)


def _summed_to_genes(counts: Counts, path: str) -> Counts:
    """A matrix of transcripts. Count / length serves as the abundance that weights their lengths."""
    mapping = read_gene_map(path, counts.genes.index)
    values, lengths = np.column_stack([mapping.sums(column) for column in counts.values.T]), None
    if (own := counts.effective_lengths) is not None:
        samples = zip(own.T, counts.values.T, strict=True)
        lengths = np.column_stack([mapping.means(length, count / length) for length, count in samples])
        fill_lengths(lengths, mapping.means(own.mean(axis=1), np.ones(len(own))))
    note = mapping.note(values.sum() / max(counts.values.sum(dtype=float), 1))
    return Counts(as_count_array(values), mapping.genes, counts.samples, lengths, (*counts.notes, note))
