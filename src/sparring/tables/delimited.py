"""CSV and TSV: finding the header and the delimiter, and telling data from what surrounds it."""

import contextlib
import csv
import io
import itertools
import operator
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from sparring.errors import InputError
from sparring.tables.columns import Column, absent, matching, plain, require
from sparring.tables.grid import MAX_BYTES, MAX_COLUMNS, Grid, most_rows, too_long
from sparring.text import count_of, shorten

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",\t;|"
_TITLE_LINES, _TITLE_BYTES = 100, 2**18
_BATCH = 250  # rows: few enough that the garbage collector never wakes
_FEW = 4_000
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
    if not layout.header:
        raise InputError(f"{source}: the table has no rows.")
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
        self.anchor = self.required[0] if self.required else 0
        self.needed = operator.itemgetter(self.anchor, self.anchor, *self.required)  # two or more, to get a tuple
        suspects = ("", self.names[self.anchor])
        self.suspect = cache(lambda cell: plain(cell) in suspects)  # whether it may start a header or an empty row
        self.columns: list[list[str]] = [[] for _ in layout.header]
        self.rows, self.lines = array("q"), array("q")
        self.skipped: list[tuple[int, str]] = []
        self.short_rows, self.last_was_short = 0, False
        self.shared: list[dict[str, str]] = [{} for _ in layout.header]

    def read(self, data: bytes, quoting: Literal[0, 3]) -> Grid:
        layout = self.layout
        reader = csv.reader(
            _lines(data, layout),
            delimiter=layout.delimiter,
            skipinitialspace=layout.spaced,
            quoting=quoting,
            strict=True,
        )
        for batch in self._batches(reader):
            self._take(*batch)
        if self.last_was_short and self.short_rows == 1 and len(self.rows) > 1 and not data.endswith((b"\n", b"\r")):
            self._drop_last()
        while self.rows and self._is_note([column[-1] for column in self.columns]):
            self._drop_last()
        columns, rows, lines = self.columns, self.rows, self.lines
        return Grid(layout.header, columns, lambda at: _place(rows[at], lines[at]), layout.delimiter, self._warnings())

    def _batches(self, reader: "Reader") -> Iterator[tuple[list[list[str]], int, list[int]]]:
        """Rows under the header, with the number of the first and the line on which each starts."""
        top = self.layout.titles + 1
        number, lines = top, [top]
        rows: list[list[str]] = []
        try:
            next(reader, None)
            while True:
                number, rows, lines = number + (len(rows) or 1), [], [top + reader.line_num]
                for row in itertools.islice(reader, _BATCH):
                    rows.append(row)
                    lines.append(top + reader.line_num)
                if not rows:
                    return
                if number + len(rows) - 1 - top > most_rows(self.source, self.width):
                    raise too_long(self.source)
                yield rows, number, lines[:-1]
        except csv.Error as error:
            cause = "a quote is never closed" if "end of data" in str(error) else "text follows a closing quote"
            fix = 'Put the whole cell in quotes, and double each quote inside it ("").'
            raise _BadQuote(f"{self.source}, {_place(number + len(rows), lines[-1])}: {cause}. {fix}") from None

    def _take(self, rows: list[list[str]], first: int, lines: list[int]) -> None:
        """Keep the rows of data."""
        columns = list(zip(*rows, strict=True)) if set(map(len, rows)) == {self.width} else []
        if columns and self._all_plain(columns):
            self._store(columns, list(range(first, first + len(rows))), lines)
            self.last_was_short = False
        elif kept := [at for at, row in enumerate(rows) if self._is_data(row, first + at, lines[at])]:
            short = [len(rows[at]) < self.width for at in kept]
            self.short_rows, self.last_was_short = self.short_rows + sum(short), short[-1]
            padded = ((rows[at] + [""] * self.width)[: self.width] for at in kept)
            self._store(zip(*padded, strict=True), [first + at for at in kept], [lines[at] for at in kept])

    def _all_plain(self, columns: Sequence[Sequence[str]]) -> bool:
        """Whether no row needs a closer look: none lacks a required cell, or starts like the header."""
        return all(map(all, self.needed(columns))) and not any(map(self.suspect, set(columns[self.anchor])))

    def _store(self, columns: Iterable[Sequence[str]], numbers: list[int], lines: list[int]) -> None:
        """In a column of few values, equal cells share one string, which saves most of the memory."""
        for column, shared, cells in zip(self.columns, self.shared, columns, strict=True):
            column += map(shared.setdefault, cells, cells) if len(shared) < _FEW else cells
        self.rows.fromlist(numbers)
        self.lines.fromlist(lines)

    def _is_data(self, row: list[str], number: int, line: int) -> bool:
        if len(row) == self.width and all(self.needed(row)) and not self.suspect(row[self.anchor]):
            return True
        filled = list(filter(None, map(str.strip, row)))
        if not filled or all(map(operator.eq, map(plain, row), self.names)):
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
        row = [column.pop() for column in self.columns]
        self.skipped.append((self.lines.pop(), next(filter(str.strip, row))))
        self.rows.pop()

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
