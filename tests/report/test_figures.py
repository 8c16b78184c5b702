"""Figures: what they show, that nothing in them collides, and their files."""

import itertools
import re
from functools import cache
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.ft2font import FT2Font, LoadFlags

from sparring.report.figures import draw, heat, plot, save_figures
from sparring.report.figures.axes import Scale
from sparring.report.figures.canvas import Area, Dot, Line, Text
from sparring.report.figures.lettering import one_line
from sparring.report.sections import (
    Amount,
    Curves,
    Node,
    Pairs,
    Panel,
    Scatter,
    Section,
    Stacks,
    Timeline,
    Tree,
    frontier,
    shades,
)
from sparring.report.standings import in_groups
from sparring.stats.intervals import Estimate
from tests.report.specimens import LONG, SHORT, specimens

HALF = Estimate(0.5, 0.4, 0.7, 9)


@cache
def advance(letter, bold):
    """In ems, from the widest face that a browser is likely to pick. A letter that it lacks takes a full square."""
    font = face(bold)
    if not font.get_char_index(ord(letter)):
        return 1.0
    return font.load_char(ord(letter), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


@cache
def face(bold):
    font = FT2Font(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf")
    font.set_size(100, 72)
    return font


def extent(text):
    width = text.size * sum(advance(letter, text.bold) for letter in text.text)
    left = text.x - width * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
    return left, text.y - text.size / 2, left + width, text.y + text.size / 2


def of_kind(canvas, kind):
    return [shape for shape in canvas.shapes if isinstance(shape, kind)]


def assert_legible(canvas):
    boxes = [(text.text, extent(text)) for text in of_kind(canvas, Text)]
    boxes += [("a dot", (d.x - 1, d.y - 1, d.x + 1, d.y + 1)) for d in of_kind(canvas, Dot)]
    for (one, a), (other, b) in itertools.combinations(boxes, 2):
        apart = a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        assert apart or one == other == "a dot", (one, other)
    corners = [corner for _, box in boxes for corner in (box[:2], box[2:])]
    corners += [point for shape in of_kind(canvas, Line | Area) for point in shape.points]
    assert all(0 <= x <= canvas.width and 0 <= y <= canvas.height for x, y in corners)


def matrix(names):
    rows = [[a, *(None if a == b else Estimate(-0.5, -1.0, 0.2, 3) for b in names)] for a in names]
    return Section("Margins", "", ["Model", *names], rows, shaded=True)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("names", [SHORT[:1], SHORT, LONG, [f"model-{n}" for n in range(12)]], ids=[1, 2, "long", 12])
def test_every_name_is_whole_and_nothing_overlaps_or_is_cut_off(names, seed):
    for figure in specimens(names, seed):
        assert_legible(draw(figure))
        svg = ElementTree.fromstring(plot(figure))
        assert {element.tag.rpartition("}")[2] for element in svg.iter()} <= {"svg", "path", "circle", "text"}
        shown = "".join("".join(svg.itertext()).split())
        assert all(one_line(name).replace(" ", "") in shown for name in names)


@pytest.mark.parametrize("names", [SHORT, LONG], ids=len)
def test_a_heat_map_is_legible(names):
    canvas = heat.matrix(matrix(names))
    assert_legible(canvas)
    assert [text.text for text in of_kind(canvas, Text)].count("-50.0") == len(names) * (len(names) - 1)


@pytest.mark.parametrize(
    "figure",
    [
        Panel("", [("a", Estimate(0, 0, 0, 1))]),
        Panel("Huge", [("a", Estimate(3e12, -1e12, 5e12, 2))], shares=False),
        Panel("Equal", [("a", Estimate(-7, -7, -7, 2))], shares=False),
        Pairs("Half missing", ["Before", "After"], [("a", [None, 0.5]), ("b", [None, None])]),
        Curves("One point", "Step", [("a", [(3, HALF)]), ("b", [])]),
        Curves("Many", "Step", [("a", [(step, HALF) for step in range(500)])]),
        Scatter("A heap", "Dollars", [(f"m{n}", 0.0, HALF) for n in range(12)], guide="frontier"),
        Stacks("An empty bar", ["x", "y"], [("a", [0, 0]), ("b", [1, 999])]),
        Timeline("One event", "Round", [], [("a", [(1, "unlisted")]), ("b", [])]),
        Tree("Deep", [Node(str(n), str(n - 1)) for n in range(40)]),
        Tree("A circle", [Node("a", "b", 0.5), Node("b", "a")]),
    ],
    ids=lambda figure: figure.title or "zero",
)
def test_degenerate_data_are_drawn(figure):
    assert_legible(draw(figure))
    assert not re.search(r"\b(nan|inf)\b", plot(figure))


def test_dots_intervals_and_marks_lie_where_the_ticks_say():
    canvas = draw(Panel("Solve", [("a", HALF), ("b", Estimate(0.1, 0.0, 0.9, 9))], marks=[("Floor", 0.25)]))
    ticks = {text.text: text.x for text in of_kind(canvas, Text) if text.anchor == "middle"}

    def read(x):
        return pytest.approx(100 * (x - ticks["0"]) / (ticks["100"] - ticks["0"]))

    assert [read(dot.x) for dot in of_kind(canvas, Dot)] == [50, 10]
    lines = of_kind(canvas, Line)
    assert [[read(x) for x, _ in line.points] for line in lines if line.width == 2] == [[40, 70], [0, 90]]
    assert read(next(line for line in lines if line.dashes).points[0][0]) == 25


def test_stacks_are_shares_of_each_bar():
    first, second = of_kind(draw(Stacks("Failures", ["x", "y", "z"], [("a", [10, 0, 30])])), Area)[:2]
    (left, _), (middle, _), (right, _) = first.points[0], second.points[0], second.points[1]
    assert (middle - left) / (right - left) == pytest.approx(0.25, abs=0.01)


def test_a_lineage_puts_children_under_their_parents():
    nodes = [Node("niece", "aunt"), Node("root", None), Node("mother", "root"), Node("aunt", "root")]
    texts = of_kind(draw(Tree("Lineage", [*nodes, Node("child", "mother")])), Text)[1:]
    indents = sorted({text.x for text in texts})
    assert [(text.text, indents.index(text.x)) for text in texts] == [
        *(("root", 0), ("mother", 1), ("child", 2), ("aunt", 1), ("niece", 2))
    ]


def test_costs_far_apart_get_a_logarithmic_scale():
    scale = Scale.of_costs([0.02, 70.0]).between(0, 4)
    assert [scale.label(tick) for tick in scale.ticks] == ["0.01", "0.1", "1", "10", "100"]
    assert scale(1.0) == pytest.approx(2)
    assert not Scale.of_costs([0.0, 70.0]).logarithmic


def test_costs_start_from_nothing_unless_they_are_close():
    assert (Scale.of_costs([30.0, 70.0]).low, Scale.of_costs([60.0, 70.0]).low) == (0, 60)


def test_points_that_coincide_share_a_label():
    points = [(name, cost, HALF) for name, cost in zip(LONG, [1.0, 5.0, 1.0], strict=False)]
    labels = [text.text for text in of_kind(draw(Scatter("", "", points)), Text) if text.bold and text.text]
    assert labels[-2:] == ["1, 3", "2"]


def test_a_name_in_a_corner_does_not_lie_along_its_whisker():
    nothing = Estimate(0.0, 0.0, 0.4, 9)
    canvas = draw(Scatter("", "", [("birch (program)", nothing, nothing)], guide="diagonal"))
    (dot,), name = of_kind(canvas, Dot), next(text for text in of_kind(canvas, Text) if "birch" in text.text)
    assert abs(name.y - dot.y) > name.size / 2


@pytest.mark.parametrize(("series", "noise", "bands"), [(1, [], 1), (2, [], 0), (1, [(0, 0.4, 0.6), (1, 0.4, 0.6)], 1)])
def test_bands_never_overlap(series, noise, bands):
    figure = Curves("", "Step", [(str(n), [(0, HALF), (1, HALF)]) for n in range(series)], noise=noise)
    widths = [max(area.points)[0] - min(area.points)[0] for area in of_kind(draw(figure), Area)]
    assert sum(width > 100 for width in widths) == bands


def test_sibling_figures_have_the_same_ticks():
    def ticks(figure):
        return tuple(text.text for text in of_kind(draw(figure), Text) if text.size == 11 and text.text.isdigit())

    levels = [Estimate(n / 10, n / 10, n / 10 + 0.1, 9) for n in range(8)]
    groups = list(in_groups(Curves("", "", [("a", [(1, level)]) for level in levels])))
    lineages = [Tree("", [Node("a", None, level)]) for level in levels]
    panels = [Panel("", [("a", level)], span=levels) for level in levels]
    assert len(groups) == 2 and [len(set(map(ticks, each))) for each in (groups, lineages, panels)] == [1, 1, 1]


def test_the_frontier_keeps_ties_and_drops_the_beaten():
    points = [("dear", 9.0, 0.9), ("beaten", 5.0, 0.5), ("twin", 1.0, HALF), ("cheap", 1.0, 0.5), ("free", 0.0, 0.1)]
    assert frontier(points) == ["free", "cheap", "twin", "dear"]


def test_shades_are_signed_and_skip_all_but_measures():
    rows = [["a", 7, -0.25, None], ["b", 0, HALF, Amount(0.1)]]
    assert shades(Section("", "", "wxyz", rows, shaded=True)) == [[None, None, -0.5, None], [None, None, 1, 0.2]]
    assert shades(Section("", "", "wxyz", rows)) == [[None] * 4] * 2


def test_saved_figures_have_safe_names_real_colours_and_the_same_bytes(tmp_path):
    panel = Panel(LONG[-2], [(LONG[-3], HALF), (LONG[-1], HALF)], marks=[("Floor", HALF)])
    sections = [Section(title, "", [], [], [panel]) for title in ("../Who? $x$", "who x", "模型")]
    sections += [matrix(SHORT), Section("Empty", "", [], [], [Panel("Nothing", [])])]
    first, again = (save_figures(sections, tmp_path / folder / "figures") for folder in "ab")
    stems = ("who-x", "who-x_2", "figure", "margins")
    assert first == [tmp_path / "a/figures" / f"{stem}.{kind}" for stem in stems for kind in ("svg", "pdf")]
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in again]
    for svg, pdf in zip(first[::2], first[1::2], strict=True):
        drawn = ElementTree.parse(svg).getroot()
        colours = {element.get(part) for element in drawn.iter() for part in ("fill", "stroke")} - {None, "none"}
        assert all(re.fullmatch("#[0-9a-f]{6}", colour) for colour in colours)
        page = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", pdf.read_bytes())
        assert [float(size) for size in page.groups()] == pytest.approx(
            [float(drawn.get(s)) for s in ("width", "height")]
        )
        assert b"/BaseFont" not in pdf.read_bytes() and pdf.stat().st_size > 5000  # letters are outlines
