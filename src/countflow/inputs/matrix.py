"""One file with a column for each sample, and perhaps with annotation beside them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.arrays import CountArray
from countflow.counts import Counts
from countflow.errors import InputError, listed
from countflow.files import PathLike
from countflow.inputs.count_checks import REMEDY
from countflow.inputs.files import file_kind
from countflow.inputs.genes import annotation_columns, typed_annotation
from countflow.inputs.geo import is_series_matrix
from countflow.inputs.identifiers import (
    GENE_ID_HEADERS,
    ID_HEADERS,
    TRANSCRIPT_HEADERS,
    find_header,
    plain_name,
)
from countflow.inputs.limits import MAX_NAME_CHARACTERS
from countflow.inputs.names import match_samples, sample_positions
from countflow.inputs.sources import ONE_FILE_A_SAMPLE
from countflow.inputs.tables import numbers_rows
from countflow.inputs.text_matrix import TextMatrix, as_gct
from countflow.inputs.text_table import open_table
from countflow.inputs.values import as_count_array

WORKSHEET_TOPIC = "^(?!.*(norm|[ct]pm|pkm|log)).*(count|raw)"
POSITION_HEADERS = ("chr", "chrom", "chromosome", "seqnames", "start", "end", "strand", "transcriptids")
OTHER_MEASURE = re.compile(r"(?<![a-z])(tpm|[fr]pkm|cpm)(?![a-z])", re.IGNORECASE)


class MatrixFile(Protocol):
    @property
    def source(self) -> str: ...

    @property
    def names(self) -> list[str]: ...

    @property
    def notes(self) -> tuple[str, ...]: ...

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> tuple[pd.DataFrame, CountArray]: ...


@dataclass(frozen=True)
class Columns:
    """What each column of a matrix is, by position."""

    samples: list[int]  # in the sheet's order
    labels: list[int]  # the first two columns and those called like an id: one of them names the genes
    annotation: dict[str, int]
    notes: list[str]

    @property
    def text(self) -> list[int]:
        return list(dict.fromkeys([*self.labels, *self.annotation.values()]))


def open_matrix(path: PathLike, config: Mapping[str, Any], samples: Collection[str] = ()) -> MatrixFile:
    if Path(path).is_dir() or ("*" in str(path) and not Path(path).exists()):
        raise InputError(f"{path} is not one file, as a count matrix is. {ONE_FILE_A_SAMPLE}")
    kind = file_kind(path)
    if kind == "parquet":
        from countflow.inputs.parquet import ParquetMatrix

        return ParquetMatrix(path)
    if kind == "hdf5":
        from countflow.inputs.h5ad import H5adMatrix

        return H5adMatrix(path, config.get("layer"))
    table = open_table(path, expected=samples, worksheet=config.get("layer"), topic=WORKSHEET_TOPIC)
    if is_series_matrix(table.first_line):
        raise InputError(
            f"{path} is a GEO series matrix: it describes the samples, and can be given as `samples`. "
            "The counts are among the series' supplementary files."
        )
    if re.match(r"#1\.[23]\b", table.first_line):
        table = as_gct(table)
    elif table.names[0] in samples and table.layout.may_be_shifted:
        table = replace(table, layout=replace(table.layout, names=["", *table.names[:-1]]))
    return TextMatrix(table, config.get("decimal"))


def matrix_columns(path: PathLike) -> list[str]:
    """The header alone."""
    return open_matrix(path, {}).names


def read_matrix(path: PathLike, sheet: pd.DataFrame, config: Mapping[str, Any]) -> Counts:
    """The sheet's samples, with the rows as the file has them."""
    samples = tuple(sheet.index)
    file = open_matrix(path, config, set(samples))
    if not match_samples(samples, file.names) and (turned := _read_transposed(file, sheet)):
        return turned
    columns = classify_columns(file.names, sheet, file.source)
    text, values = file.read(columns.text, columns.samples)
    genes = gene_frame(text, file.names, columns, file.source)
    return Counts(values, genes, samples, notes=(*file.notes, *columns.notes))


def classify_columns(names: list[str], sheet: pd.DataFrame, source: str) -> Columns:
    starts_with_sample = names[0] in sheet.index and names[0] not in names[1:]
    if starts_with_sample and find_header(names, ID_HEADERS) is None:
        raise InputError(
            f"{source} starts with the sample '{names[0]}'. Put the genes' ids in the first column."
        )
    samples, notes = sample_positions(sheet, names if starts_with_sample else ["", *names[1:]], source)
    for sample, position in zip(sheet.index, samples, strict=True):
        if measure := OTHER_MEASURE.search(names[position].rpartition("/")[2].replace(sample, "")):
            raise InputError(f"{source}: the column '{names[position]}' holds {measure[0].upper()}. {REMEDY}")
    taken = set(samples)
    others = ["" if position in taken else name for position, name in enumerate(names)]
    annotation = annotation_columns(others)
    ids = [position for position, name in enumerate(others) if plain_name(name) in ID_HEADERS]
    labels = [
        position
        for position in dict.fromkeys([0, 1, *ids])
        if position not in taken and position < len(names)
    ]
    known = {*ids, *annotation.values(), 0}
    unused = [
        n for at, n in enumerate(others) if n and at not in known and plain_name(n) not in POSITION_HEADERS
    ]
    if unused:
        notes.append(f"Columns of {source} that the sample sheet lacks were left out: {listed(unused, 20)}.")
    return Columns(samples, labels, annotation, notes)


def gene_frame(text: pd.DataFrame, names: list[str], columns: Columns, source: str) -> pd.DataFrame:
    """The annotation, indexed by the rows' ids, which may still repeat."""
    position = _id_position(text, names, columns)
    if not names[0] and position == 0 and _header_may_be_shifted(text, names):
        raise InputError(
            f"{source}: the rows have one cell more than the header, so '{names[1]}' would stand above "
            "numbers. Give every column a name."
        )
    ids = text[position]
    check_ids(ids, source)
    genes = typed_annotation({name: text[at] for name, at in columns.annotation.items()}, len(ids))
    return genes.set_axis(pd.Index(ids, name="gene_id"))


def check_ids(ids: pd.Series, source: str) -> None:
    lengths = pc.binary_length(pa.array(ids)).to_numpy()
    unfit = (lengths == 0) | (lengths > MAX_NAME_CHARACTERS)
    if unfit.any():
        raise InputError(
            f"{source}, {ids.index.name} {ids.index[unfit][0]}: the row has no gene id, or one of more than "
            f"{MAX_NAME_CHARACTERS:,} characters ({unfit.sum():,} such rows). Name it, or delete it."
        )


def _id_position(text: pd.DataFrame, names: list[str], columns: Columns) -> int:
    labels = [position for position in columns.labels if position in text]
    if 0 in columns.samples:
        return labels[find_header([names[position] for position in labels], ID_HEADERS) or 0]
    if len(labels) > 1 and not names[0] and (text[0] == "").all():
        labels = labels[1:]
    first, header = labels[0], plain_name(names[labels[0]])
    if len(labels) == 1 or header in (*GENE_ID_HEADERS, *TRANSCRIPT_HEADERS):
        return first
    named = find_header([names[position] for position in labels], GENE_ID_HEADERS)
    if named is not None and (header or text[first].str.isdigit().all()):
        return labels[named]
    numbered = numbers_rows(names[first], text[first]) and not text[labels[1]].str.isdigit().all()
    return labels[1] if numbered else first


def _header_may_be_shifted(text: pd.DataFrame, names: list[str]) -> bool:
    return 1 in text and plain_name(names[1]) in ID_HEADERS and bool(text[1].str.isdigit().all())


def _read_transposed(file: MatrixFile, sheet: pd.DataFrame) -> Counts | None:
    """Samples in rows, if the first column names them."""
    if isinstance(file, TextMatrix):
        first_cells = [row[0] for row in file.table.layout.head]
    else:
        first_cells = file.read([0], [])[0][0].tolist()
    matched = len(match_samples(sheet.index, first_cells))
    if not matched or 2 * matched < min(len(sheet), len(first_cells)):
        return None
    genes = [at for at, name in enumerate(file.names) if at > 0 and name and name not in sheet.columns]
    text, values = file.read([0], genes)
    rows, notes = sample_positions(sheet, text[0].tolist(), file.source)
    notes.append(f"{file.source} has its samples in rows and its genes in columns.")
    if unused := np.delete(text[0].to_numpy(), rows).tolist():
        notes.append(
            f"Rows of {file.source} that the sample sheet lacks were left out: {listed(unused, 20)}."
        )
    index = pd.Index([file.names[at] for at in genes], dtype="str", name="gene_id")
    return Counts(
        as_count_array(values.T, rows),
        pd.DataFrame(index=index),
        tuple(sheet.index),
        notes=(*file.notes, *notes),
    )
