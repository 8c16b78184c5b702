"""Figures on two axes: curves and scatters."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sparring.report.figures.axes import (
    BAND,
    TICK_SIZE,
    Scale,
    Swatch,
    band_swatch,
    ends,
    horizontal_axis,
    legend,
    mark_entries,
    mark_shapes,
    number_swatch,
)
from sparring.report.figures.canvas import (
    EDGE,
    FAINT,
    GRID,
    INK,
    MARK,
    WIDTH,
    Area,
    Box,
    Canvas,
    Dot,
    Line,
    Point,
    Shape,
    Text,
    colour_of,
    marker,
)
from sparring.report.figures.lettering import one_line, width_of
from sparring.report.sections import Curves, Scatter, frontier, value_of

_HEIGHT, _INSET = 210.0, 14.0
_DASHES = ((), (6, 3), (2, 2), (7, 2, 2, 2))
_MOST_MARKERS = 24
_NUMBERS_TOGETHER = 4
_GUIDES = {"frontier": "Frontier: the best score for the cost", "diagonal": "Where the two are equal"}
_WIDEST_NAME = 170.0
_BEARINGS = [(math.cos(turn * math.pi / 4), -math.sin(turn * math.pi / 4)) for turn in (0, 4, 1, 3, 7, 5, 2, 6)]


class _Plane(NamedTuple):
    canvas: Canvas
    x: Scale
    y: Scale
    frame: Box


def _plane(title: str, axis: str, x: Scale, y: Scale) -> _Plane:
    canvas = Canvas(title)
    left = EDGE + 6 + max(width_of(y.label(tick), TICK_SIZE) for tick in y.ticks)
    frame = Box(left, canvas.height, WIDTH - EDGE, canvas.height + _HEIGHT + 2 * _INSET)
    x, y = x.between(left + _INSET, frame.right - _INSET), y.between(frame.bottom - _INSET, frame.top + _INSET)
    for tick in y.ticks:
        canvas.add(
            Line([(left, y(tick)), (frame.right, y(tick))], FAINT if tick == 0 and y.low < 0 else GRID),
            Text(left - 5, y(tick), y.label(tick), "end", FAINT, TICK_SIZE),
        )
    canvas.add(*(Line([(x(tick), y.start), (x(tick), y.start + 5)], GRID) for tick in x.ticks))
    canvas.height = frame.bottom - 4
    horizontal_axis(canvas, x, axis)
    return _Plane(canvas, x, y, frame._replace(bottom=frame.bottom - 2))


def curves(figure: Curves) -> Canvas:
    """Each series as a line with whiskers. Only a lone one has a band: two would blend to the grey of noise."""
    series = [(name, sorted(points, key=lambda point: point[0])) for name, points in figure.estimates if points]
    noise = sorted(figure.noise)
    places = [place for _, points in series for place, _ in points] + [place for place, _, _ in noise]
    heights = Scale.over(figure.levels, figure.shares)
    canvas, x, y, frame = _plane(figure.title, figure.axis, Scale.of_steps(places), heights)

    def band(spans: Sequence[tuple[float, float, float]], colour: str, opacity: float) -> Area:
        there, back = [(x(at), y(low)) for at, low, _ in spans], [(x(at), y(high)) for at, _, high in spans]
        return Area([*there, *reversed(back)], colour, opacity)

    canvas.add(*mark_shapes(figure.marks, y, frame.left, frame.right, upright=False))
    event, moments = figure.events
    canvas.add(*(_event_line(x(at), y.stop, y.start) for at in moments))
    if noise:
        canvas.add(band(noise, FAINT, BAND))
    lines, gap = list[Shape](), min(5, 24 / len(series))
    for number, (_, points) in enumerate(series):
        colour, shift = colour_of(number), gap * (number - (len(series) - 1) / 2)
        every = math.ceil(len(points) / _MOST_MARKERS)
        if len(series) == 1 < len(points) and not noise:
            canvas.add(band([(place, *ends(level)) for place, level in points], colour, 0.14))
        else:
            for place, level in points[::every]:
                at = x(place) + shift
                canvas.add(Box(at - 0.7, y(level.high), at + 0.7, y(level.low)).filled(colour, 0.6))
        path = [(x(place) + shift, y(level.value)) for place, level in points]
        lines += _series(number, path, path[::every])
    canvas.add(*lines)

    def swatch(number: int, a: float, b: float) -> list[Shape]:
        return _series(number, [(a - 11, b), (a + 11, b)], [(a, b)])

    legend(canvas, [(name, functools.partial(swatch, number)) for number, (name, _) in enumerate(series)])
    noisy: list[tuple[str, Swatch]] = [("What noise alone would show", band_swatch)] if noise else []
    marked: list[tuple[str, Swatch]] = [(event, lambda a, b: [_event_line(a, b - 6, b + 6)])] if moments else []
    legend(canvas, noisy + marked + mark_entries(figure.marks))
    return canvas


def _event_line(at: float, top: float, bottom: float) -> Line:
    return Line([(at, top), (at, bottom)], FAINT, 1.0, (2, 3))


def _series(number: int, path: Sequence[Point], marked: Sequence[Point]) -> list[Shape]:
    line = Line(path, colour_of(number), 1.6, _DASHES[number % len(_DASHES)])
    return [line, *(marker(number, a, b, 3.2) for a, b in marked)]


def scatter(figure: Scatter) -> Canvas:
    """Each point on its intervals, with its name or, where names have no room, a number that the legend explains."""
    across, up = [each for _, each, _ in figure.points], [each for _, _, each in figure.points]
    if figure.guide == "diagonal":
        scales = (Scale.over([*across, *up], figure.shares),) * 2
    else:
        scales = (Scale.of_costs(across) if figure.guide else Scale.over(across), Scale.over(up, figure.shares))
    canvas, x, y, frame = _plane(figure.title, figure.axis, *scales)
    names = [one_line(name) for name, _, _ in figure.points]
    spots = [(x(value_of(a)), y(value_of(b))) for a, b in zip(across, up, strict=True)]

    guide: list[Point] = []
    if figure.guide == "diagonal":
        guide = [(x.start, y.start), (x.stop, y.stop)]
    elif figure.guide == "frontier":
        best = frontier(figure.points)
        steps = sorted(spot for (name, _, _), spot in zip(figure.points, spots, strict=True) if name in best)
        for (a, b), (following, _) in zip(steps, [*steps[1:], (frame.right, 0)], strict=True):
            guide += [(a, b), (following, b)]
    whiskers = [
        box
        for (a, b), wide, tall in zip(spots, map(ends, across), map(ends, up), strict=True)
        for box in (Box(x(wide[0]), b - 0.7, x(wide[1]), b + 0.7), Box(a - 0.7, y(tall[1]), a + 0.7, y(tall[0])))
        if box.right > box.left and box.bottom > box.top
    ]
    treads = [Box(a - 1, d - 1, c + 1, b + 1) for (a, b), (c, d) in itertools.pairwise(guide) if a == c or b == d]
    if figure.guide == "diagonal":
        along = [x.low + (x.high - x.low) * step / 40 for step in range(41)]
        treads = [Box(x(a), y(b), x(b), y(a)) for a, b in itertools.pairwise(along)]
    canvas.add(*([Line(guide, FAINT, 1.2, (5, 3))] if guide else []), *(box.filled(MARK, 0.5) for box in whiskers))

    labels = None
    if max(map(width_of, names)) <= _WIDEST_NAME:
        labels = _labelled(spots, names, frame, whiskers + treads, reaches=(8, 18, 28, 38))
    if labels is None:
        labels = _labelled(*_numbered(spots), frame, whiskers + treads, reaches=range(8, 260, 12), bold=True) or []
        legend(canvas, [(name, number_swatch(number)) for number, name in enumerate(names, 1)])
    canvas.add(*labels, *(Dot(a, b, 4, MARK) for a, b in spots))
    legend(canvas, mark_entries([(_GUIDES[figure.guide], 0.0)] if figure.guide else []))
    return canvas


def _numbered(spots: Sequence[Point]) -> tuple[list[Point], list[str]]:
    """Spots with their numbers, from 1. Those that coincide share a label."""
    heaps: dict[Point, list[str]] = {}
    for number, spot in enumerate(spots, 1):
        heaps.setdefault(spot, []).append(str(number))
    labels = [
        (spot, ", ".join(heap[first : first + _NUMBERS_TOGETHER]))
        for spot, heap in heaps.items()
        for first in range(0, len(heap), _NUMBERS_TOGETHER)
    ]
    return [spot for spot, _ in labels], [label for _, label in labels]


def _labelled(
    spots: Sequence[Point],
    names: Sequence[str],
    frame: Box,
    lines: Sequence[Box],
    reaches: Sequence[float],
    bold: bool = False,
) -> list[Shape] | None:
    """A label for each spot, clear of all spots, labels and `lines`. None if one has no room.

    `bold` labels are the last resort, so in a crowd they may lie on a line.
    """
    taken = [Box(a - 5, b - 5, a + 5, b + 5) for a, b in spots]

    def free(a: float, b: float, name: str) -> Iterator[tuple[Text, Point, float]]:
        for reach in reaches:
            for right, down in _BEARINGS:
                tip = (a + reach * right, b + reach * down)
                centre = tip[0] + round(right) * width_of(name, bold=bold) / 2, tip[1] + 6 * down
                label = Text(*centre, name, "middle", INK, bold=bold)
                if frame.holds(box := label.box) and not any(map(box.meets, taken)):
                    yield label, tip, reach

    shapes: list[Shape] = []
    for (a, b), name in zip(spots, names, strict=True):
        clear = (each for each in free(a, b, name) if not any(map(each[0].box.meets, lines)))
        if not (found := next(itertools.chain(clear, free(a, b, name) if bold else ()), None)):
            return None
        label, tip, reach = found
        box = label.box
        taken.append(Box(box.left - 3, box.top, box.right + 3, box.bottom))
        shapes += [Line([(a, b), tip], FAINT, 0.7), label] if reach > reaches[0] else [label]
    return shapes
