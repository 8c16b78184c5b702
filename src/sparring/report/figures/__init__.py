"""Figures, laid out as plain shapes, and written as SVG or PDF."""

import importlib.util
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from sparring.plugins import how_to_install
from sparring.report.figures import heat, planes, rows, svg
from sparring.report.figures.canvas import Canvas
from sparring.report.sections import Curves, Figure, Pairs, Panel, Scatter, Section, Stacks, Timeline, Tree

__all__ = ["draw", "figure_files", "pdf_warnings", "plot", "save_figures"]


def draw(figure: Figure) -> Canvas:
    """The shapes of one of `Section.figures`."""
    match figure:
        case Panel():
            return rows.intervals(figure)
        case Pairs():
            return rows.pairs(figure)
        case Stacks():
            return rows.stacks(figure)
        case Timeline():
            return rows.timeline(figure)
        case Tree():
            return rows.tree(figure)
        case Curves():
            return planes.curves(figure)
        case Scatter():
            return planes.scatter(figure)


def plot(figure: Figure) -> str:
    """An `<svg>` element for a page, with no id, style or script, that reads well from 350 to 520 pixels wide.

    It takes the page's text colour and, where they are set, its `--paper`, `--faint`, `--line` and `--mark`.
    """
    return svg.element(draw(figure), themed=True)


def pdf_warnings() -> list[str]:
    """Why figures are written as SVG alone, if they are."""
    if importlib.util.find_spec("matplotlib"):
        return []
    return [f"The figures are SVG only. {how_to_install('pdf', 'PDF', 'matplotlib')}"]


def save_figures(sections: Iterable[Section], folder: Path) -> list[Path]:
    """Write every figure and shaded table as SVG and PDF, in colours for print. Equal sections give equal bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    made = {folder / name: body for name, body in figure_files(sections)}
    for path, body in made.items():
        path.write_bytes(body)
    return list(made)


def figure_files(sections: Iterable[Section], with_pdf: bool = True) -> Iterator[tuple[str, bytes]]:
    """The name and the bytes of each file that `save_figures` writes."""
    with_pdf = with_pdf and not pdf_warnings()
    seen = Counter[str]()
    for title, canvas in _drawings(sections):
        stem = "-".join(re.findall("[a-z0-9]+", title.lower()))[:80].rstrip("-") or "figure"
        seen[stem] += 1
        stem += f"_{seen[stem]}" * (seen[stem] > 1)
        yield f"{stem}.svg", f"{svg.element(canvas, themed=False)}\n".encode()
        if with_pdf:
            from sparring.report.figures import pdf  # matplotlib is slow to import

            yield f"{stem}.pdf", pdf.document(canvas)


def _drawings(sections: Iterable[Section]) -> Iterator[tuple[str, Canvas]]:
    for section in sections:
        for figure in section.figures:
            yield section.title if len(section.panels) == 1 else f"{section.title} {figure.title}", draw(figure)
        if section.shaded and section.rows:
            yield section.title + " matrix" * bool(section.panels), heat.matrix(section)
