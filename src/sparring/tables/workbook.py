"""Excel workbooks. The table is on the visible sheet that has the wanted columns."""

import io
import itertools
import operator
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from sparring.errors import InputError
from sparring.tables.columns import TITLE_ROWS, Column, header_fit, matching
from sparring.tables.grid import Grid, check_size
from sparring.tables.rows import grid_of_rows

_UNCALCULATED = "#UNCALCULATED!"
_RESULT = re.compile(rb"</(?:\w+:)?f>\s*(?:<(?:\w+:)?v>([^<]*))?")  # what is stored after a formula
_PERCENT = re.compile(r"[0#](\\?\s)?%")
_FIXED = re.compile(r"0+(?:\.(0+))?")


def parse_workbook(source: str, data: bytes, wanted: Sequence[Column]) -> Grid:
    book = _open(source, data)
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    tops = {(s.title, at): row for s in visible for at, row in enumerate(itertools.islice(_rows(s), TITLE_ROWS))}
    fits = {(name, at): header_fit(at, row, wanted) for (name, at), row in tops.items()}
    if len(fitting := [*dict.fromkeys(name for (name, _), fit in fits.items() if fit[0])]) > 1:
        raise InputError(f"{source}: the sheets '{fitting[0]}' and '{fitting[1]}' both fit. Hide all but one of them.")
    name, titles = max(fits, key=fits.__getitem__, default=(book.sheetnames[0], 0))
    header = [*itertools.dropwhile(operator.not_, tops.get((name, titles), [])[::-1])][::-1]  # without styled blanks
    rows = ((at, at, row[: len(header)]) for at, row in enumerate(_rows(book[name]), 1) if at > titles + 1)
    grid = grid_of_rows(f"{source}, sheet '{name}'", header, rows, wanted, "", False)
    for column in (grid.columns[at] for at, *_ in matching(header, wanted).values()):
        if _UNCALCULATED in column:
            fix = "Open the workbook in a spreadsheet program and save it"
            raise InputError(f"{source}, {grid.place(column.index(_UNCALCULATED))}: a formula has no result. {fix}.")
    return grid


def _open(source: str, data: bytes) -> Any:
    """The workbook with its formulas' results, or with the formulas themselves if nothing has calculated them."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(source, unpacked_bytes=sum(member.file_size for member in archive.infolist()))
    members = [archive.read(name) for name in archive.namelist() if name.endswith(".xml")]
    results = {found for member in members for found in _RESULT.findall(member)}
    blanks = {b"", b"0"} if b"fullCalcOnLoad" in archive.read("xl/workbook.xml") else {b""}
    merged = any(b"mergeCell " in member for member in members)  # which the quicker read-only mode does not show
    return openpyxl.load_workbook(io.BytesIO(data), read_only=not merged, data_only=bool(results - blanks))


def _rows(sheet: Any) -> Iterator[list[str]]:
    """A cell that is merged down a column counts in each of its rows."""
    if sheet.parent.read_only:
        sheet.reset_dimensions()  # some programs state too small a size
    merged = getattr(sheet, "merged_cells", ())
    tops = {place: sheet.cell(span.min_row, span.min_col) for span in merged for place in span.left}
    for row, cells in enumerate(sheet, 1):
        yield [_text(tops.get((row, column), cell)) for column, cell in enumerate(cells, 1)]


def _text(cell: Any) -> str:
    """A cell as the sheet shows it, but never rounded: 50%, an id 007, a model 1.50."""
    value = _UNCALCULATED if cell.data_type == "f" else cell.value
    if type(value) not in (int, float):
        return "" if value is None else unescape(str(value)).removesuffix(" 00:00:00" if cell.is_date else "")
    if _PERCENT.search(cell.number_format):
        return f"{100 * value:.15g}%"
    fixed = _FIXED.fullmatch(cell.number_format)
    if fixed and float(shown := f"{value:0{len(fixed[0])}.{len(fixed[1] or '')}f}") == value:
        return shown
    return f"{value:.15g}" if value % 1 else str(int(value))
