"""Scales with their ticks, marks to read against, and legends."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sparring.report.figures.canvas import EDGE, FAINT, Box, Canvas, Line, Shape, Text
from sparring.report.figures.lettering import LEADING, one_line, width_of, wrap
from sparring.report.sections import Level, Marks, value_of
from sparring.stats.intervals import Estimate

TICK_SIZE = 11.0
BAND = 0.16  # the opacity of a mark's interval
_MARK_DASHES = ((5, 3), (1.5, 2.5), (8, 3, 1.5, 3), (11, 4))
_SWATCH = 28.0

# Draws a legend entry's sample around a point.
Swatch = Callable[[float, float], Iterable[Shape]]


def ends(level: Level) -> tuple[float, float]:
    return (level.low, level.high) if isinstance(level, Estimate) else (level, level)


@dataclass(frozen=True)
class Scale:
    """The range of an axis and its ticks, laid between the places `start` and `stop`."""

    low: float
    high: float
    ticks: Sequence[float]
    shares: bool = False
    logarithmic: bool = False
    start: float = 0.0
    stop: float = 1.0

    @classmethod
    def over(cls, levels: Iterable[Level], shares: bool = False, whole: bool = False) -> "Scale":
        """Round ticks that enclose the levels and their intervals."""
        values = [end for level in levels for end in ends(level) if math.isfinite(end)] or [0.0]
        low, high = min(values), max(values)
        if high - low <= 1e-9 * max(1e-3, abs(high)):
            low, high = min(low, 0), max(high, 0) if low else 1
        rough = max((high - low) / 5, whole)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough * 0.999)
        ticks = [step * n for n in range(math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6) + 1)]
        return cls(ticks[0], ticks[-1], ticks, shares)

    @classmethod
    def of_costs(cls, levels: Sequence[Level]) -> "Scale":
        """From nothing, unless points would lie in a heap: then over their own range, or by powers of ten."""
        low, high = min(ends(level)[0] for level in levels), max(ends(level)[1] for level in levels)
        if high < 2 * low:
            return cls.over(levels)
        if low <= 0 or high < 30 * low:
            return cls.over([0.0, *levels])
        ticks = [10.0**n for n in range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)]
        return cls(ticks[0], ticks[-1], ticks, logarithmic=True)

    @classmethod
    def of_steps(cls, places: Iterable[float]) -> "Scale":
        """A tick at each place, if they are few."""
        ticks = sorted(set(places))
        if len(ticks) == 1:
            return cls(ticks[0] - 1, ticks[0] + 1, ticks)
        if len(ticks) > 12:
            return cls.over(ticks, whole=all(tick == int(tick) for tick in ticks))
        return cls(ticks[0], ticks[-1], ticks)

    def between(self, start: float, stop: float) -> "Scale":
        return Scale(self.low, self.high, self.ticks, self.shares, self.logarithmic, start, stop)

    def __call__(self, value: float) -> float:
        low, high, value = self.low, self.high, min(max(value, self.low), self.high)
        part = math.log(value / low) / math.log(high / low) if self.logarithmic else (value - low) / (high - low)
        return self.start + part * (self.stop - self.start)

    def label(self, tick: float) -> str:
        number = 100 * tick if self.shares else tick
        for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
            if max(abs(self.low), abs(self.high)) >= 10 * size and abs(number) >= size:
                return f"{number / size:,.6g}{suffix}"
        return f"{number:z,.8f}".rstrip("0").rstrip(".")


def horizontal_axis(canvas: Canvas, scale: Scale, title: str = "") -> None:
    """Add the ticks' labels at the bottom, as many as have room, and what they measure."""
    y, taken = canvas.height + 10, -math.inf
    for tick in scale.ticks:
        label = scale.label(tick)
        half = width_of(label, TICK_SIZE) / 2
        x = min(max(scale(tick), half), canvas.width - half)
        if x - half >= taken + 5:
            canvas.add(Text(x, y, label, "middle", FAINT, TICK_SIZE))
            taken = x + half
    canvas.height += 19
    title += " (log scale)" * scale.logarithmic
    for line in wrap(title, abs(scale.stop - scale.start)) if title else ():
        canvas.add(Text((scale.start + scale.stop) / 2, canvas.height + LEADING / 2, line, "middle", FAINT))
        canvas.height += LEADING
    canvas.height += 4


def mark_shapes(marks: Marks, scale: Scale, start: float, stop: float, upright: bool) -> list[Shape]:
    """Each mark as a dashed line in the band of its interval, from `start` to `stop` across the scale."""
    shapes: list[Shape] = []
    for number, (_, level) in enumerate(marks):
        low, high = map(scale, ends(level))
        at = scale(value_of(level))
        if low != high:
            shapes.append((Box(low, start, high, stop) if upright else Box(start, high, stop, low)).filled(FAINT, BAND))
        shapes.append(_mark_line(number, [(at, start), (at, stop)] if upright else [(start, at), (stop, at)]))
    return shapes


def mark_entries(marks: Marks) -> list[tuple[str, Swatch]]:
    def swatch(number: int, banded: bool, x: float, y: float) -> list[Shape]:
        return [*band_swatch(x, y)] * banded + [_mark_line(number, [(x - 11, y), (x + 11, y)])]

    return [
        (name, functools.partial(swatch, number, isinstance(level, Estimate)))
        for number, (name, level) in enumerate(marks)
    ]


def band_swatch(x: float, y: float) -> list[Shape]:
    return [Box(x - 11, y - 5, x + 11, y + 5).filled(FAINT, BAND)]


def _mark_line(number: int, points: Sequence[tuple[float, float]]) -> Line:
    return Line(points, FAINT, 1.2, _MARK_DASHES[number % len(_MARK_DASHES)])


def number_swatch(number: int) -> Swatch:
    return lambda x, y: [Text(x, y, str(number), "middle", bold=True)]


def legend(canvas: Canvas, entries: Sequence[tuple[str, Swatch]]) -> None:
    """Add entries at the bottom: side by side if all are short, and else one under another."""
    names = [one_line(name) for name, _ in entries]
    room = canvas.width - 2 * EDGE
    across = max(1, int(room // (_SWATCH + max(map(width_of, names), default=0) + 10)))
    for first in range(0, len(entries), across):
        y = canvas.height + LEADING / 2
        for column, (_, swatch) in enumerate(entries[first : first + across]):
            left = EDGE + column * room / across
            canvas.add(*swatch(left + 11, y))
            if across > 1:
                canvas.add(Text(left + _SWATCH, y, names[first + column]))
        if across == 1:
            canvas.write(names[first], _SWATCH)
        canvas.height += 2 + LEADING * (across > 1)
