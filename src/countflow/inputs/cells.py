"""From regular lines of delimited text to columns of text or numbers. ValueError if a cell does not fit."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from countflow.arrays import CountArray

NEWLINE = ord("\n")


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
