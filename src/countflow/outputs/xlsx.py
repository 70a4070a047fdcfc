"""DataFrames as an Excel file (ECMA-376 SpreadsheetML), in which text is never a formula or a date.

The cells are built a column at a time by Arrow: the spreadsheet libraries, which take a call for each cell,
would need longer for one contrast than all the rest of a run.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from html import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.files import PathLike, replacing
from countflow.outputs.tables import as_strings, concatenated

# Excel's limits
MOST_ROWS = 1_048_575  # below the header
LONGEST_TEXT = 32_767
LONGEST_SHEET_NAME = 31

ROWS_PER_BLOCK = 20_000
NARROWEST_COLUMN, WIDEST_COLUMN = 15, 60
TEXT, HEADER, NUMBER_HEADER, WHOLE, DECIMALS, SCIENTIFIC = range(1, 7)  # the styles of cells
NOT_IN_XML = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_FONT = '<sz val="11"/><name val="Calibri"/>'
_RIGHT = 'applyAlignment="1"><alignment horizontal="right" indent="2"/></xf>'  # clear of the filter's button
# Number format 49 is "text": it keeps SEPT2 a name even when the cell is edited. 1 is 0, and 11 is 0.00E+00.
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><numFmts count="1"><numFmt numFmtId="164" formatCode="0.000"/></numFmts>'
    f'<fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="7"><xf numFmtId="0" fontId="0" xfId="0"/>'
    '<xf numFmtId="49" fontId="0" xfId="0" applyNumberFormat="1"/>'
    '<xf numFmtId="49" fontId="1" xfId="0" applyNumberFormat="1" applyFont="1"/>'
    f'<xf numFmtId="49" fontId="1" xfId="0" applyNumberFormat="1" applyFont="1" {_RIGHT}'
    f'<xf numFmtId="1" fontId="0" xfId="0" applyNumberFormat="1" {_RIGHT}'
    f'<xf numFmtId="164" fontId="0" xfId="0" applyNumberFormat="1" {_RIGHT}'
    f'<xf numFmtId="11" fontId="0" xfId="0" applyNumberFormat="1" {_RIGHT}</cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


def sheet_name(wanted: str, taken: Iterable[str], suffix: str = "") -> str:
    """The nearest name that Excel allows and that differs, in any letter case, from those taken."""
    used = {"history", *(name.casefold() for name in taken)}
    stem = re.sub(r"[][:*?/\\'\x00-\x1f]", "_", wanted)
    endings = (suffix + (f" ({number})" if number > 1 else "") for number in range(1, len(used) + 2))
    names = (stem[: LONGEST_SHEET_NAME - len(ending)] + ending for ending in endings)
    return next(name for name in names if name.casefold() not in used)


def write_xlsx(path: PathLike, sheets: Mapping[str, pd.DataFrame]) -> None:
    """A worksheet for each frame, without its index. The names must come from `sheet_name`."""
    parts: dict[str, Iterable[str | pa.Buffer]] = {name: [xml] for name, xml in _package(sheets).items()}
    for number, frame in enumerate(sheets.values(), 1):
        parts[f"xl/worksheets/sheet{number}.xml"] = _worksheet(frame)
    with (
        replacing(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, pieces in parts.items():
            with archive.open(name, "w") as member:  # dated 1980, so that the bytes repeat
                member.write(_DECLARATION.encode())
                for piece in pieces:
                    member.write(piece.encode() if isinstance(piece, str) else piece)


def _package(frames: Mapping[str, pd.DataFrame]) -> dict[str, str]:
    """The parts that say what the file holds."""
    targets = [("worksheet", f"worksheets/sheet{number}.xml") for number in range(1, len(frames) + 1)]
    targets.append(("styles", "styles.xml"))
    overrides = "".join(
        f'<Override PartName="/xl/{target}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, target in [("sheet.main", "workbook.xml"), *targets]
    )
    sheets = "".join(
        f'<sheet name="{escape(name)}" sheetId="{number}" r:id="rId{number}"/>'
        for number, name in enumerate(frames, 1)
    )
    filters = "".join(
        f'<definedName name="_xlnm._FilterDatabase" localSheetId="{number}" hidden="1">'
        f"'{escape(name)}'!$A$1:${_column_letters(frame.shape[1])}${len(frame) + 1}</definedName>"
        for number, (name, frame) in enumerate(frames.items())
    )
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
        ),
        "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
            f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets>"
            f"<definedNames>{filters}</definedNames></workbook>"
        ),
        "xl/_rels/workbook.xml.rels": _relationships(targets),
        "xl/styles.xml": _STYLES,
    }


def _relationships(targets: list[tuple[str, str]]) -> str:
    items = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{items}</Relationships>'


def _worksheet(frame: pd.DataFrame) -> Iterator[str | pa.Buffer]:
    """The first column stays in view, and so does the header, which can filter and sort."""
    area = f"A1:{_column_letters(frame.shape[1])}{len(frame) + 1}"
    widths = "".join(
        f'<col min="{number}" max="{number}" width="{_width(str(name), column)}" customWidth="1"/>'
        for number, (name, column) in enumerate(frame.items(), 1)
    )
    columns = [column for _, column in frame.items()]
    styles = [_style(column) for column in columns]
    header = "".join(
        _text_cells(pa.array([str(column.name)]), HEADER if style == TEXT else NUMBER_HEADER)[0].as_py()
        for column, style in zip(columns, styles, strict=True)
    )
    yield (
        f'<worksheet xmlns="{_MAIN}"><dimension ref="{area}"/><sheetViews><sheetView workbookViewId="0">'
        '<pane xSplit="1" ySplit="1" topLeftCell="B2" activePane="bottomRight" state="frozen"/>'
        "</sheetView></sheetViews>"
        f'<cols>{widths}</cols><sheetData><row r="1">{header}</row>'
    )
    for start in range(0, len(frame), ROWS_PER_BLOCK):
        rows = slice(start, start + ROWS_PER_BLOCK)
        cells = [_cells(column.iloc[rows], style) for column, style in zip(columns, styles, strict=True)]
        numbers = pa.array(np.arange(len(cells[0])) + start + 2).cast(pa.string())
        yield concatenated(_joined('<row r="', numbers, '">', *cells, "</row>"))
    yield f'</sheetData><autoFilter ref="{area}"/></worksheet>'


def _column_letters(number: int) -> str:
    rest, last = divmod(number - 1, 26)
    return (_column_letters(rest) if rest else "") + chr(ord("A") + last)


def _width(name: str, column: pd.Series) -> int:
    texts = [] if column.dtype.kind in "iuf" else column.head(100).dropna().astype(str).tolist()
    return min(max(NARROWEST_COLUMN, *(len(text) + 5 for text in [name, *texts])), WIDEST_COLUMN)


def _joined(*pieces: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _style(column: pd.Series) -> int:
    """How the column is shown; a cell keeps every digit. Probabilities may be too small for decimals."""
    if column.dtype.kind not in "iuf":
        return TEXT
    values = column.dropna().to_numpy(float)
    if (values == np.rint(values)).all():
        return WHOLE
    return SCIENTIFIC if values.min() >= 0 and values.max() <= 1 and values.min() < 0.001 else DECIMALS


def _cells(column: pd.Series, style: int) -> pa.Array:
    """A missing value is an empty cell."""
    if style == TEXT:
        return _text_cells(as_strings(column), TEXT).fill_null("<c/>")
    values = column.to_numpy(float, na_value=np.nan)
    # Excel has neither subnormal numbers nor infinity.
    values = np.where(np.abs(values) < np.finfo(float).tiny, 0, values)
    cells = _joined(f'<c s="{style}"><v>', pa.array(values, from_pandas=True).cast(pa.string()), "</v></c>")
    if (infinite := np.isinf(values)).any():
        words = pa.array(np.where(values[infinite] > 0, "Inf", "-Inf"))
        cells = pc.replace_with_mask(cells, pa.array(infinite), _text_cells(words, TEXT))
    return cells.fill_null("<c/>")


def _text_cells(texts: pa.Array, style: int) -> pa.Array:
    too_long = pc.greater(pc.utf8_length(texts), LONGEST_TEXT)
    if pc.any(too_long).as_py():
        start = pc.utf8_slice_codeunits(texts, 0, LONGEST_TEXT - 1)
        texts = pc.if_else(too_long, _joined(start, "…"), texts)
    if pc.any(pc.match_substring_regex(texts, f"[&<>]|_x|{NOT_IN_XML}")).as_py():
        for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
            texts = pc.replace_substring(texts, character, entity)
        texts = pc.replace_substring_regex(texts, "_(x[0-9A-Fa-f]{4}_)", r"_x005F_\1")  # Excel's own escape
        texts = pc.replace_substring_regex(texts, NOT_IN_XML, "\ufffd")
    return _joined(f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">', texts, "</t></is></c>")
