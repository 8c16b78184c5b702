"""What each format's parser returns, and the limits that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sparring.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_DEPTH = 100


@dataclass(frozen=True)
class Grid:
    """Cells by column. They are text where there is a `delimiter`, and JSON values where there is none."""

    header: Sequence[str]
    columns: Sequence[list[Any]]
    place: Callable[[int], str]
    delimiter: str = ""
    warnings: list[str] = field(default_factory=list)


def most_rows(source: str, columns: int) -> int:
    """How many rows a table of this width may have."""
    if columns > MAX_COLUMNS:
        raise InputError(f"{source}: more than {MAX_COLUMNS:,} columns.")
    return min(MAX_ROWS, MAX_CELLS // max(1, columns))


def too_long(source: str) -> InputError:
    return InputError(f"{source}: more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Drop some rows or columns.")
