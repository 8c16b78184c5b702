"""What every command prints with."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.text import printable

if TYPE_CHECKING:
    from sparring.report.sections import Section

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON object, and nothing else.")]
JunitFlag = Annotated[Path | None, Parameter(help="Also write a JUnit XML file, with a test case for each model.")]
MarkdownFlag = Annotated[Path | None, Parameter(help="Also write the verdicts and their table to a Markdown file.")]


def say(message: str) -> None:
    """Progress, warnings and errors go to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Results go to standard output."""
    print(printable(text), flush=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


def show_json(value: object) -> None:
    import msgspec

    print(json.dumps(msgspec.to_builtins(value), indent=2, allow_nan=False), flush=True)


def show_findings(found: object, sections: Iterable["Section"], warnings: Iterable[str], as_json: bool) -> None:
    """Prints `found` as JSON, or else its tables. Warnings come last, where they stay on the screen."""
    from sparring.report.terminal import console, print_section

    if as_json:
        show_json(found)
    else:
        for section in sections:
            if section.rows:
                print_section(console(), section)
    warn(warnings)


def first_few(lines: Sequence[str], count: int) -> list[str]:
    """The first lines, and then one that counts the rest."""
    more = len(lines) - count
    return [*lines[:count], f"... and {more:,} more; --json lists all."] if more > 0 else list(lines)
