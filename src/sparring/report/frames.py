"""A report's tables as plain values, for data frames and files."""

import itertools
from collections.abc import Container, Sequence

from sparring.report.sections import Amount, Cell, Section
from sparring.stats.intervals import Estimate
from sparring.text import words

Plain = str | int | float | None
Row = dict[str, Plain]
_BOUNDS = ("low", "high", "n")


def tables(sections: Sequence[Section]) -> dict[str, list[Row]]:
    """Each section that has rows, under a name that suits a file, such as `cost_by_model`.

    Shares are fractions of 1, at full precision. A column `X` of estimates holds their values, and is followed by
    `X_low`, `X_high` and `X_n`. All rows of a table have the same keys.
    """
    found: dict[str, list[Row]] = {}
    for section in sections:
        if section.rows:
            found[_unused("_".join(words(section.title))[:60] or "table", found)] = _rows(section)
    return found


def _rows(section: Section) -> list[Row]:
    columns: dict[str, list[Plain]] = {}
    for index, heading in enumerate(section.columns):
        cells = [_bare(row[index]) for row in section.rows]
        name = _unused(heading or "name", columns)
        columns[name] = [cell.value if isinstance(cell, Estimate) else cell for cell in cells]
        if any(isinstance(cell, Estimate) for cell in cells):
            for bound in _BOUNDS:
                values = [getattr(cell, bound) if isinstance(cell, Estimate) else None for cell in cells]
                columns[_unused(f"{name}_{bound}", columns)] = values
    return [dict(zip(columns, map(_plain, row), strict=True)) for row in zip(*columns.values(), strict=True)]


def _bare(cell: Cell) -> Plain | Estimate:
    return cell.value if isinstance(cell, Amount) else cell


def _plain(value: Plain) -> Plain:
    """NumPy's floats pass for Python's until they are printed, and NaN is no value."""
    if isinstance(value, float):
        return float(value) if value == value else None
    return value


def _unused(name: str, taken: Container[str]) -> str:
    candidates = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)
