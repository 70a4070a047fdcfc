"""A delimited text or a worksheet, read block by block. Every row keeps its line number for messages."""

import csv
import io
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from countflow.arrays import Integers
from countflow.errors import InputError
from countflow.files import PathLike
from countflow.inputs.cells import count_newlines, read_columns, table_as_array, trimmed
from countflow.inputs.files import file_kind, text_blocks
from countflow.inputs.layout import Layout, Row, filled, find_layout, split_line
from countflow.inputs.limits import (
    MAX_BYTES_PER_COUNT,
    MAX_CELLS,
    MAX_TABLE_BYTES,
    check_limit,
    check_shape,
)

TEXT = pa.string()
FEWEST_FOOTNOTE_WORDS = 3
FEWEST_BLOCK_LINES = 1000  # the parser's cost is per column and block, so a wide matrix needs long blocks
LARGEST_BLOCK = 1 << 26
UNLIMITED = 1 << 62


@dataclass(frozen=True)
class TextTable:
    source: str
    blocks: Callable[[], Iterator[str]]
    layout: Layout
    first_line: str
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return self.layout.names

    def without_header(self) -> "TextTable":
        """The same table, its header being the first row."""
        layout = find_layout(next(self.blocks()), self.source, header=False)
        return replace(self, layout=layout)

    def count_lines(self, most_cells: int = MAX_CELLS, bytes_per_cell: int = MAX_BYTES_PER_COUNT) -> int:
        """An upper bound on the rows. It holds nothing, so too large a file is refused in little memory."""
        lines, size, width = -self.layout.skipped_lines, 0, len(self.names)
        for block in self.blocks():
            lines += count_newlines(block)
            size += len(block)
            check_shape(self.source, lines, width, most_cells)
            allowed = MAX_TABLE_BYTES + bytes_per_cell * lines * width
            check_limit(self.source, size, allowed, "bytes when unpacked")
        return max(lines, 0)

    def row_blocks(self) -> Iterator[tuple[int, str]]:
        """The text below the header: each block with the number of its first line."""
        skip = self.layout.skipped_lines
        line, pending, lines = skip + 1, "", 0
        for block in self.blocks():
            if skip:
                block, skip = block.split("\n", skip)[-1], 0
            pending += block
            lines += count_newlines(block)
            if lines >= FEWEST_BLOCK_LINES or len(pending) > LARGEST_BLOCK:
                yield line, pending
                line, pending, lines = line + lines, "", 0
        if pending:
            yield line, pending

    def parse(
        self, line: int, block: str, text: Sequence[int], others: Sequence[int] = (), kind: pa.DataType = TEXT
    ) -> tuple[Integers, pa.Table, Any]:
        """Line numbers, the `text` columns, and the `others`: as an array of numbers, or a table if text.

        Raises ValueError if a cell is not of that kind.
        """
        if self._may_be_regular(block):
            with suppress(ValueError):
                labels, cells = self._convert(block, text, others, kind)
                odd_start = pc.any(pc.match_substring_regex(labels.column(0), "^(#|$)")).as_py()
                if not odd_start and len(labels) == count_newlines(block):
                    return np.arange(line, line + len(labels)), labels, cells
        lines, tidy = self._tidy(line, block)
        return lines, *self._convert(tidy, text, others, kind)

    def _may_be_regular(self, block: str) -> bool:
        delimiter = self.layout.delimiter
        last_row = split_line(block[block.rfind("\n", 0, -1) + 1 :], delimiter)
        spaced_quotes = '"' in block and ' "' in block
        return delimiter != " " and not spaced_quotes and filled(last_row) > 1

    def _convert(
        self, block: str, text: Sequence[int], others: Sequence[int], kind: pa.DataType
    ) -> tuple[pa.Table, Any]:
        delimiter, width = self.layout.delimiter, len(self.names)
        table = read_columns(block, delimiter, width, dict.fromkeys(text, TEXT) | dict.fromkeys(others, kind))
        labels, cells = table.select(range(len(text))), table.select(range(len(text), table.num_columns))
        return trimmed(labels), trimmed(cells) if kind == TEXT else table_as_array(cells, len(table))

    def _tidy(self, line: int, block: str) -> tuple[Integers, str]:
        """One row a line, all of one width, without empty rows, comments and footnotes."""
        width = len(self.names)
        rows = []
        for number, row in self._split(line, block):
            if not any(row) or (row[0].startswith("#") and (filled(row) < max(width, 2) or len(row) > width)):
                continue
            if any(row[width:]):
                raise InputError(
                    f"{self.source}, line {number}: {len(row)} cells, but the table has {width} columns. "
                    "Name every column in the header, and put quotes around a cell that holds "
                    f"{self.layout.delimiter!r}."
                )
            rows.append((number, row))
        if width > 1:
            del rows[_first_footnote(rows) :]
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.layout.delimiter, lineterminator="\n")
        writer.writerows(row[:width] + [""] * (width - len(row)) for _, row in rows)
        return np.array([number for number, _ in rows], dtype=int), text.getvalue()

    def _split(self, line: int, block: str) -> Iterator[tuple[int, Row]]:
        delimiter = self.layout.delimiter
        lines = (text.strip(" ") + "\n" for text in block[:-1].split("\n"))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        number = line
        try:
            for row in reader:
                if any("\n" in cell and cell.count(delimiter) >= len(self.names) - 1 for cell in row):
                    raise csv.Error
                yield number, [cell.strip().replace("\n", " ") for cell in row]
                number = line + reader.line_num
        except csv.Error:
            raise InputError(
                f'{self.source}, line {number}: a cell opens a quote (") and does not close it, or is '
                "endless. Close or remove the quote."
            ) from None


def _first_footnote(rows: list[tuple[int, Row]]) -> int:
    """Footnotes are lone cells at the end: sentences, or set apart by an empty line."""
    first = len(rows)
    for position in range(len(rows) - 1, 0, -1):
        number, row = rows[position]
        if filled(row) > 1:
            break
        words = len("".join(row).split())
        apart = number > rows[position - 1][0] + 1 and words > 1
        if apart or (words >= FEWEST_FOOTNOTE_WORDS and first == position + 1):
            first = position
    return first


def open_table(
    path: PathLike,
    *,
    header: bool = True,
    expected: Collection[str] = (),
    worksheet: str | None = None,
    topic: str = "",
) -> TextTable:
    """Of several worksheets, the one called `worksheet` is read, or else the one that matches `topic`."""
    blocks: Callable[[], Iterator[str]] = partial(text_blocks, path, UNLIMITED)  # count_lines sets the limit
    notes: tuple[str, ...] = ()
    if file_kind(path) == "excel":
        from countflow.inputs.excel import worksheet_as_text

        text, notes = worksheet_as_text(path, worksheet, topic)
        blocks = partial(iter, [text])
    start = next(blocks(), "")
    layout = find_layout(start, str(path), header=header, expected=expected)
    return TextTable(str(path), blocks, layout, start[: start.find("\n")], notes)
