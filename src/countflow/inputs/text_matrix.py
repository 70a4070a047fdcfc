"""Numbers from a delimited text or a worksheet, straight into one array."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from countflow.arrays import CountArray, Integers
from countflow.errors import InputError
from countflow.inputs.layout import split_line
from countflow.inputs.limits import MOST_REPORTED
from countflow.inputs.numbers import find_decimal_mark, parse_numbers
from countflow.inputs.text_table import TextTable
from countflow.inputs.values import CountsBuilder
from countflow.wording import joined

Block = tuple[Integers, pa.Table, CountArray]  # line numbers, text columns, numbers

THOUSAND = 1000


@dataclass(frozen=True)
class TextMatrix:
    table: TextTable
    decimal: str | None = None

    @property
    def source(self) -> str:
        return self.table.source

    @property
    def names(self) -> list[str]:
        return self.table.names

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> tuple[pd.DataFrame, CountArray]:
        """The `text` columns, labelled by position and indexed by line, and the `numeric` ones."""
        rows = self.table.count_lines()
        try:
            return self._gather(self._plain_blocks(text, numeric), rows, text, numeric)
        except InputError:
            raise
        except ValueError:
            pass  # leave the handler, which keeps the half-filled array alive
        return self._gather(self._spelled_blocks(text, numeric), rows, text, numeric)

    def _gather(
        self, blocks: Iterator[Block], rows: int, text: Sequence[int], numeric: Sequence[int]
    ) -> tuple[pd.DataFrame, CountArray]:
        builder, lines, labels = CountsBuilder(rows, len(numeric)), [], []
        for block_lines, block_labels, numbers in blocks:
            builder.append(numbers)
            lines.append(block_lines)
            labels.append(block_labels)
        if not len(builder.values):
            raise InputError(f"{self.source} has a header but no rows. Check that it is the right file.")
        frame = pa.concat_tables(labels).to_pandas(use_threads=False).set_axis(list(text), axis=1)
        return frame.set_axis(pd.Index(np.concatenate(lines), name="line")), builder.values

    def _plain_blocks(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Block]:
        """ValueError unless all numbers are spelled as programs spell them."""
        first_rows = (row for row in self.table.layout.head if len(row) == len(self.names))
        whole = all(row[column].isdigit() for row in first_rows for column in numeric[:10])
        largest = 0.0
        for line, block in self.table.row_blocks():
            if whole:
                try:
                    lines, labels, numbers = self.table.parse(line, block, text, numeric, pa.int32())
                except ValueError:
                    whole = False
            if not whole:
                lines, labels, numbers = self.table.parse(line, block, text, numeric, pa.float64())
            largest = largest if largest >= THOUSAND else numbers.max(initial=largest)
            yield lines, labels, numbers
        # Points may have set thousands apart, if no number reached a thousand or commas are the custom.
        doubtful = largest < THOUSAND or (self.decimal or self.table.layout.customary_decimal_mark) == ","
        if not whole and doubtful and self._decimal_mark(text, numeric) != ".":
            raise ValueError("points set thousands apart")

    def _text_blocks(
        self, text: Sequence[int], numeric: Sequence[int]
    ) -> Iterator[tuple[Integers, pa.Table, pa.Array]]:
        """The numeric cells as one array of text, column after column."""
        for line, block in self.table.row_blocks():
            lines, labels, cells = self.table.parse(line, block, text, numeric)
            yield lines, labels, pa.concat_arrays([column.combine_chunks() for column in cells.columns])

    def _decimal_mark(self, text: Sequence[int], numeric: Sequence[int]) -> str:
        if self.decimal:
            return self.decimal
        blocks = (cells for _, _, cells in self._text_blocks(text, numeric))
        mark, doubtful = find_decimal_mark(blocks, self.table.layout.customary_decimal_mark)
        if doubtful is None:
            return mark
        line = next(
            lines[position % len(lines)]
            for lines, _, cells in self._text_blocks(text, numeric)
            if (position := cells.index(doubtful).as_py()) >= 0
        )
        point, comma = (parse_numbers(pa.array([doubtful]), mark)[0] for mark in ".,")
        raise InputError(
            f"{self.source}, line {line}: '{doubtful}' can mean {point:g} or {comma:g}, and no other number "
            'settles it. Add `decimal: "."` to the config for the first, or `decimal: ","` for the second.'
        )

    def _spelled_blocks(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Block]:
        """Reads on after a cell that is no number, so that the message can name all such lines."""
        mark, first, wrong_lines = self._decimal_mark(text, numeric), "", list[int]()
        for lines, labels, cells in self._text_blocks(text, numeric):
            numbers = parse_numbers(cells, mark).reshape(len(numeric), len(lines)).T
            wrong = np.isnan(numbers)
            wrong_lines += lines[wrong.any(axis=1)].tolist()
            if not wrong_lines:
                yield lines, labels, numbers
            elif not first:
                row, column = divmod(int(wrong.argmax()), len(numeric))
                cell, label = cells[column * len(lines) + row].as_py(), labels.column(0)[row].as_py()
                problem = f"'{cell[:40]}' is not a number" if cell else "the cell is empty"
                first = (
                    f"line {lines[row]} ('{label[:40]}'), column '{self.names[numeric[column]]}': {problem}"
                )
        if wrong_lines:
            others = joined(map(str, wrong_lines[1:]), MOST_REPORTED)
            raise InputError(
                f"{self.source}, {first}. Write the count (0 where no read was seen), or delete the row."
                + (f" Other lines with such a cell: {others}." if others else "")
            )


def as_gct(table: TextTable) -> TextTable:
    """A GCT states its shape on line 2. Version 1.3 may describe the samples in rows below the header."""
    delimiter = table.layout.delimiter
    lines = next(table.blocks()).split("\n", 3)
    shape = [int(cell) for cell in split_line(lines[1], delimiter) if cell.isdecimal()]
    if len(shape) < 2 or len(lines) < 4:
        raise InputError(f"{table.source}, line 2: a GCT states its rows and columns here. Export it again.")
    sample_rows = shape[3] if len(shape) > 3 else 0
    layout = replace(table.layout, names=split_line(lines[2], delimiter), skipped_lines=3 + sample_rows)
    table = replace(table, layout=layout)
    if (rows := table.count_lines()) < shape[0]:
        raise InputError(
            f"{table.source} states {shape[0]:,} rows but has {rows:,}. Copy or export it again."
        )
    return table
