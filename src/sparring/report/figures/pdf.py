"""A canvas as PDF, through matplotlib.

Letters are outlines: some publishers refuse Type 3 fonts, and embedding a TrueType font takes a second a figure.
"""

import io
import warnings
from functools import cache, lru_cache

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from sparring.report.figures.canvas import Area, Canvas, Dot, Line, Text

_WIDE_FACES = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode")
_PULL = {"start": 0.0, "middle": 0.5, "end": 1.0}


def document(canvas: Canvas) -> bytes:
    with matplotlib.style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that no installed font has is shown as a box
        figure = Figure(figsize=(canvas.width / 72, canvas.height / 72))
        figure.add_artist(_Drawing(canvas))
        written = io.BytesIO()
        figure.savefig(written, format="pdf", metadata=dict.fromkeys(("CreationDate", "Creator", "Producer")))
    return written.getvalue()


class _Drawing(Artist):
    """Hands shapes straight to the renderer: an artist for each would take several times as long."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas

    def draw(self, renderer: RendererBase) -> None:
        downwards = Affine2D().scale(1, -1).translate(0, self._canvas.height)
        for shape in self._canvas.shapes:
            pen = renderer.new_gc()
            pen.set_foreground(to_rgba(shape.colour), isRGBA=True)
            pen.set_linewidth(0)
            match shape:
                case Line(points, _, width, dashes):
                    pen.set_linewidth(width)
                    pen.set_dashes(0, list(dashes) or None)
                    renderer.draw_path(pen, Path(points), downwards)
                case Area(points, colour, opacity):
                    renderer.draw_path(
                        pen, Path([*points, points[0]], closed=True), downwards, to_rgba(colour, opacity)
                    )
                case Dot(x, y, radius, colour):
                    renderer.draw_path(pen, Path.circle((x, y), radius), downwards, to_rgba(colour))
                case Text(x, _, text, anchor, colour, size, bold) if text:
                    outline, length = _lettering(text, size, bold)
                    place = Affine2D().translate(x - _PULL[anchor] * length, self._canvas.height - shape.baseline)
                    renderer.draw_path(pen, outline, place, to_rgba(colour))


@lru_cache(maxsize=1024)
def _lettering(text: str, size: float, bold: bool) -> tuple[Path, float]:
    """A line's outline, and its length."""
    font = FontProperties(family=_families(), weight="bold" if bold else "normal")
    points, codes = text_to_path.get_text_path(font, text)
    scaled = np.reshape(points, (-1, 2)) * size / text_to_path.FONT_SCALE
    return Path(scaled, codes), float(scaled[:, 0].max(initial=0))


@cache
def _families() -> list[str]:
    """The face that comes with matplotlib, then any installed one for Chinese, Japanese and Korean."""
    wide = sorted({font.name for font in fontManager.ttflist if font.name.startswith(_WIDE_FACES)})
    return ["DejaVu Sans", *wide[:1]]
