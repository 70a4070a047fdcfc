"""A Parquet file, read in batches of rows."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from countflow.arrays import CountArray
from countflow.errors import InputError
from countflow.files import PathLike
from countflow.inputs.cells import table_as_array
from countflow.inputs.files import damage_reported
from countflow.inputs.limits import (
    MAX_BYTES_PER_COUNT,
    MAX_TABLE_BYTES,
    MAX_TEXT_CELLS,
    check_limit,
    check_shape,
)
from countflow.inputs.values import CountsBuilder

CELLS_PER_BATCH = 1 << 22
UNNAMED_INDEX = "__index_level_0__"


class ParquetMatrix:
    notes: tuple[str, ...] = ()

    def __init__(self, path: PathLike) -> None:
        self.source = str(path)
        with damage_reported(path, pa.ArrowException, OSError):
            self._metadata = metadata = pq.read_metadata(path)
            self._schema = metadata.schema.to_arrow_schema()
        check_shape(path, metadata.num_rows, metadata.num_columns)
        unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        allowed = MAX_TABLE_BYTES + MAX_BYTES_PER_COUNT * metadata.num_rows * metadata.num_columns
        check_limit(path, unpacked, allowed, "bytes when unpacked")
        if not metadata.num_rows:
            raise InputError(f"{path} has no rows. Check that it is the right file.")
        # pandas stores its index last.
        index = (self._schema.pandas_metadata or {}).get("index_columns", [])
        flat = [field.name for field in self._schema if not pa.types.is_nested(field.type)]
        self._fields = sorted(flat, key=lambda name: name not in index)
        if len(set(flat)) < len(flat):
            raise InputError(f"{path} has two columns of one name. Give each its own.")
        self.names = ["" if name == UNNAMED_INDEX else name.strip() for name in self._fields]

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> tuple[pd.DataFrame, CountArray]:
        """The `text` columns, labelled by position and indexed by row, and the `numeric` ones."""
        fields = [self._fields[column] for column in numeric]
        for field in map(self._schema.field, fields):
            if not (pa.types.is_integer(field.type) or pa.types.is_floating(field.type)):
                raise InputError(
                    f"{self.source}: the column '{field.name}' holds {field.type}. Store numbers."
                )
        builder = CountsBuilder(self._metadata.num_rows, len(fields))
        with (
            damage_reported(self.source, pa.ArrowException, OSError),
            pq.ParquetFile(self.source, metadata=self._metadata, pre_buffer=False) as file,
        ):
            size = CELLS_PER_BATCH // max(len(fields), 1)
            for batch in file.iter_batches(size, columns=fields, use_threads=False) if fields else ():
                builder.append(table_as_array(pa.table(batch.select(fields)), len(batch)))
            return self._text(text), builder.values

    def as_text(self) -> pd.DataFrame:
        check_shape(self.source, self._metadata.num_rows, len(self.names), MAX_TEXT_CELLS)
        return self.read(range(len(self.names)), [])[0].set_axis(self.names, axis=1)

    def _text(self, positions: Sequence[int]) -> pd.DataFrame:
        fields = [self._fields[column] for column in positions]
        # As dictionaries first: a long text that every row repeats takes little room in the file.
        with pq.ParquetFile(self.source, metadata=self._metadata, read_dictionary=fields) as file:
            table = file.read(fields, use_threads=False).select(fields)
        chunks = (chunk for column in table.columns for chunk in column.chunks)
        size = sum(
            pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
            for chunk in chunks
            if pa.types.is_dictionary(chunk.type)
        )
        check_limit(self.source, size, MAX_TABLE_BYTES, "bytes of text when unpacked")
        cells = [pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("") for column in table.columns]
        frame = pa.table(cells, names=fields).to_pandas(use_threads=False).set_axis(list(positions), axis=1)
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
