"""The few shapes that figures are made of. Lengths are in points, from the top left."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sparring.report.figures.lettering import LEADING, SIZE, width_of, wrap

WIDTH = 400.0
EDGE = 2.0
INK, FAINT, GRID, MARK, PAPER = "#1b2026", "#5b6570", "#dde2e7", "#1f62b0", "#ffffff"
# Readable on light and dark. Markers, dashes and letters tell series apart without colour.
SERIES = ("#4a97e0", "#e69a12", "#23ab90", "#cc79ab", "#979ca3", "#e06c2c", "#9b8cf0", "#b5b12a")

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]


class Line(NamedTuple):
    points: Sequence[Point]
    colour: str
    width: float = 1.0
    dashes: Sequence[float] = ()


class Area(NamedTuple):
    points: Sequence[Point]
    colour: str
    opacity: float = 1.0


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


class Text(NamedTuple):
    """One line, whose middle is at the height `y`."""

    x: float
    y: float
    text: str
    anchor: Anchor = "start"
    colour: str = INK
    size: float = SIZE
    bold: bool = False

    @property
    def baseline(self) -> float:
        return self.y + 0.35 * self.size

    @property
    def box(self) -> "Box":
        width = width_of(self.text, self.size, self.bold)
        left = self.x - width * {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return Box(left, self.y - 0.6 * self.size, left + width, self.y + 0.6 * self.size)


Shape = Line | Area | Dot | Text


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    def filled(self, colour: str, opacity: float = 1.0) -> Area:
        left, top, right, bottom = self
        return Area([(left, top), (right, top), (right, bottom), (left, bottom)], colour, opacity)


class Canvas:
    """A drawing under its title, which grows downwards: `height` is where the next part goes."""

    def __init__(self, title: str, width: float = WIDTH) -> None:
        self.width, self.height = width, EDGE
        self.shapes: list[Shape] = []
        self.write(title, bold=True)
        self.height += 6

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def write(self, text: str, indent: float = 0, colour: str = INK, size: float = SIZE, bold: bool = False) -> None:
        """Add a paragraph at the bottom."""
        for line in wrap(text, (self.width - indent - 2 * EDGE) * SIZE / size, bold):
            self.add(Text(EDGE + indent, self.height + LEADING / 2, line, colour=colour, size=size, bold=bold))
            self.height += LEADING


def colour_of(series: int) -> str:
    return SERIES[series % len(SERIES)]


def marker(series: int, x: float, y: float, radius: float = 4.0, colour: str | None = None) -> Shape:
    """A circle, square, triangle, diamond, cross, upturned triangle or star."""
    colour = colour or colour_of(series)
    outline = _OUTLINES[series % len(_OUTLINES)]
    return (
        Area([(x + radius * a, y + radius * b) for a, b in outline], colour) if outline else Dot(x, y, radius, colour)
    )


def _around(radii: Sequence[float], turn: float = 0) -> list[Point]:
    angles = [2 * math.pi * (step / len(radii) + turn) for step in range(len(radii))]
    return [(radius * math.sin(angle), -radius * math.cos(angle)) for radius, angle in zip(radii, angles, strict=True)]


_OUTLINES: tuple[list[Point], ...] = (
    [],
    _around([1.25] * 4, 1 / 8),
    _around([1.3] * 3),
    _around([1.25] * 4),
    _around([0.45, 1.3, 1.3] * 4),
    _around([1.3] * 3, 1 / 2),
    _around([1.4, 0.6] * 5),
)
