"""The sample sheet: text cells, indexed by sample. The design decides what a column means."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from countflow.analysis.columns import MISSING
from countflow.errors import InputError, did_you_mean, listed
from countflow.files import PathLike
from countflow.inputs.files import file_kind
from countflow.inputs.geo import is_series_matrix, read_series_matrix
from countflow.inputs.limits import MAX_COLUMNS, MAX_NAME_CHARACTERS, MOST_REPORTED, check_limit
from countflow.inputs.numbers import find_decimal_mark, with_decimal_point
from countflow.inputs.tables import as_text, numbers_rows, read_table
from countflow.inputs.text_table import open_table

WORKSHEET_TOPIC = "sample|meta|col.?data|design|pheno|target"
NO_BREAK_SPACE = "\u00a0"
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")
RUN_COLUMN = "fastq_1"  # nf-core's sheets have a row for each sequencing run of a sample


def read_sheet(config: Mapping[str, Any]) -> pd.DataFrame:
    """The sheet that the config names. `attrs` holds its source, its rows' lines and notes on the reading."""
    path = config["samples"]
    table, customary_mark, notes = _read_cells(path)
    position = _sample_position(table, config.get("sample_column"), str(path))
    names = table.iloc[:, position]
    named = [column for column, name in enumerate(table.columns) if name and column != position]
    sheet = table.iloc[:, named]
    _check_header(names, sheet, str(path))
    if RUN_COLUMN in sheet and sheet.columns.is_unique and names.duplicated().any():
        sheet, names = _one_row_a_sample(sheet, names), names.drop_duplicates()
        notes += (f"In {path}, the rows of one sample's sequencing runs were read as one.",)
    _check_names(names.to_dict(), sheet.columns, str(path), "line")
    sheet = sheet.apply(_one_spelling)
    sheet = sheet.apply(_plain_numbers, args=(config.get("decimal"), customary_mark))
    sheet.index = pd.Index(names, name=table.columns[position] or "sample")
    lines = tuple(names.index)
    consecutive = range(lines[0], lines[-1] + 1)  # pandas copies attrs at every step, and a range is free
    sheet.attrs = {
        "source": str(path),
        "lines": consecutive if len(consecutive) == len(lines) else lines,
        "notes": notes,
    }
    return sheet


def sheet_from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame indexed by sample, in the form that `read_sheet` gives."""
    source = "the sample table"
    if not isinstance(frame, pd.DataFrame) or frame.index.nlevels > 1 or not len(frame):
        raise InputError("The samples must be a DataFrame with a row for each sample, indexed by its name.")
    names = frame.index.astype("str").fillna("")
    columns = pd.Index([str(name) for name in frame.columns], dtype="str")
    _check_names(dict(enumerate(names.tolist(), 1)), columns, source, "row")
    sheet = frame.astype("str").fillna("").set_axis(columns, axis=1)
    sheet.index = names.rename(frame.index.name or "sample")
    sheet.attrs = {"source": source}
    return sheet


def row_of(sheet: pd.DataFrame, sample: str) -> str:
    """Where a sample stands, for a message: "samples.tsv, line 7"."""
    source, lines = sheet.attrs.get("source", "the sample table"), sheet.attrs.get("lines", ())
    return f"{source}, line {lines[sheet.index.get_loc(sample)]}" if len(lines) == len(sheet) else source


def _read_cells(path: PathLike) -> tuple[pd.DataFrame, str, tuple[str, ...]]:
    if file_kind(path) == "parquet":
        return read_table(path), ".", ()
    table = open_table(path, topic=WORKSHEET_TOPIC)
    if is_series_matrix(table.first_line):
        return read_series_matrix(path), ".", ()
    if table.layout.may_be_shifted:
        raise InputError(
            f"{path}: the last column has values but no name, so it is unclear whether '{table.names[0]}' "
            "belongs above the first column or the second. Give every column a name."
        )
    check_limit(path, table.count_lines(), 2 * MAX_COLUMNS, "lines")
    return as_text(table), table.layout.customary_decimal_mark, table.notes


def _sample_position(table: pd.DataFrame, wanted: str | None, source: str) -> int:
    names = list(table.columns)
    if wanted is None:
        return int(len(names) > 2 and numbers_rows(names[0], table.iloc[:, 0]) and table.iloc[:, 1].is_unique)
    if wanted not in names:
        raise InputError(
            f"{source} has no column '{wanted}', which sample_column names. "
            f"Its columns are {listed(filter(None, names))}.{did_you_mean(wanted, names)}"
        )
    return names.index(wanted)


def _check_header(names: pd.Series, sheet: pd.DataFrame, source: str) -> None:
    """Without a header the first sample would pass for one, and be left out of every analysis."""
    corner = str(names.name)
    like_a_sample = re.search(r"\d", corner) or any(
        len(name) == len(corner) and name[:-1] == corner[:-1] for name in names.tolist()
    )
    if like_a_sample and any((cells == column).any() for column, cells in sheet.items()):
        raise InputError(
            f"{source} seems to have no header: its first row ({listed([corner, *sheet.columns], 4)}) looks "
            "like a sample's. Add a row of column names above it, such as 'sample' and 'condition'."
        )


def _one_row_a_sample(sheet: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """A cell in which a sample's rows differ becomes empty, so that no design can use it by chance."""
    agreed = sheet.groupby(names).transform("nunique") == 1
    return sheet.where(agreed, "")[~names.duplicated()]


def _check_names(samples: Mapping[Any, str], columns: Iterable[str], source: str, unit: str) -> None:
    """`samples` by line or row."""
    check_limit(source, len(samples), MAX_COLUMNS, "samples")
    problems, places = [], defaultdict(list)
    if twice := [name for name, times in Counter(columns).items() if times > 1]:
        problems.append(f"{source} has more than one column called {listed(twice)}. Give each its own name.")
    for line, name in samples.items():
        if not name:
            problems.append(f"{source}, {unit} {line}: the sample has no name. Name it, or delete the row.")
        elif len(name) > MAX_NAME_CHARACTERS or CONTROL_CHARACTER.search(name):
            problems.append(
                f"{source}, {unit} {line}: the sample's name holds a control character, such as a tab, or "
                f"is longer than {MAX_NAME_CHARACTERS:,} characters. Rename it."
            )
        else:
            places[name].append(str(line))
    problems += [
        f"{source}, {unit}s {', '.join(lines[:MOST_REPORTED])}: the sample '{name}' is listed more than "
        "once. Give each row its own name (`collapse` sums technical replicates), or set sample_column to "
        "the column that has them."
        for name, lines in places.items()
        if len(lines) > 1
    ]
    if problems:
        raise InputError(*problems[:MOST_REPORTED])


def _one_spelling(column: pd.Series) -> pd.Series:
    """A no-break space, or an accent typed in two ways, would make two levels that look alike."""
    if "".join(column.tolist()).isascii():
        return column
    column = column.str.replace(NO_BREAK_SPACE, " ")
    return column.groupby(column.str.normalize("NFC")).transform("first")


def _plain_numbers(column: pd.Series, stated: str | None, customary: str) -> pd.Series:
    """A column of numbers with decimal commas or thousands separators, respelled. Others stay as they are."""
    present = ~column.isin(MISSING)
    cells = pa.array(column[present], pa.string())
    if not column.str.contains(r"\d[^\d.]\d|\.\d+\." if stated != "," else r"\d\D\d").any():
        return column
    decimal, doubtful = (stated, None) if stated else find_decimal_mark([cells], customary)
    if doubtful and customary not in doubtful:
        return column
    plain = with_decimal_point(cells, decimal)
    if plain.null_count:
        return column
    respelled = column.copy()
    respelled[present] = plain.to_pylist()
    return respelled
