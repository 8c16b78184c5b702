"""Finding the columns that a caller wants in a header."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sparring.errors import InputError
from sparring.text import shorten

TITLE_ROWS = 100  # in which the header must come


@dataclass(frozen=True)
class Column:
    """A column to read, headed `name` or else the first of its `aliases` that is there.

    `chosen` is the header that the user asked for instead, and `flag` says how to ask, as in `--winner`.
    """

    name: str
    aliases: tuple[str, ...] = ()
    optional: bool = False
    chosen: str | None = None
    flag: str = ""

    @property
    def required(self) -> bool:
        return not self.optional or self.chosen is not None

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases) if self.chosen is None else (self.chosen,)


def plain(text: str) -> str:
    """A header or a keyword without its case, spacing and punctuation: `Model A` is `model_a`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def matching(header: Sequence[str], wanted: Sequence[Column]) -> dict[str, list[int]]:
    """The positions that could be each wanted column. An alias never takes what is already taken."""
    keys = [plain(cell) if len(cell) < 200 else "" for cell in header]
    found: dict[str, list[int]] = {}
    for column in sorted(wanted, key=lambda column: column.chosen is None):
        taken = {at for positions in found.values() for at in positions} if column.chosen is None else set()
        exact = [at for at, cell in enumerate(header) if cell.strip() == column.chosen]
        for spelling in map(plain, column.spellings):
            if positions := exact or [at for at, key in enumerate(keys) if key and key == spelling and at not in taken]:
                found[column.name] = positions
                break
    return found


def absent(header: Sequence[str], wanted: Sequence[Column]) -> list[Column]:
    """The required columns that a header lacks."""
    found = matching(header, wanted)
    return [column for column in wanted if column.required and column.name not in found]


def header_fit(position: int, cells: Sequence[str], wanted: Sequence[Column]) -> tuple[int, ...]:
    """A key that is highest for the first row with every required column, or else for the row that comes nearest."""
    found = len(matching(cells, wanted))
    fits = found > 0 and not absent(cells, wanted)
    return fits, -position * fits, found, sum(bool(cell.strip()) for cell in cells)


def require(source: str, header: Sequence[str], wanted: Sequence[Column]) -> None:
    """Refuse a header that lacks a required column."""
    if lacking := absent(header, wanted):
        names = " or ".join(f"'{column.spellings[0]}'" for column in lacking)
        there = shorten(", ".join(f"'{shorten(cell.strip(), 40)}'" for cell in header if cell.strip()), 400) or "none"
        flags = ", ".join(column.flag for column in lacking if column.flag)
        fix = f" Rename the right one, or name it with {flags}." if flags else ""
        raise InputError(f"{source}: no column {names}. Its columns: {there}.{fix}")
