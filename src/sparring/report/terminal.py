"""A result in the terminal. Every string is shown as text, never as markup or control codes."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sparring.report.alarms import is_alarm
from sparring.report.conclusion import NEXT, RUN, as_argument, split
from sparring.report.result import Result
from sparring.report.sections import Cell, Section, is_numeric, parts
from sparring.text import printable

_PIPED_WIDTH = 120


def console() -> Console:
    shown = Console(highlight=False, emoji=False, markup=False)
    if not shown.is_terminal:
        shown.width = _PIPED_WIDTH
    return shown


def print_result(result: Result, summary: Sequence[str], report: Path | None) -> None:
    """The conclusion, the main table, the details, and where the rest is, if there is a `report`."""
    shown, (opening, details) = console(), split(summary)
    for sentence in opening:
        _print_sentence(shown, sentence, result.folder)
    shown.print()
    sections = [section for section in result._sections if section.headline and section.rows]
    for section in sections[:1]:
        print_section(shown, section)
    for sentence in details:
        _print_sentence(shown, sentence, result.folder)
    if details:
        shown.print()
    if report:
        shown.print(printable(f"Report: {report}"), soft_wrap=True)
    if report and sections[1:]:
        titles = "; ".join(section.title for section in sections[1:])
        shown.print(Text(printable(f"Also in it: {titles}"), style="dim"), soft_wrap=not shown.is_terminal)


def _print_sentence(shown: Console, sentence: str, folder: Path) -> None:
    """A command gets the folder's own name and no line break, so that it can be copied."""
    if is_next := sentence.startswith(NEXT):
        named = shlex.quote(as_argument(folder))
        sentence = re.sub(rf"\b{RUN}\b", lambda _: named, sentence)
    text = Text(printable(sentence), style="bold" * is_alarm(sentence))
    shown.print(text, soft_wrap=not shown.is_terminal or (is_next and "`" in sentence))


def print_section(shown: Console, section: Section) -> None:
    """Where a table is too wide, each interval goes under its value."""
    table = _table(section, " ")
    if shown.measure(table, options=shown.options.update_width(10**4)).maximum > shown.width:
        table = _table(section, "\n")
    shown.print(Text(printable(section.title), style="bold"))
    shown.print(table)
    if section.note:
        shown.print(Text(printable(section.note), style="dim"), soft_wrap=not shown.is_terminal)
    shown.print()


def _table(section: Section, gap: str) -> Table:
    def text(cell: Cell) -> Text:
        value, interval = parts(cell)
        return Text.assemble(printable(value), (gap + interval if interval else "", "dim"))

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column, name in enumerate(section.columns):
        numeric = is_numeric(section, column)
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in section.rows:
        table.add_row(*map(text, row))
    return table
