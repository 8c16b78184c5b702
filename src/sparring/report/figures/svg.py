"""A canvas as SVG."""

from collections.abc import Mapping, Sequence
from html import escape

from sparring.report.figures.canvas import FAINT, GRID, INK, MARK, PAPER, Area, Canvas, Dot, Line, Point, Shape, Text
from sparring.report.figures.lettering import SIZE

_VARIABLES = {FAINT: "faint", GRID: "line", MARK: "mark", PAPER: "paper"}
_THEME = {INK: "currentColor"} | {colour: f"var(--{name},{colour})" for colour, name in _VARIABLES.items()}
_FONTS = "'Helvetica Neue', Helvetica, Arial, 'DejaVu Sans', sans-serif"


def element(canvas: Canvas, themed: bool) -> str:
    """In the colours of the page around it if `themed`, and else in those for print, on white."""
    theme, width, height = _THEME if themed else {}, _short(canvas.width), _short(canvas.height)
    paper = "" if themed else f'<rect width="{width}" height="{height}" fill="{PAPER}"/>'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{_FONTS}" font-size="{SIZE:g}">{paper}'
        + "\n".join(_shape(shape, theme) for shape in canvas.shapes)
        + "</svg>"
    )


def _shape(shape: Shape, theme: Mapping[str, str]) -> str:
    colour = theme.get(shape.colour, shape.colour)
    match shape:
        case Line(points, _, width, dashes):
            dashed = f' stroke-dasharray="{" ".join(map(_short, dashes))}"' * bool(dashes)
            return f'<path d="{_path(points)}" fill="none" stroke="{colour}" stroke-width="{width:g}"{dashed}/>'
        case Area(points, _, opacity):
            faded = f' fill-opacity="{opacity:.2f}"' * (opacity < 1)
            return f'<path d="{_path(points)}Z" fill="{colour}"{faded}/>'
        case Dot(x, y, radius, _):
            return f'<circle cx="{_short(x)}" cy="{_short(y)}" r="{_short(radius)}" fill="{colour}"/>'
        case Text():
            look = f' text-anchor="{shape.anchor}"' * (shape.anchor != "start")
            look += f' font-size="{shape.size:g}"' * (shape.size != SIZE) + ' font-weight="bold"' * shape.bold
            place = f'x="{_short(shape.x)}" y="{_short(shape.baseline)}"'
            return f'<text {place} fill="{colour}"{look}>{escape(shape.text, quote=False)}</text>'


def _path(points: Sequence[Point]) -> str:
    return "M" + " ".join(f"{_short(x)},{_short(y)}" for x, y in points)


def _short(length: float) -> str:
    return f"{length:.1f}".removesuffix(".0")
