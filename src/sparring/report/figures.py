"""Figures as SVG, drawn by matplotlib."""

import io
import itertools
import re
import textwrap
import warnings

import matplotlib
from matplotlib.figure import Figure

from sparring.report.sections import Curves, Panel
from sparring.text import fingerprint, printable

# Stand-ins that the page replaces with its own colours, so that one figure suits light and dark.
_INK, _MARK, _GRID = "#010101", "#020202", "#030303"
_COLOURS = {_INK: "currentColor", _MARK: "var(--mark)", _GRID: "var(--line)"}
# Readable on light and dark. Markers and dashes tell the series apart without colour.
_SERIES = ("#3d86d1", "#d98a00", "#1a9e84", "#c46aa3", "#8a8f96", "#d5601f")
_MARKERS, _DASHES = "os^Dv", ("-", "--", ":", "-.")


def plot(panel: Panel | Curves) -> str:
    style = {
        "svg.fonttype": "none",
        "svg.hashsalt": fingerprint(panel.title, [printable(name) for name, _ in panel.estimates]),
        "text.parse_math": False,
        "text.usetex": False,
        "font.size": 9,
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        scale = 100 if panel.shares else 1
        figure = _intervals(panel, scale) if isinstance(panel, Panel) else _curves(panel, scale)
        for axes in figure.axes:
            axes.tick_params(length=0)
            axes.set_axisbelow(True)
            axes.spines[:].set_visible(False)
        drawn = io.StringIO()
        figure.savefig(
            drawn,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
    svg = drawn.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])  # ids would repeat between figures
    return re.sub(rf"(?<=fill: |roke: )({'|'.join(_COLOURS)})", lambda found: _COLOURS[found[0]], svg)


def _labels(panel: Panel | Curves, width: int) -> list[str]:
    return [textwrap.fill(printable(name), width) for name, _ in panel.estimates]


def _intervals(panel: Panel, scale: int) -> Figure:
    """Each estimate as a dot on its interval."""
    labels, estimates = _labels(panel, 26), [estimate for _, estimate in panel.estimates]
    row = 0.12 + 0.15 * max(label.count("\n") + 1 for label in labels)
    figure = Figure(figsize=(4.6, 0.8 + row * len(labels)), layout="constrained")
    axes = figure.subplots()
    rows = range(len(labels))
    axes.hlines(rows, [scale * e.low for e in estimates], [scale * e.high for e in estimates], _MARK, linewidth=2)
    axes.plot([scale * e.value for e in estimates], rows, "o", color=_MARK)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=panel.title)
    axes.set_yticks(rows, labels)
    axes.grid(axis="x", color=_GRID)
    return figure


def _curves(panel: Curves, scale: int) -> Figure:
    """Each series as a line in the band of its intervals."""
    labels = _labels(panel, 56)
    legend = 0.19 * sum(label.count("\n") + 1 for label in labels)
    figure = Figure(figsize=(4.6, 2.9 + legend), layout="constrained")
    axes = figure.subplots()
    looks = zip(*map(itertools.cycle, (_SERIES, _MARKERS, _DASHES)), strict=False)
    lines = []
    for (_, points), (colour, marker, dashes) in zip(panel.estimates, looks, strict=False):
        places = [place for place, _ in points]
        low, value, high = ([scale * getattr(e, part) for _, e in points] for part in ("low", "value", "high"))
        axes.fill_between(places, low, high, color=colour, alpha=0.13, linewidth=0)
        lines += axes.plot(places, value, color=colour, marker=marker, linestyle=dashes, markersize=4)
    if len(ticks := sorted({place for _, points in panel.estimates for place, _ in points})) <= 12:
        axes.set_xticks(ticks)
    axes.set(xlabel=panel.axis, ylabel=textwrap.fill(printable(panel.title), 40))
    axes.grid(axis="y", color=_GRID)
    figure.legend(lines, labels, loc="outside lower left", frameon=False)
    return figure
