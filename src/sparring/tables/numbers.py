"""Numbers as people write them. A column settles what one cell cannot."""

import math
import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "\u2013", "\u2014"}
_LARGEST = 1e50  # so that sums of squares stay finite
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
# For each decimal mark, the numbers that can be written with it.
_PATTERNS = {
    mark: re.compile(rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?")
    for mark, other in (".,", ",.")
}


class BadNumber(ValueError):
    """A cell that is no number, or that could be two."""

    def __init__(self, cell: str, cause: str) -> None:
        super().__init__(cause)
        self.cell = cell


class _Reading(NamedTuple):
    by_mark: dict[str, float]  # the value under each decimal mark that fits
    percent: bool


def is_missing(cell: str) -> bool:
    """Whether a cell that should hold a value says that there is none. Never ask this of a name."""
    return cell.strip().casefold() in _MISSING


def is_number(cell: str) -> bool:
    return bool(_read(cell).by_mark)


def _read(cell: str) -> _Reading:
    text = cell.strip()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    percent = text.endswith("%")
    text = _SPACED_THOUSANDS.sub("", text.removesuffix("%").rstrip())
    by_mark = {}
    for mark, other in (".,", ",."):
        if _PATTERNS[mark].fullmatch(text):
            digits = text.replace(other, "").replace(mark, ".")
            # Moving the point gives 7.3% the very float that 0.073 has.
            value = float(f"{digits}e-2") if percent and "e" not in digits.lower() else float(digits) / 100**percent
            if abs(value) < _LARGEST:
                by_mark[mark] = value
    return _Reading(by_mark, percent)


def parse_numbers(cells: Collection[str], usual_mark: str | None) -> dict[str, float]:
    """The value of each distinct cell of one column: NaN where it is missing, and 0.5 for `50%`.

    `usual_mark` reads `1.234` where no other cell shows the decimal mark. `1,234` is never guessed.
    """
    readings = {cell: _read(cell) for cell in cells if not is_missing(cell)}
    marks = {mark for reading in readings.values() if len(reading.by_mark) == 1 for mark in reading.by_mark}
    percents = any(reading.percent for reading in readings.values())
    values = dict.fromkeys(cells, math.nan)
    for cell, (by_mark, percent) in readings.items():
        if not by_mark:
            raise BadNumber(cell, "is not a number. Write a number, or leave the cell empty")
        if len(set(by_mark.values())) == 1:
            value = next(iter(by_mark.values()))
        elif len(marks) == 1:
            value = by_mark[next(iter(marks))]
        elif not marks and usual_mark and usual_mark in cell:
            value = by_mark[usual_mark]
        else:
            small, large = sorted(by_mark.values(), key=abs)
            raise BadNumber(cell, f"could be {small:g} or {large:g}. Write {small:.4f} or {large:g}")
        if percents and not percent and abs(value) > 1:
            raise BadNumber(cell, "has no percent sign, though other cells have one. Give it to all or to none")
        values[cell] = value
    return values
