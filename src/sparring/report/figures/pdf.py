"""A canvas as PDF, through matplotlib, which embeds the fonts."""

import io
import warnings
from functools import cache

import matplotlib.style
from matplotlib import font_manager, lines, patches, text
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from sparring.report.figures.canvas import Area, Canvas, Dot, Line, Shape, Text

_WIDE_FACES = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode")
_ALIGNS = {"start": "left", "middle": "center", "end": "right"}
# TrueType outlines, since some publishers refuse Type 3 fonts.
_STYLE = {"pdf.fonttype": 42, "text.parse_math": False, "lines.scale_dashes": False, "lines.solid_capstyle": "butt"}


def document(canvas: Canvas) -> bytes:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that no installed font has is shown as a box
        figure = Figure(figsize=(canvas.width / 72, canvas.height / 72), dpi=72)
        downwards = Affine2D().scale(1, -1).translate(0, canvas.height)
        for order, shape in enumerate(canvas.shapes):
            figure.add_artist(_artist(shape)).set(transform=downwards, zorder=order)
        written = io.BytesIO()
        figure.savefig(written, format="pdf", metadata=dict.fromkeys(("CreationDate", "Creator", "Producer")))
    return written.getvalue()


def _artist(shape: Shape) -> Artist:
    match shape:
        case Line(points, colour, width, dashes):
            across, down = zip(*points, strict=True)
            return lines.Line2D(across, down, color=colour, linewidth=width, linestyle=(0, dashes) if dashes else "-")
        case Area(points, colour, opacity):
            return patches.Polygon(points, facecolor=colour, alpha=opacity, linewidth=0)
        case Dot(x, y, radius, colour):
            return patches.Circle((x, y), radius, facecolor=colour, linewidth=0)
        case Text():
            font = font_manager.FontProperties(
                family=_families(), weight="bold" if shape.bold else "normal", size=shape.size
            )
            return text.Text(
                shape.x, shape.baseline, shape.text, color=shape.colour, font=font, ha=_ALIGNS[shape.anchor]
            )


@cache
def _families() -> list[str]:
    """The face that comes with matplotlib, then any installed one for Chinese, Japanese and Korean."""
    installed = sorted({font.name for font in font_manager.fontManager.ttflist})
    return ["DejaVu Sans", *[name for name in installed if name.startswith(_WIDE_FACES)][:1]]
