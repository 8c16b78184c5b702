"""Reads numbers exactly, in the notations that models write. Nothing is evaluated, so nothing can hang."""

import re
from fractions import Fraction

from sparring.grading.notation import plain

_MOST_DIGITS = 4000  # Python refuses to read many more
_PLAIN = r"(?:(?:[1-9]\d{0,2}(?:[, _]\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
NUMERAL = re.compile(
    rf"""(?:(?P<sign>[-+])\ ?)?(?:
        (?P<whole>\d+)\ (?P<top>\d+)/(?P<bottom>\d+)
        | (?P<plain>{_PLAIN})(?:
            \ ?/\ ?(?P<over>-?{_PLAIN})
            | (?:[eE]|\ ?[*x]\ ?10\^)(?P<tens>[-+]?\d+)
            | \^(?P<power>[-+]?\d+)
        )?
    )""",
    re.VERBOSE | re.ASCII,
)


def unstyled(text: str) -> str:
    """The text without its typesetting, and without currency signs."""
    return " ".join(re.sub("[$€£¥]", "", plain(text)).split())


def value_of(found: re.Match[str]) -> Fraction | None:
    """The value of a match of NUMERAL. None where it is undefined, or too large to hold."""
    if len(found[0]) > _MOST_DIGITS:
        return None
    parts = {name: Fraction(re.sub("[, _]", "", text)) for name, text in found.groupdict().items() if _is_part(text)}
    base, tens, power = parts.get("plain", Fraction(0)), int(parts.get("tens", 0)), int(parts.get("power", 1))
    if abs(tens) + abs(power) * len(found["plain"] or "") > _MOST_DIGITS:
        return None
    try:
        if "whole" in parts:
            base = parts["whole"] + parts["top"] / parts["bottom"]
        value = base**power * Fraction(10) ** tens / parts.get("over", 1)
    except ZeroDivisionError:
        return None
    return -value if found["sign"] == "-" else value


def _is_part(text: str | None) -> bool:
    return text not in (None, "-", "+")


def number(text: str) -> Fraction | None:
    """The value of a text that is one number: an integer, a decimal, a fraction or a power.

    A comma only ever groups thousands, so `1,5` is no number.
    """
    found = NUMERAL.fullmatch(unstyled(text)) if len(text) <= 2 * _MOST_DIGITS else None
    return value_of(found) if found else None
