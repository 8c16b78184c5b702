"""What every command prints with."""

import json
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.text import printable

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON object, and nothing else.")]
JunitFlag = Annotated[Path | None, Parameter(help="Also write a JUnit XML file, with a test case for each model.")]
MarkdownFlag = Annotated[Path | None, Parameter(help="Also write the verdicts and their table to a Markdown file.")]


def say(message: str) -> None:
    """Progress, warnings and errors go to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Results go to standard output."""
    print(printable(text), flush=True)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)
