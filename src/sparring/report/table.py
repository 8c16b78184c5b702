"""A section's table as HTML."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from sparring.report.sections import Section, is_numeric, parts, shades
from sparring.text import count_of, shorten

# In letters: text that is not broken, text that needs a wider column, prose, and the most that a cell shows.
_BRIEF, _WORDY, _PROSE, _LONGEST = 12, 24, 100, 2000
_LINE = 112  # the letters that fit across a desktop's page, with those between columns
_ROWS_IN_VIEW = 24


class Link(NamedTuple):
    """The address of the cases behind a number, and their places among the run's."""

    query: str
    places: list[int]


def table_markup(section: Section, links: Mapping[tuple[int, int], Link], most: int) -> str:
    """The first `most` rows. `links` are by row and column."""
    rows = [[parts(cell) for cell in row] for row in section.rows[:most]]
    numeric = [is_numeric(section, column) for column in range(len(section.columns))]
    heads = "".join(
        f'<th scope="col" class="{"number" * number}{" wordy" * (len(name) > _WORDY)}"><span>{escape(name)}</span></th>'
        for name, number in zip(section.columns, numeric, strict=True)
    )
    lines = []
    for place, (row, strengths) in enumerate(zip(rows, shades(section), strict=False)):
        cells = (
            _cell(value, interval, "number" if numeric[at] else _kind(value, at), strength, links.get((place, at)))
            for at, ((value, interval), strength) in enumerate(zip(row, strengths, strict=True))
        )
        lines.append(f"<tr>{''.join(cells)}</tr>\n")
    long = len(section.rows) > _ROWS_IN_VIEW
    return (
        f'<div class="table{" long" * long}" tabindex="0" role="group" aria-label="{escape(section.title)}">\n'
        f'<table class="{_layout(section, rows)}"><thead><tr>{heads}</tr></thead>\n'
        f"<tbody>\n{''.join(lines)}</tbody></table></div>\n{_length_note(len(section.rows), most) * long}"
    )


def _layout(section: Section, rows: Sequence[Sequence[tuple[str, str]]]) -> str:
    """Intervals go under their values in a whole table or not at all, so that a column's numbers stay in line."""
    # Headings are turned upright where they are many and long. Outside a matrix, only those that cannot wrap count.
    heads = [piece for name in section.columns[1:] for piece in ([name] if section.shaded else name.split())]
    if len(section.columns) > 7 and any(len(head) > 16 for head in heads):
        return "matrix crowded"
    if section.shaded:
        return "matrix"
    widths = (max(len(value) + 0.8 * len(interval) for value, interval in column) for column in zip(*rows, strict=True))
    return "stacked" if sum(max(width, 6) + 2.5 for width in widths) > _LINE else ""


def _kind(text: str, column: int) -> str:
    if len(text) > _WORDY:
        return "prose" if column and len(text) > _PROSE else "wordy"
    return "brief" if len(text) <= _BRIEF else ""


def _cell(value: str, interval: str, kind: str, shade: float | None, link: Link | None) -> str:
    shown, look = escape(shorten(value, _LONGEST)), f' class="{kind}"' if kind else ""
    if link:
        shown = f'<a href="#cases?{escape(link.query)}" title="Open {count_of(len(link.places), "case")}">{shown}</a>'
    if interval:
        shown += f" <small>{interval}</small>"
    if shade:
        look += f' style="background: rgb({"61 134 209" if shade > 0 else "217 138 0"} / {round(42 * abs(shade))}%)"'
    return f"<td{look}>{shown}</td>"


def _length_note(rows: int, most: int) -> str:
    cut = f", of which these are the first {most:,}. <code>sparring export</code> writes them all" * (rows > most)
    return f'<p class="note">The table scrolls. It has {rows:,} rows{cut}.</p>'
