"""CSV and TSV: finding the header and the delimiter, and telling data from what surrounds it."""

import contextlib
import csv
import io
import itertools
import operator
import re
from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from sparring.errors import InputError
from sparring.tables.columns import Column, absent, matching, plain, require
from sparring.tables.grid import MAX_BYTES, MAX_COLUMNS, Grid, most_rows, too_long
from sparring.text import count_of, shorten

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",\t;|"
_TITLE_LINES, _TITLE_BYTES = 100, 2**18
_BATCH = 20_000
_DECLARED = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|average|avg|mean|overall|count)( \w+)?[:\d., ]*", re.I)


class _Layout(NamedTuple):
    delimiter: str
    titles: int  # lines above the header
    header: list[str]

    @property
    def spaced(self) -> bool:
        """Whether a space follows each delimiter, as people type them."""
        return len(self.header) > 1 and all(cell.startswith(" ") for cell in self.header[1:] if cell)


def parse_delimited(source: str, data: bytes, wanted: Sequence[Column]) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    layout = _layout(data, wanted)
    most_rows(source, len(layout.header))
    require(source, layout.header, wanted)
    try:
        return _Body(source, layout, wanted).read(data, csv.QUOTE_MINIMAL)
    except _BadQuote:
        # Programs often write TSV with no quoting at all. Then every line has the same number of tabs.
        if layout.delimiter != "\t" or len({line.count("\t") for line in _lines(data, layout) if line.strip()}) > 1:
            raise
        return _Body(source, layout, wanted).read(data, csv.QUOTE_NONE)


def _layout(data: bytes, wanted: Sequence[Column]) -> _Layout:
    """The first line that has the required columns under some delimiter, or else the one that comes nearest."""
    declared = _DECLARED.match(data)
    lines = io.StringIO(data[:_TITLE_BYTES].decode(errors="ignore"), newline="").readlines()[:_TITLE_LINES]
    best, best_merit = _Layout(",", 0, []), (False, -1, 0)
    for titles in range(bool(declared), len(lines)):
        for delimiter in declared[1].decode() if declared else _DELIMITERS:
            layout = _Layout(delimiter, titles, _first_row(lines[titles:], delimiter))
            if layout.spaced:
                names = _first_row(lines[titles:], delimiter, spaced=True)
                layout = layout._replace(header=[names[0], *(f" {name}" for name in names[1:])])
            header = layout.header[: MAX_COLUMNS + 1]
            found = len(matching(header, wanted))
            merit = (found > 0 and not absent(header, wanted), found, sum(bool(cell.strip()) for cell in header))
            if merit > best_merit:
                best, best_merit = layout, merit
        if best_merit[0]:
            break
    return best


def _first_row(lines: list[str], delimiter: str, spaced: bool = False) -> list[str]:
    with contextlib.suppress(csv.Error):
        return next(csv.reader(lines[:10], delimiter=delimiter, skipinitialspace=spaced))
    return []


def _lines(data: bytes, layout: _Layout) -> "itertools.islice[str]":
    return itertools.islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), layout.titles, None)


class _BadQuote(InputError):
    """A quoted cell that does not end properly."""


class _Body:
    """The rows under a header."""

    def __init__(self, source: str, layout: _Layout, wanted: Sequence[Column]) -> None:
        self.source, self.layout, self.width = source, layout, len(layout.header)
        self.names = [plain(cell) for cell in layout.header]
        found = matching(layout.header, wanted)
        self.required = [found[column.name][0] for column in wanted if column.required]
        self.cells: list[str] = []
        self.rows, self.lines = array("q"), array("q")
        self.skipped: list[tuple[int, str]] = []
        self.short_rows = 0

    def read(self, data: bytes, quoting: Literal[0, 3]) -> Grid:
        layout = self.layout
        reader = csv.reader(
            _lines(data, layout),
            delimiter=layout.delimiter,
            skipinitialspace=layout.spaced,
            quoting=quoting,
            strict=True,
        )
        last_was_short = self._take(reader)
        if last_was_short and self.short_rows == 1 and len(self.rows) > 1 and not data.endswith((b"\n", b"\r")):
            self._drop_last()
        while self.rows and self._is_note(self.cells[-self.width :]):
            self._drop_last()
        columns = [self.cells[at :: self.width] for at in range(self.width)]
        rows, lines = self.rows, self.lines
        return Grid(layout.header, columns, lambda at: _place(rows[at], lines[at]), layout.delimiter, self._warnings())

    def _take(self, reader: "Reader") -> bool:
        """Keep the rows of data, and say whether the last had too few cells."""
        width, titles = self.width, self.layout.titles
        last = titles + 1 + most_rows(self.source, width)
        anchor = self.required[0] if self.required else 0
        needed = operator.itemgetter(anchor, anchor, *self.required)  # two or more, to get a tuple
        ordinary: set[str] = set()  # values of the anchor column that are known not to start a header
        batch: list[str] = []
        number, line, short = titles, titles + 1, False
        try:
            next(reader, None)
            number, line = number + 1, titles + reader.line_num + 1
            for row in reader:
                number += 1
                if len(row) == width and row[anchor] in ordinary and "" not in needed(row):
                    keep, short = True, False
                elif keep := self._is_data(row, number, line):
                    short = len(row) < width
                    self.short_rows += short
                    row = (row + [""] * width)[:width]
                    if row[anchor] not in ordinary and plain(row[anchor]) not in ("", self.names[anchor]):
                        ordinary.add(row[anchor])
                if keep:
                    batch += row
                    self.rows.append(number)
                    self.lines.append(line)
                    if len(batch) > _BATCH:
                        self._store(batch)
                if number > last:
                    raise too_long(self.source)
                line = titles + reader.line_num + 1
        except csv.Error as error:
            cause = "a quote is never closed" if "end of data" in str(error) else "text follows a closing quote"
            fix = 'Put the whole cell in quotes, and double each quote inside it ("").'
            raise _BadQuote(f"{self.source}, {_place(number + 1, line)}: {cause}. {fix}") from None
        self._store(batch)
        return short

    def _store(self, batch: list[str]) -> None:
        """Equal cells share one string, which saves most of the memory."""
        self.cells += map(dict[str, str]().setdefault, batch, batch)
        batch.clear()

    def _is_data(self, row: list[str], number: int, line: int) -> bool:
        filled = [cell for cell in map(str.strip, row) if cell]
        if not filled or all(plain(cell) == name for cell, name in zip(row, self.names, strict=False)):
            return False
        lacking = any(at >= len(row) or not row[at].strip() for at in self.required)
        if lacking and (filled[0].startswith("# ") or (_TOTAL.fullmatch(filled[0]) and not self._lacks_one_value(row))):
            self.skipped.append((line, filled[0]))
            return False
        if any(map(str.strip, row[self.width :])):
            raise InputError(
                f"{self.source}, {_place(number, line)}: {len(row)} cells under a header of {self.width}. "
                f"Put quotes round any cell that holds {self.layout.delimiter!r}."
            )
        return True

    def _lacks_one_value(self, row: list[str]) -> bool:
        """A model may be named `mean`: its row has every name, and lacks only the last required cell."""
        return len(self.required) > 2 and all(at < len(row) and row[at].strip() for at in self.required[:-1])

    def _is_note(self, row: list[str]) -> bool:
        lone = sum(bool(cell.strip()) for cell in row) == 1
        return lone and any(not row[at].strip() for at in self.required) and len(self.rows) > 1

    def _drop_last(self) -> None:
        self.skipped.append((self.lines.pop(), next(cell for cell in self.cells[-self.width :] if cell.strip())))
        self.rows.pop()
        del self.cells[-self.width :]

    def _warnings(self) -> list[str]:
        if not self.skipped:
            return []
        line, start = min(self.skipped)
        return [
            f"{self.source}: left out {count_of(len(self.skipped), 'row')} of totals, notes or cut-off text, "
            f"the first on line {line}: '{shorten(start, 40)}'."
        ]


def _place(row: int, line: int) -> str:
    """The row that a spreadsheet shows, and the line that an editor does, if it differs."""
    return f"row {row}" if row == line else f"row {row} (line {line})"
