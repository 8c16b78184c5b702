"""Reads numbers exactly, in the notations that models write: figures, words and other bases."""

import re
from fractions import Fraction

from sparring.grading.notation import plain

MOST_DIGITS = 4000  # Python refuses to read many more
_PLAIN = r"(?:(?:[1-9]\d{0,2}(?:[, _]\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
# One number with no sign: a mixed number, a recurring decimal, or figures that may have a power of ten.
FIGURES = (
    r"(?P<whole>\d+) (?P<top>\d+)/(?P<bottom>\d+)(?![\d.^])"
    r"|(?P<head>\d*\.\d*)\\(?:overline|bar) ?(?P<period>\{\d+\}|\d)"
    rf"|(?P<plain>{_PLAIN})(?:(?:[eE]| ?[*x] ?10\^)(?P<tens>[-+]?\d+)(?![\d.^]))?"
)
NUMERAL = re.compile(
    rf"(?:(?P<sign>[-+]) ?)?(?:{FIGURES})(?: ?/ ?(?P<over>-?{_PLAIN})|\^(?P<power>[-+]?\d+))?", re.ASCII
)
_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
WORDS = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_SMALL[1:10])})|{'|'.join(WORDS)})"
_IN_WORDS = re.compile(rf"(?:({'|'.join(_SMALL)}) hundred (?:and )?)?({_BELOW_100})(?![\w-])", re.IGNORECASE | re.ASCII)
_DENOMINATORS = {word: n for n, word in enumerate(_ORDINALS[2:], 3)} | {"half": 2, "quarter": 4}
# `three-quarters` is a fraction, but `three quarters` may be coins.
_FRACTION = re.compile(rf"(?:({'|'.join(_SMALL[1:10])})-|one )({'|'.join(_DENOMINATORS)})s?(?<!one quarter)")
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7}
SCALES |= {"billion": 10**9, "trillion": 10**12}
SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
BASES = {"binary": 2, "ternary": 3, "octal": 8, "decimal": 10, "hexadecimal": 16, "hex": 16}
_BASED = re.compile(
    r"0(?P<prefix>[box])(?P<after>[\da-f]+)|\(?(?P<digits>-?[\da-z]+(?:\.[\da-z]+)?)\)? ?"
    rf"(?:_ ?[{{(]?|\(?(?:in )?(?:base[- ]|(?=[a-z])))(?P<base>\d\d?|{'|'.join([*BASES, *_SMALL[2:]])})[)}}]?",
    re.IGNORECASE | re.ASCII,
)


def value_of(found: re.Match[str]) -> Fraction | None:
    """The value of a match of FIGURES or NUMERAL. None where it is undefined, or too large to hold."""
    if len(found[0]) > MOST_DIGITS:
        return None
    parts = {name: re.sub("[, _{}]", "", text) for name, text in found.groupdict().items() if text}
    tens, power = int(parts.get("tens", 0)), int(parts.get("power", 1))
    if abs(tens) + abs(power) * len(found[0]) > MOST_DIGITS:
        return None
    try:
        value = _figures(parts) ** power * Fraction(10) ** tens / Fraction(parts.get("over", 1))
    except ZeroDivisionError:
        return None
    return -value if parts.get("sign") == "-" else value


def _figures(parts: dict[str, str]) -> Fraction:
    if "whole" in parts:
        return int(parts["whole"]) + Fraction(int(parts["top"]), int(parts["bottom"]))
    if "period" in parts:
        places, period = len(parts["head"].partition(".")[2]), parts["period"]
        return Fraction(f"0{parts['head']}0") + Fraction(int(period), 10**places * (10 ** len(period) - 1))
    return Fraction(parts["plain"])


def number(text: str) -> Fraction | None:
    """The value of a text that is one number: an integer, a decimal, a fraction or a power.

    A comma only ever groups thousands, so `1,5` is no number.
    """
    if len(text) > 2 * MOST_DIGITS:
        return None
    found = NUMERAL.fullmatch(" ".join(re.sub("[$€£¥]", "", plain(text)).split()))
    return value_of(found) if found else None


def in_figures(text: str) -> str:
    """The text with the number word that opens it, such as `forty-two`, in figures. An ordinal must stand alone."""
    if text.casefold() in _ORDINALS:
        return str(_ORDINALS.index(text.casefold()) + 1)
    if (rest := re.sub("^(?:minus|negative) ", "", text, flags=re.IGNORECASE)) != text and len(text) < 100:
        return f"-{in_figures(rest)}"
    if found := _FRACTION.fullmatch(text.casefold()):
        return f"{WORDS[found[1] or 'one']}/{_DENOMINATORS[found[2]]}"
    if not (found := _IN_WORDS.match(text)):
        return text
    hundreds, units = (
        WORDS[(found[1] or "zero").lower()],
        sum(map(WORDS.__getitem__, re.split("[- ]", found[2].lower()))),
    )
    return f"{100 * hundreds + units}{text[found.end() :]}"


def with_base(text: str) -> tuple[str, int | None]:
    """The digits and the base of a numeral such as `42_7`, `42 (base 7)` or `0xff`. Any other text has no base."""
    if not (found := _BASED.fullmatch(text)):
        return text, None
    if found["prefix"]:
        digits, base = found["after"], {"b": 2, "o": 8, "x": 16}[found["prefix"].lower()]
    else:
        digits, base = found["digits"], base_named(found["base"])
    fits = all(int(digit, 36) < base for digit in digits if digit.isalnum())
    is_subscript = len(digits) == 1 and digits.isalpha() and base != 16  # as in a_12
    return (digits, base) if fits and base <= 36 and not is_subscript else (text, None)


def base_named(name: str) -> int:
    """The base that `7`, `seven` or `binary` names."""
    return int(name) if name.isdecimal() else (BASES | WORDS)[name.lower()]
