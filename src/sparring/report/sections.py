"""The parts of a report, as data. Protocols fill them; each renderer draws them its own way."""

from collections.abc import Sequence
from dataclasses import dataclass

from sparring.report.evidence import Where
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place


@dataclass(frozen=True)
class Amount:
    """A number that is no share, such as a rating or a game's score."""

    value: float | Estimate | None
    digits: int = 1


# Bare floats and estimates are shares, shown as percentages.
Cell = str | int | float | Estimate | Amount | None


@dataclass(frozen=True)
class Panel:
    """Named estimates on one axis, best first."""

    title: str
    estimates: Sequence[tuple[str, Estimate]]
    shares: bool = True


@dataclass(frozen=True)
class Curves:
    """Named series of estimates, each at a place on the horizontal `axis`."""

    title: str
    axis: str
    estimates: Sequence[tuple[str, Sequence[tuple[float, Estimate]]]]
    shares: bool = True


@dataclass(frozen=True)
class Section:
    """A table, with a sentence on how to read it. The terminal shows only `headline` sections.

    `links` has the shape of `rows`, and says which cases each cell rests on.
    """

    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    panels: Sequence[Panel | Curves] = ()
    headline: bool = False
    links: Sequence[Sequence[Where | None]] = ()


def percent(share: float) -> str:
    return f"{100 * share:.1f}".replace("-0.0", "0.0")


def rank_range(place: Place | None) -> str:
    """A rank, and the ranks that the data allow if there are others."""
    if place is None:
        return "-"
    return str(place.rank) if place.low == place.high else f"{place.rank} ({place.low}-{place.high})"


def fixed(number: float, digits: int = 1) -> str:
    return f"{number:z.{digits}f}"


def parts(cell: Cell) -> tuple[str, str]:
    """A cell's value, and its interval if it has one."""
    if isinstance(cell, Amount):
        amount, digits = cell.value, cell.digits
        if isinstance(amount, Estimate):
            return fixed(amount.value, digits), f"[{fixed(amount.low, digits)}, {fixed(amount.high, digits)}]"
        return "-" if amount is None else fixed(amount, digits), ""
    if isinstance(cell, Estimate):
        return percent(cell.value), f"[{round(100 * cell.low)}, {round(100 * cell.high)}]"
    if isinstance(cell, str) or cell is None:
        return "-" if cell is None else cell, ""
    return percent(cell) if isinstance(cell, float) else f"{cell:,}", ""


def is_numeric(section: Section, column: int) -> bool:
    return not any(isinstance(row[column], str) for row in section.rows)
