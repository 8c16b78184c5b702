"""The rows under a header, in a CSV file or a sheet: telling the data from what people put round it."""

import operator
import re
from array import array
from collections.abc import Iterable, Sequence
from functools import cache

from sparring.errors import InputError
from sparring.spool import Spool
from sparring.tables.columns import Column, matching, plain, require
from sparring.tables.grid import MAX_CELLS, Grid, check_size
from sparring.text import count_of, shorten

_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|average|avg|mean|overall|count)( \w+)?[:\d., ]*", re.I)
_OPENING = 60  # characters of a cell, which are enough to tell most rows from a repeated header
Row = tuple[int, int, list[str]]  # the number that a spreadsheet shows, the line that an editor shows, and the cells


def row_place(number: int, line: int) -> str:
    return f"row {number}" if number == line else f"row {number} (line {line})"


def grid_of_rows(
    source: str,
    header: list[str],
    rows: Iterable[Row],
    wanted: Sequence[Column],
    delimiter: str,
    unfinished: bool,
    spooled: bool = False,
) -> Grid:
    """Leaves out empty rows, repeated headers, totals and notes. `unfinished` says that the last line has no end."""
    require(source, header, wanted)
    found, width, names = matching(header, wanted), len(header), [plain(cell) for cell in header]
    required = [found[column.name][0] for column in wanted if column.required]
    anchor = required[0] if required else 0
    needed = operator.itemgetter(anchor, anchor, *required)  # two or more, to get a tuple
    may_be_no_data = cache(lambda opening: plain(opening) in ("", plain(header[anchor][:_OPENING])))
    cells = Spool[str]() if spooled else list[str]()
    numbers, lines, short, skipped = array("q"), array("q"), [], []
    for number, line, row in rows:
        if len(row) != width or not row or "" in needed(row) or may_be_no_data(row[anchor][:_OPENING]):
            filled = list(filter(None, map(str.strip, row)))
            if not filled or all(map(operator.eq, map(plain, row), names)):
                continue
            lacking = [at for at in required if at >= len(row) or not row[at].strip()]
            # A model may be named `mean`: its row has every name, and lacks only the last required cell.
            is_total = _TOTAL.fullmatch(filled[0]) and not (len(required) > 2 and lacking == required[-1:])
            if lacking and (filled[0].startswith("# ") or is_total):
                skipped.append((line, filled[0]))
                continue
            if any(map(str.strip, row[width:])):
                cause = f"{len(row)} cells under a header of {width}. Put quotes round any that holds {delimiter!r}"
                raise InputError(f"{source}, {row_place(number, line)}: {cause}.")
            short += [line] * (len(row) < width)
            row = (row + [""] * width)[:width]
        cells.extend(row)
        numbers.append(number)
        lines.append(line)
        if len(cells) > MAX_CELLS:
            break
    check_size(source, width, len(lines))
    while len(lines) > 1:
        last = list(cells[(len(lines) - 1) * width : len(lines) * width])
        if not ((unfinished and short == [lines[-1]]) or _is_note(last, required)):
            break
        skipped.append((lines.pop(), next(filter(str.strip, last))))
    warnings = [
        f"{source}: left out {count_of(len(skipped), 'row')} of totals, notes or cut-off text, "
        f"the first on line {line}: '{shorten(start, 40)}'."
        for line, start in sorted(skipped)[:1]
    ]
    columns = [cells[at : len(lines) * width : width] for at in range(width)]
    return Grid(header, columns, lambda at: row_place(numbers[at], lines[at]), warnings, False, delimiter)


def _is_note(row: list[str], required: list[int]) -> bool:
    return sum(bool(cell.strip()) for cell in row) == 1 and any(not row[at].strip() for at in required)
