"""Any table, as text: the reader behind sample sheets, gene tables and id maps."""

import numpy as np
import pandas as pd
import pyarrow as pa

from countflow.errors import InputError
from countflow.files import PathLike
from countflow.inputs.files import file_kind
from countflow.inputs.limits import MAX_TEXT_CELLS
from countflow.inputs.text_table import TextTable, open_table


def read_table(path: PathLike, *, header: bool = True) -> pd.DataFrame:
    """Stripped text, "" where a cell is empty, indexed by line. Headerless columns are "0", "1" ..."""
    if file_kind(path) == "parquet":
        from countflow.inputs.parquet import ParquetMatrix

        return ParquetMatrix(path).as_text()
    return as_text(open_table(path, header=header), numbered=not header)


def as_text(table: TextTable, *, numbered: bool = False) -> pd.DataFrame:
    """The whole table, without the columns that have neither a name nor a value."""
    table.count_lines(MAX_TEXT_CELLS, bytes_per_cell=0)
    parts = [table.parse(line, block, range(len(table.names)))[:2] for line, block in table.row_blocks()]
    if not any(len(lines) for lines, _ in parts):
        raise InputError(f"{table.source} has a header but no rows. Check that it is the right file.")
    frame = pa.concat_tables(part for _, part in parts).to_pandas(use_threads=False)
    frame.index = pd.Index(np.concatenate([lines for lines, _ in parts]), name="line")
    names = [""] * len(table.names) if numbered else table.names
    kept = [column for column, name in enumerate(names) if name or (frame.iloc[:, column] != "").any()]
    return frame.iloc[:, kept].set_axis(
        [str(number) if numbered else names[column] for number, column in enumerate(kept)], axis=1
    )


def numbers_rows(name: str, cells: pd.Series) -> bool:
    """Whether a column is just the row numbers that R and pandas write in front of a table."""
    if name not in ("", "Unnamed: 0", "X", "...1") or not cells.str.fullmatch(r"\d{1,7}").all():
        return False
    numbers = cells.astype(int).to_numpy()
    return bool(numbers[0] <= 1 and (np.diff(numbers) == 1).all())
