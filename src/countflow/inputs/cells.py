"""From regular lines of delimited text to columns of text or numbers. ValueError if a cell does not fit."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from countflow.arrays import CountArray, Integers, Mask

NEWLINE = ord("\n")
BYTES_PER_PIECE = 1 << 17  # so that the arrays made from it stay in the cache


def count_newlines(text: str) -> int:
    """Four times as fast as str.count."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == NEWLINE))


def read_columns(block: str, delimiter: str, width: int, types: dict[int, pa.DataType]) -> pa.Table:
    """The columns at these positions, in this order."""
    named = {str(position): kind for position, kind in types.items()}
    if not block:
        return pa.schema(named).empty_table()
    data, names = block.encode(), [str(position) for position in range(width)]
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=delimiter),
        pyarrow.csv.ConvertOptions(column_types=named, include_columns=list(named), null_values=[]),
    )


def read_integer_rows(
    block: str, delimiter: str, width: int, text: Sequence[int], integers: Sequence[int]
) -> tuple[pa.Table, CountArray]:
    """For long rows of plain digits, on which the CSV readers are slow because they branch at every digit.

    A delimiter or a quote inside a cell is a ValueError too.
    """
    data, wanted = block.encode(), np.array(integers)
    numbers, labels = np.empty((count_newlines(block), len(wanted)), np.int32), list[str]()
    start, row, before = 0, 0, np.array(text) - 1
    while start < len(data):
        piece = data[start : data.find(b"\n", start + BYTES_PER_PIECE) + 1 or None]
        characters = np.frombuffer(piece, np.uint8)
        is_end, ends = _cell_ends(characters, ord(delimiter), width)
        values = _integers(characters, is_end, ends, wanted)
        numbers[row : row + len(values)] = values
        starts = np.where(before >= 0, ends[:, before], np.r_[-1, ends[:-1, -1]][:, None]) + 1
        spans = zip(starts.ravel().tolist(), ends[:, text].ravel().tolist(), strict=True)
        labels += [piece[first:end].decode() for first, end in spans]
        start, row = start + len(piece), row + len(values)
    if '"' in block:
        labels = [_unquoted(label) for label in labels]
    columns = {str(at): pa.array(labels[place :: len(text)], pa.string()) for place, at in enumerate(text)}
    return pa.table(columns), numbers


def _cell_ends(characters: np.ndarray, delimiter: int, width: int) -> tuple[Mask, Integers]:
    """The delimiters and newlines: as a mask, and as positions in rows x width."""
    is_newline = characters == NEWLINE
    is_end = is_newline | (characters == delimiter)
    ends = np.flatnonzero(is_end)
    if len(ends) != np.count_nonzero(is_newline) * width or not is_newline[ends[width - 1 :: width]].all():
        raise ValueError("a row of another width")
    return is_end, ends.reshape(-1, width)


def _integers(characters: np.ndarray, is_end: Mask, ends: Integers, wanted: Integers) -> Integers:
    """The wanted columns, whose cells must be of one to seven digits.

    Each step doubles the digits that are read back from every character, to two, four and eight.
    """
    digits = characters - np.uint8(ord("0"))
    is_digit = digits < 10
    numbers, is_full = digits * is_digit, is_digit.copy()  # whether the last `span` characters are all digits
    for span, kind in ((1, np.uint8), (2, np.uint16), (4, np.uint32)):
        earlier = numbers[:-span] * is_full[span:]
        numbers = numbers.astype(kind, copy=False)
        numbers[span:] += earlier * kind(10**span)
        is_full[span:], is_full[:span] = is_full[span:] & is_full[:-span], False
    is_odd = is_full | ~(is_digit | (is_end & np.roll(is_digit, 1)))  # an empty cell's end follows no digit
    is_odd_column = np.zeros(ends.shape[1], bool)
    is_odd_column[np.searchsorted(ends.ravel(), np.flatnonzero(is_odd)) % ends.shape[1]] = True
    if is_odd_column[wanted].any():
        raise ValueError("a cell that is not plain digits")
    return numbers.take(ends - 1).take(wanted, axis=1)


def _unquoted(cell: str) -> str:
    inner = cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
    if '"' in inner:
        raise ValueError("a quote inside a cell")
    return inner


def trimmed(table: pa.Table) -> pa.Table:
    return pa.table([pc.utf8_trim_whitespace(column) for column in table.columns], names=table.column_names)


def table_as_array(table: pa.Table, rows: int) -> CountArray:
    """NaN where a value is null."""
    if table.num_columns == 0 or rows == 0:
        return np.empty((rows, table.num_columns), np.int32)
    batch = table.combine_chunks().to_batches()[0]
    has_nulls = any(column.null_count for column in batch.columns)
    if has_nulls:
        batch = batch.cast(pa.schema(dict.fromkeys(batch.column_names, pa.float64())), safe=False)
    return batch.to_tensor(null_to_nan=has_nulls, row_major=False).to_numpy()
