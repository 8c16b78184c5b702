"""The parts of a report, as data. Protocols fill them; each renderer draws them its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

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


# A place on an axis. An estimate is drawn with its interval.
Level = Estimate | float
# Named levels to read a figure against, such as a placebo's floor or a random player: a line, in its band.
Marks = Sequence[tuple[str, Level]]


@dataclass(frozen=True)
class Panel:
    """Named estimates on one axis, best first. `groups` gives each one a heading, such as its tier.

    The axis also covers `span`, by which figures that are to be compared get one scale.
    """

    title: str
    estimates: Sequence[tuple[str, Estimate]]
    shares: bool = True
    marks: Marks = ()
    groups: Sequence[str] = ()
    span: Sequence[Level] = ()


@dataclass(frozen=True)
class Pairs:
    """For each name, one level for each of the `sides`, such as before and after."""

    title: str
    sides: Sequence[str]
    estimates: Sequence[tuple[str, Sequence[Level | None]]]
    shares: bool = True
    marks: Marks = ()


@dataclass(frozen=True)
class Curves:
    """Named series of estimates, each at a place on the horizontal `axis`.

    `noise` is the band that chance alone would fill, as (place, low, high). `span` is as in a `Panel`. `events` names
    something that happened, and gives the places at which to mark it.
    """

    title: str
    axis: str
    estimates: Sequence[tuple[str, Sequence[tuple[float, Estimate]]]]
    shares: bool = True
    marks: Marks = ()
    noise: Sequence[tuple[float, float, float]] = ()
    span: Sequence[Level] = ()
    events: tuple[str, Sequence[float]] = ("", ())

    @property
    def levels(self) -> list[Level]:
        """All that the vertical axis must cover."""
        points: list[Level] = [level for _, points in self.estimates for _, level in points]
        bounds = [end for _, *both in self.noise for end in both]
        return [*points, *bounds, *(level for _, level in self.marks), *self.span]


@dataclass(frozen=True)
class Scatter:
    """Named points, as (name, x, y). `title` says what y is, and `axis` what x is.

    With the guide `frontier`, x is a cost, and a line joins the points that no other beats in both. With `diagonal`,
    x is in the units of y, and a line shows where they are equal.
    """

    title: str
    axis: str
    points: Sequence[tuple[str, Level, Level]]
    shares: bool = True
    guide: Literal["frontier", "diagonal"] | None = None


@dataclass(frozen=True)
class Stacks:
    """For each name, a bar split among the `classes` in proportion to their counts or shares."""

    title: str
    classes: Sequence[str]
    bars: Sequence[tuple[str, Sequence[float]]]


@dataclass(frozen=True)
class Timeline:
    """For each name, a lane of events as (place on the `axis`, one of the `kinds`)."""

    title: str
    axis: str
    kinds: Sequence[str]
    lanes: Sequence[tuple[str, Sequence[tuple[float, str]]]]


class Node(NamedTuple):
    """One member of a lineage. `parent` is another's name, or None for a root. `note` follows the name."""

    name: str
    parent: str | None
    level: Level | None = None
    note: str = ""


@dataclass(frozen=True)
class Tree:
    """A lineage, each node under its parent and beside its level."""

    title: str
    nodes: Sequence[Node]
    shares: bool = True


Figure = Panel | Pairs | Curves | Scatter | Stacks | Timeline | Tree


@dataclass(frozen=True)
class Section:
    """A table, with a sentence on how to read it. A notebook shows the `headline` ones, the terminal the first.

    `links` has the shape of `rows`, and says which cases each cell rests on. A `shaded` table is a matrix, whose
    first column names the rows: the page colours its cells by `shades`, and `save_figures` draws it as a heat map.
    """

    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    panels: Sequence[Figure] = ()
    headline: bool = False
    links: Sequence[Sequence[Where | None]] = ()
    shaded: bool = False

    @property
    def figures(self) -> list[Figure]:
        """The panels that have something to draw."""
        return [panel for panel in self.panels if _has_data(panel)]


def _has_data(figure: Figure) -> bool:
    match figure:
        case Panel():
            return bool(figure.estimates)
        case Pairs():
            return any(level is not None for _, levels in figure.estimates for level in levels)
        case Curves():
            return any(points for _, points in figure.estimates)
        case Scatter():
            return bool(figure.points)
        case Stacks():
            return any(any(sizes) for _, sizes in figure.bars)
        case Timeline():
            return any(events for _, events in figure.lanes)
        case Tree():
            return bool(figure.nodes)


def value_of(level: Level) -> float:
    return level.value if isinstance(level, Estimate) else level


def shades(section: Section) -> list[list[float | None]]:
    """How strongly to colour each cell, in the shape of `rows`: its value over the table's largest, from -1 to 1.

    None is no colour: text, a count, a missing value, or any cell of a table that is not `shaded`. Give the two signs
    hues that all can tell apart, such as blue and orange, and keep the strongest pale enough to read through.
    """

    def size(cell: Cell) -> float | None:
        level = cell.value if isinstance(cell, Amount) else cell if isinstance(cell, Estimate | float) else None
        return value_of(level) if section.shaded and level is not None else None

    sizes = [[size(cell) for cell in row] for row in section.rows]
    largest = max((abs(each) for row in sizes for each in row if each), default=1.0)
    return [[each and each / largest for each in row] for row in sizes]


def frontier(points: Sequence[tuple[str, Level, Level]]) -> list[str]:
    """Of (name, cost, score), the names that no other matches in both and beats in one, cheapest first."""
    places = sorted((value_of(cost), -value_of(score), name) for name, cost, score in points)
    return [
        name
        for cost, lack, name in places
        if not any((c, k) != (cost, lack) and c <= cost and k <= lack for c, k, _ in places)
    ]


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
