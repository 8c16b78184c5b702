"""A table that has been read, and its columns as text, names, numbers or data."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring.errors import InputError
from sparring.spool import like
from sparring.tables.columns import Column, matching, require
from sparring.tables.grid import Grid
from sparring.tables.json_values import as_data, as_text
from sparring.tables.labels import Labels, encode, folded, tidy
from sparring.tables.numbers import Refusal, parse_numbers, replace_decimal_commas
from sparring.text import shorten


class Table:
    """Columns go by the `name` that they were asked for, or by their header. Rows count from 0.

    `warnings` says what was left out or assumed, and should be shown to the user.
    """

    def __init__(self, path: Path, grid: Grid, wanted: Sequence[Column], warnings: Sequence[str] = ()) -> None:
        if not grid.columns or not grid.columns[0]:
            raise InputError(f"{path}: the table has no rows.")
        require(str(path), grid.header, wanted)
        self.path, self.warnings, self._grid = path, [*warnings, *grid.warnings], grid
        self._found = matching(grid.header, wanted)
        self._absent = {column.name for column in wanted} - self._found.keys()
        self.header = list(dict.fromkeys(cell.strip() for cell in grid.header if cell.strip()))
        for name in self._found:
            self.cells(name)

    def __len__(self) -> int:
        return len(self._grid.columns[0])

    def __contains__(self, column: str) -> bool:
        return bool(self._positions(column))

    def heading(self, column: str) -> str:
        """How the file heads a column."""
        return self._grid.header[self._positions(column)[0]].strip()

    def place(self, row: int) -> str:
        """The file and the row, for a message."""
        return f"{self.path}, {self._grid.place(row)}"

    def error(self, row: int, column: str, cause: str) -> InputError:
        """An error about one cell. `cause` goes on from its value, as in "is not a number"."""
        value = shorten(self.text(column)[row].strip(), 60)
        subject = f"{self.heading(column)} '{value}'" if value else f"'{self.heading(column)}'"
        return InputError(f"{self.place(row)}: {subject} {cause}.")

    def text(self, column: str) -> list[str]:
        """Each cell verbatim. An absent column and JSON's null are empty, and nested JSON is spelled as JSON."""
        cells = self.cells(column)
        if set(map(type, cells)) == {str} and (not self._grid.typed or all(map(str.isascii, cells))):
            return list(cells)
        return list(self._converted(column, as_text))

    def with_decimal_points(self, column: str) -> list[str]:
        """Each cell's text, with `0,125` as `0.125` if the file writes decimal commas. That adds a warning."""
        cells = self.text(column)
        if self._grid.typed:
            return cells
        changed = replace_decimal_commas(dict.fromkeys(cells), self._grid.delimiter == ";", self._refusal(column))
        for old, new in list(changed.items())[:1]:
            read = f"'{shorten(old, 40)}' was read as '{shorten(new, 40)}', since the file writes decimal commas"
            self.warnings.append(f"{self.place(cells.index(old))}: {read}. In a list, put a space after each comma.")
        return [changed.get(cell, cell) for cell in cells]

    def data(self, column: str) -> Sequence[Any]:
        """Each cell as JSON has it: lists, objects, numbers and None. The cells of a CSV file are text."""
        return self._converted(column, as_data)

    def rows(self) -> list[dict[str, str]]:
        """Every row's text, under each header of the file and each name that was asked for and found."""
        columns = {name: self.text(name) for name in (*self.header, *self._found)}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def labels(self, *columns: str, blank: bool = False, alike: bool = False) -> Labels:
        """Columns that share one set of names, without the space round them.

        Empty cells are refused unless `blank`, and names that differ only by case or space unless `alike`.
        """
        labels = encode([self.text(column) for column in columns])

        def first(code: int) -> tuple[int, str]:
            row, column = np.argwhere(code == labels.codes.T)[0]
            return int(row), columns[column]

        if not blank and not labels.names[0]:
            raise self.error(*first(0), "is empty. Fill it in, or delete the row")
        seen: dict[str, int] = {}
        for code, name in enumerate(() if alike else labels.names):
            if (twin := seen.setdefault(folded(name), code)) != code:
                earlier, later = sorted((twin, code), key=first)
                other = f"'{shorten(labels.names[earlier], 60)}' ({self._grid.place(first(earlier)[0])})"
                fix = "Spell them alike if they are the same, and rename one if not"
                raise self.error(*first(later), f"differs only by case, space or a full stop from {other}. {fix}")
        return labels

    def numbers(self, column: str, value_of: Callable[[str], float | None] = lambda _: None) -> NDArray[np.float64]:
        """Each cell's value, or NaN if it is empty or `NA`. `value_of` is asked first, and can give words a value."""
        cells = self.text(column)
        distinct = dict.fromkeys(cells)
        values = {cell: value for cell in distinct if (value := value_of(tidy(cell))) is not None}
        # A semicolon is the sign of a locale in which a point may group thousands.
        usual_mark = None if self._grid.delimiter == ";" else "."
        values |= parse_numbers([cell for cell in distinct if cell not in values], usual_mark, self._refusal(column))
        return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))

    def _refusal(self, column: str) -> Refusal:
        return lambda cell, cause: self.error(self.text(column).index(cell), column, cause)

    def _positions(self, column: str) -> list[int]:
        if column in self._found or column in self._absent:
            return self._found.get(column, [])
        return matching(self._grid.header, [Column(column, chosen=column)]).get(column, [])

    def cells(self, column: str) -> Sequence[Any]:
        """Each cell as its format's parser gave it.

        Columns under one heading are one column, if no row fills two of them differently.
        """
        positions = self._positions(column)
        if not positions:
            return [None] * len(self)
        cells = self._grid.columns[positions[0]]
        for at in positions[1:]:
            pairs = list(zip(cells, self._grid.columns[at], strict=True))
            for row, (one, other) in enumerate(pairs):
                if one not in ("", None) and other not in ("", None, one):
                    which = f"columns {positions[0] + 1} and {at + 1} are both headed '{self.heading(column)}'"
                    raise InputError(f"{self.place(row)}: {which}, and they differ. Rename or delete one.")
            cells = [other if one in ("", None) else one for one, other in pairs]
        return cells

    def _converted(self, column: str, convert: Callable[[Any], Any]) -> Sequence[Any]:
        converted = like(cells := self.cells(column))
        try:
            converted.extend(map(convert, cells))
        except ValueError as error:
            raise InputError(f"{self.place(len(converted))}: '{self.heading(column)}': {error}.") from None
        return converted
