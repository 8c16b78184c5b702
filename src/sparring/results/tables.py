"""Tables whose numbers link to the cases behind them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sparring.report.evidence import Where
from sparring.report.sections import Amount, Cell, Figure, Section


class Linked(NamedTuple):
    """A cell, and the facets of the cases that it rests on."""

    cell: Cell
    where: Where | None


Row = Sequence[Cell | Linked]


def linked(where: Where, *cells: Cell) -> list[Linked]:
    """Cells that rest on the same cases. A missing value and a count of 0 rest on none."""

    def is_blank(cell: Cell) -> bool:
        return (cell.value if isinstance(cell, Amount) else cell) is None or (isinstance(cell, int) and not cell)

    return [Linked(cell, None if is_blank(cell) else where) for cell in cells]


def unlinked(data: Any) -> Any:
    """Nested dicts with each linked cell replaced by its value, so one structure serves tables and result.json."""
    if isinstance(data, dict):
        return {key: unlinked(value) for key, value in data.items()}
    return data.cell if isinstance(data, Linked) else data


def table(
    title: str,
    note: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    *figures: Figure,
    headline: bool = False,
    shaded: bool = False,
) -> Section:
    """A section whose rows hold their own links."""
    pairs = [[cell if isinstance(cell, Linked) else Linked(cell, None) for cell in row] for row in rows]
    cells, links = [[each.cell for each in row] for row in pairs], [[each.where for each in row] for row in pairs]
    return Section(title, note, columns, cells, figures, headline, links, shaded)


def yes_no(holds: object) -> str:
    return "yes" if holds else "no"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def capitalised(title: str) -> str:
    """For a heading. Unlike `str.capitalize`, it leaves the other letters as they are."""
    return title[:1].upper() + title[1:]
