"""Figures with one row a name: intervals, pairs, stacked shares, timelines and lineages."""

import functools
import itertools
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sparring.report.figures.axes import (
    TICK_SIZE,
    Scale,
    ends,
    horizontal_axis,
    legend,
    mark_entries,
    mark_shapes,
)
from sparring.report.figures.canvas import (
    EDGE,
    FAINT,
    GRID,
    MARK,
    WIDTH,
    Box,
    Canvas,
    Line,
    Shape,
    Text,
    colour_of,
    marker,
)
from sparring.report.figures.lettering import LEADING, one_line, width_of
from sparring.report.sections import Level, Marks, Node, Pairs, Panel, Stacks, Timeline, Tree, fixed, value_of

_WIDEST_GUTTER = 165.0
_LONG_NAME_SIZE = 11.0  # at which 60 letters fit on a line
_ROW = 22.0
_STEP, _DEEPEST = 12.0, 12  # a lineage's indent, and the last generation that gets more
_ON_COLOUR = "#10141a"  # lettering on a series' colour, which is the same in light and dark


class _Rows:
    """Names beside their rows or, if any is long, above them. `spare` is kept free on the right."""

    def __init__(self, title: str, widest: float, scale: Scale, marks: Marks = (), spare: float = 0) -> None:
        self.canvas, self.marks = Canvas(title), marks
        self.beside, self.begun = widest <= _WIDEST_GUTTER, False
        self.scale = scale.between(EDGE + 12 + widest * self.beside, WIDTH - 12 - spare)

    def heading(self, text: str) -> None:
        self.canvas.height += 4
        self.canvas.write(text, colour=FAINT, bold=True)

    def add(self, name: str, height: float = _ROW, indent: float = 0) -> tuple[float, float]:
        """Add a row with its grid, and give the heights of its name's first line and of its middle."""
        canvas, scale = self.canvas, self.scale
        if self.beside:
            named = canvas.height + height / 2
            canvas.add(Text(EDGE + indent, named, one_line(name)))
        else:
            canvas.height += 8 * self.begun  # so that a name is nearer to its own row than to the last
            named, height, self.begun = canvas.height + LEADING / 2, height - 8, True
            canvas.write(name, indent, size=_LONG_NAME_SIZE)
        top, bottom = canvas.height, canvas.height + height
        for tick in scale.ticks:
            is_zero = tick == 0 and scale.low < 0
            canvas.add(Line([(scale(tick), top), (scale(tick), bottom)], FAINT if is_zero else GRID))
        canvas.add(*mark_shapes(self.marks, scale, top, bottom, upright=True))
        canvas.height = bottom
        return named, (top + bottom) / 2

    def level(self, level: Level, y: float, series: int = 0, colour: str = MARK) -> None:
        low, high = map(self.scale, ends(level))
        self.canvas.add(
            Line([(low, y), (high, y)], colour, 2), marker(series, self.scale(value_of(level)), y, 4, colour)
        )

    def value(self, text: str, y: float) -> None:
        self.canvas.add(Text(WIDTH - EDGE, y, text, "end", FAINT, TICK_SIZE))


def _widest(names: Sequence[str]) -> float:
    return max((width_of(one_line(name)) for name in names), default=0)


def _values(levels: Sequence[Level], scale: Scale) -> list[str]:
    """Values as text, with digits enough for the scale."""
    span = (scale.high - scale.low) * (100 if scale.shares else 1)
    digits = 1 if scale.shares else 0 if span > 200 else 1 if span > 5 else 2
    return [fixed(value_of(level) * (100 if scale.shares else 1), digits) for level in levels]


def _marker_swatch(series: int, x: float, y: float) -> list[Shape]:
    return [marker(series, x, y)]


def intervals(panel: Panel) -> Canvas:
    """Each estimate as a dot on its interval."""
    names, estimates = [name for name, _ in panel.estimates], [estimate for _, estimate in panel.estimates]
    scale = Scale.over([*estimates, *(level for _, level in panel.marks), *panel.span], panel.shares)
    values = _values(estimates, scale)
    rows, heading = _Rows(panel.title, _widest(names), scale, panel.marks, _widest(values)), None
    for (name, estimate), value, group in itertools.zip_longest(panel.estimates, values, panel.groups):
        if group and group != heading:
            rows.heading(heading := group)
        y = rows.add(name)[1]
        rows.level(estimate, y)
        rows.value(value, y)
    horizontal_axis(rows.canvas, rows.scale)
    legend(rows.canvas, mark_entries(panel.marks))
    return rows.canvas


def pairs(figure: Pairs) -> Canvas:
    """Each name's levels one under another."""
    known = [level for _, levels in figure.estimates for level in levels if level is not None]
    scale = Scale.over([*known, *(level for _, level in figure.marks)], figure.shares)
    widest, spare = _widest([name for name, _ in figure.estimates]), _widest(_values(known, scale))
    rows, gap = _Rows(figure.title, widest, scale, figure.marks, spare), 13.5
    for name, levels in figure.estimates:
        middle = rows.add(name, gap * len(levels) + 11)[1]
        for side, level in enumerate(levels):
            if level is not None:
                y = middle + gap * (side - (len(levels) - 1) / 2)
                rows.level(level, y, side, colour_of(side))
                rows.value(_values([level], scale)[0], y)
    horizontal_axis(rows.canvas, rows.scale)
    sides = [(side, functools.partial(_marker_swatch, number)) for number, side in enumerate(figure.sides)]
    legend(rows.canvas, sides)
    legend(rows.canvas, mark_entries(figure.marks))
    return rows.canvas


def stacks(figure: Stacks) -> Canvas:
    """Each bar as shares of its whole. A letter names each class, so that colour is not needed."""

    def block(number: int, box: Box) -> Iterator[Shape]:
        yield box.filled(colour_of(number))
        letter = string.ascii_uppercase[number % 26]
        if box.right - box.left >= width_of(letter, 10):
            yield Text((box.left + box.right) / 2, (box.top + box.bottom) / 2, letter, "middle", _ON_COLOUR, 10)

    def swatch(number: int, x: float, y: float) -> Iterator[Shape]:
        return block(number, Box(x - 9, y - 7, x + 9, y + 7))

    rows = _Rows(figure.title, _widest([name for name, _ in figure.bars]), Scale.over([0.0, 1.0], shares=True))
    for name, sizes in figure.bars:
        y, whole = rows.add(name, _ROW + 4)[1], sum(sizes) or 1
        edges = [rows.scale(done / whole) for done in itertools.accumulate(sizes, initial=0)]
        for number, (left, right) in enumerate(itertools.pairwise(edges)):
            if right > left:
                rows.canvas.add(*block(number, Box(left, y - 8, max(right - 1, left + 0.5), y + 8)))
    horizontal_axis(rows.canvas, rows.scale, "Percent")
    seen = {number for _, sizes in figure.bars for number, size in enumerate(sizes) if size}
    legend(rows.canvas, [(figure.classes[number], functools.partial(swatch, number)) for number in sorted(seen)])
    return rows.canvas


def timeline(figure: Timeline) -> Canvas:
    """Each lane's events as markers, which shrink where they are crowded."""
    places = sorted({place for _, events in figure.lanes for place, _ in events})
    rows = _Rows(figure.title, _widest([name for name, _ in figure.lanes]), Scale.of_steps(places))
    closest = min((rows.scale(b) - rows.scale(a) for a, b in itertools.pairwise(places)), default=WIDTH)
    radius = min(5.0, max(1.5, closest / 2.6))
    seen = [kind for _, events in figure.lanes for _, kind in events]
    kinds = {kind: number for number, kind in enumerate(dict.fromkeys([*figure.kinds, *seen]))}
    for name, events in figure.lanes:
        y = rows.add(name)[1]
        rows.canvas.add(*(marker(kinds[kind], rows.scale(place), y, radius) for place, kind in events))
    horizontal_axis(rows.canvas, rows.scale, figure.axis)
    legend(rows.canvas, [(kind, functools.partial(_marker_swatch, n)) for kind, n in kinds.items() if kind in seen])
    return rows.canvas


def tree(figure: Tree) -> Canvas:
    """Each node indented under its parent, with a line to it. Shares get their whole range, to compare lineages by."""
    nodes = [(node, _STEP * min(depth, _DEEPEST)) for node, depth in _descent(figure.nodes)]
    labels = [node.name + f" ({node.note})" * bool(node.note) for node, _ in nodes]
    known = [node.level for node, _ in nodes if node.level is not None]
    scale = Scale.over([*known, *[0.0, 1.0] * figure.shares], figure.shares) if known else Scale(0, 1, ())
    widest = max(indent + _widest([label]) for (_, indent), label in zip(nodes, labels, strict=True))
    rows = _Rows(figure.title, widest, scale, spare=_widest(_values(known, scale)))
    if not rows.beside:  # the lines of descent keep a lane of their own
        rows.scale = scale.between(rows.scale.start + max(indent for _, indent in nodes), rows.scale.stop)
    stems: dict[str | None, tuple[float, float]] = {}
    for (node, indent), label in zip(nodes, labels, strict=True):
        bare = node.level is None and not rows.beside
        named, y = rows.add(label, 8 if bare else _ROW, indent)
        if node.parent in stems:
            x, top = stems[node.parent]
            rows.canvas.add(Line([(x, top), (x, named), (max(x, EDGE + indent - 2), named)], FAINT))
        stems[node.name] = (
            EDGE + min(indent, _STEP * (_DEEPEST - 1)) + 3,
            y + 8 if rows.beside else y - 7 * (not bare),
        )
        if node.level is not None:
            rows.level(node.level, y)
            rows.value(_values([node.level], scale)[0], y)
    horizontal_axis(rows.canvas, rows.scale)
    return rows.canvas


def _descent(nodes: Sequence[Node]) -> Iterator[tuple[Node, int]]:
    """Each node after its parent, with its generation. One whose parent is not there is a root."""
    names = {node.name for node in nodes}
    children: defaultdict[str | None, list[Node]] = defaultdict(list)
    for node in nodes:
        children[node.parent if node.parent in names - {node.name} else None].append(node)
    waiting = [(node, 0) for node in reversed(children.pop(None, nodes))]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        waiting += [(child, depth + 1) for child in reversed(children.pop(node.name, []))]
