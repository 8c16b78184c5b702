"""Numbers as people write them. A column settles what one cell cannot, and what stays ambiguous is refused."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection
from decimal import Decimal

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "\u2013", "\u2014"}
_LARGEST = 1e50  # so that sums of squares stay finite
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
# For each decimal mark, the numbers that can be written with it.
_PATTERNS = {
    mark: re.compile(rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d{{1,4}})?")
    for mark, other in (".,", ",.")
}
# One number, with at most a sign, a currency or `x =` before it, and a unit after it.
_QUANTITY = re.compile(r"\s*+(?:\w+ ?= ?)?\W?\s?(?<![(\[{.,])(\d++(?:(?:[.,]|\s(?=\d{3}))\d++)*+)(?!-)[^,;)\]}]*")
Refusal = Callable[[str, str], Exception]  # makes the error from a cell and the cause


def is_missing(cell: str) -> bool:
    """Whether a cell that should hold a value says that there is none. Never ask this of a name."""
    return cell.strip().casefold() in _MISSING


def is_number(cell: str) -> bool:
    return bool(_readings(cell))


def _readings(cell: str) -> dict[str, str]:
    """The number as Python spells it, under each decimal mark that fits the cell."""
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").strip()
    text = _SPACED_THOUSANDS.sub("", text.removesuffix("%").rstrip())
    fitting = ((mark, other) for mark, other in (".,", ",.") if _PATTERNS[mark].fullmatch(text))
    spelled = {mark: text.replace(other, "").replace(mark, ".") for mark, other in fitting}
    return {mark: digits for mark, digits in spelled.items() if abs(float(digits)) < _LARGEST}


def _settled(readings: dict[str, dict[str, str]], usual_mark: str | None, refusal: Refusal) -> dict[str, str]:
    """Each cell's one reading. `usual_mark` reads `1.234` where no other cell shows the decimal mark."""
    marks = {mark for by_mark in readings.values() if len(by_mark) == 1 for mark in by_mark}
    settled = {}
    for cell, by_mark in readings.items():
        if not by_mark:
            raise refusal(cell, "is not a number. Write a number, or leave the cell empty")
        if len(set(by_mark.values())) == 1:
            settled[cell] = next(iter(by_mark.values()))
        elif len(marks) == 1:
            settled[cell] = by_mark[next(iter(marks))]
        elif not marks and usual_mark and usual_mark in cell:
            settled[cell] = by_mark[usual_mark]
        else:
            small, large = sorted(map(float, by_mark.values()), key=abs)
            raise refusal(cell, f"could be {small:g} or {large:g}. Write {small:.4f} or {large:g}")
    return settled


def parse_numbers(cells: Collection[str], usual_mark: str | None, refusal: Refusal) -> dict[str, float]:
    """The value of each distinct cell of one column: NaN where it is missing, and 0.5 for `50%`."""
    spelled = _settled({cell: _readings(cell) for cell in cells if not is_missing(cell)}, usual_mark, refusal)
    percents = {cell for cell in spelled if "%" in unicodedata.normalize("NFKC", cell)}
    values = dict.fromkeys(cells, math.nan)
    for cell, digits in spelled.items():
        # In decimal arithmetic, 7.3% gets the very float that 0.073 has.
        values[cell] = float(Decimal(digits) / 100) if cell in percents else float(digits)
        if percents and cell not in percents and abs(values[cell]) > 1:
            raise refusal(cell, "has no percent sign, though other cells have one. Give it to all or to none")
    return values


def replace_decimal_commas(cells: Collection[str], semicolons: bool, refusal: Refusal) -> dict[str, str]:
    """The new text of each cell that holds one number, if the semicolons or a cell like `0,25` show decimal commas."""
    numbers = {cell: found[1] for cell in cells if (found := _QUANTITY.fullmatch(cell)) and is_number(found[1])}
    certain = {cell: number for cell, number in numbers.items() if number.startswith("0,") and len(number) > 3}
    if any(_readings(number).keys() == {"."} for number in numbers.values()):
        numbers = certain  # beside decimal points, 2,3 is a list
    elif not certain and not (semicolons and any("," in number for number in numbers.values())):
        return {}
    spelled = _settled({cell: _readings(number) for cell, number in numbers.items()}, None, refusal)
    changed = (cell for cell, number in numbers.items() if number != spelled[cell] and (semicolons or "," in number))
    return {cell: cell.replace(numbers[cell], spelled[cell], 1) for cell in changed}
