"""A worksheet as tab-separated text, so that one reader serves both."""

import csv
import datetime
import io
import re
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from countflow.errors import InputError, did_you_mean, listed
from countflow.files import PathLike
from countflow.inputs.files import damage_reported
from countflow.inputs.limits import MAX_TABLE_BYTES, MAX_TEXT_CELLS, check_limit

LONGEST_WHOLE_NUMBER = 1e15  # Excel keeps 15 digits
ROW_NUMBER = re.compile(rb'<(?:\w+:)?row [^>]*?r="(\d{1,9})"')
COLUMN_LETTERS = re.compile(rb' r="([A-Z]{1,4})\d')
SHARED_STRING_USE = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})<')
SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>")


def worksheet_as_text(path: PathLike, name: str | None, topic: str) -> tuple[str, tuple[str, ...]]:
    """The text, with a line for each row of the worksheet, and a note if there was a choice."""
    with damage_reported(path, CalamineError, zipfile.BadZipFile, zlib.error, OSError, RuntimeError):
        if zipfile.is_zipfile(path):
            _check_unpacked_size(path)
        with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if name is not None and name not in book.sheet_names:
                raise InputError(
                    f"{path} has no worksheet '{name}', only {listed(book.sheet_names)}."
                    + did_you_mean(name, book.sheet_names)
                )
            visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            ranked = [name] if name else sorted(visible, key=lambda s: not re.search(topic, s, re.IGNORECASE))
            sheets = (_worksheet(book, candidate) for candidate in ranked)
            sheet = next((s for s in sheets if s.height > 1 and (s.width > 1 or len(ranked) == 1)), None)
            if sheet is None:
                raise InputError(f"{path} has no worksheet with a table. Check that it is the right file.")
            text = io.StringIO()
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            writer.writerows(map(_cell_text, row) for row in _rows(sheet))
    note = f"Of the worksheets of {path} ({listed(visible)}), '{sheet.name}' was read."
    return text.getvalue(), (note,) if len(ranked) > 1 else ()


def _worksheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    # Newer releases want to be asked for merged cells, with a keyword that conda-forge's release lacks.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return book.get_sheet_by_name(name)


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged downwards, such as a group beside its samples, holds for each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        if value.is_integer() and abs(value) < LONGEST_WHOLE_NUMBER:
            return str(int(value))
        text = repr(value)
        return text + "0" if text[-4:-3] == "." else text  # 1.234 could be taken for a thousand
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return " ".join(str(value).splitlines())


def _check_unpacked_size(path: PathLike) -> None:
    """The reader holds the whole rectangle around the cells, and a copy of a shared text for each use."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if not any(member.filename.endswith("workbook.xml") for member in members):
            raise InputError(
                f"{path} is a zip archive, but no .xlsx workbook. Unpack it, or save it as .xlsx."
            )
        check_limit(path, sum(member.file_size for member in members), MAX_TABLE_BYTES, "bytes when unpacked")
        shared = b"".join(archive.read(m) for m in members if m.filename.endswith("sharedStrings.xml"))
        lengths = [len(text) for text in SHARED_STRING_END.split(shared, MAX_TEXT_CELLS)]
        for member in members:
            if "worksheets/" not in member.filename:
                continue
            xml = archive.read(member)
            rows = max((int(match[1]) for match in ROW_NUMBER.finditer(xml)), default=0)
            columns = max(
                map(_column_number, {match[1] for match in COLUMN_LETTERS.finditer(xml)}), default=0
            )
            check_limit(
                f"A worksheet of {path}", rows * columns, MAX_TEXT_CELLS, "cells, empty ones included"
            )
            uses = (int(match[1]) for match in SHARED_STRING_USE.finditer(xml))
            text_size = sum(lengths[use] for use in uses if use < len(lengths))
            check_limit(path, text_size, MAX_TABLE_BYTES, "bytes when unpacked")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
