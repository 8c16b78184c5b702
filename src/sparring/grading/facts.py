"""Whether a text states a fact, such as an amount, a code or a few words."""

import re
from collections.abc import Iterator
from decimal import Decimal

from sparring.grading.numerals import WORDS
from sparring.text import normalized

# A number that stands alone, or else a word. So `10` is in neither `100`, `10.5` nor `A10`.
_TOKEN = re.compile(r"(?P<number>(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)?+)(?![^\W_]*\d)|[^\W_]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")  # scripts that put no space between words
_CODE = re.compile(r"(?<=[a-z])-\d++(?!\.\d)|\d{4}-\d\d-\d\d")  # a small number in one of these is there by chance
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b(?!:)", r"(?:,? (?P<year>\d{4})\b)?"
_DATES = [
    re.compile(rf"\b{form}")
    for form in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)",
        rf"{_MONTH} (?:the )?{_DAY}{_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}{_YEAR}",
    )
]
_TIME = re.compile(
    r"(?<![\d:])(?<!\d\.)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?!\d)|(?= ?[ap]\.?m\b))(?: ?(?P<half>[ap])\.?m\b)?"
)


def states(text: str, fact: str) -> bool:
    """Case, punctuation, spacing and a last -s or -ed do not count. `$1,250.00` states the number `1250`.

    A fact that is a date or a time of day may be told in another form: `May 1st` states `2024-05-01`.
    """
    plain, told = (normalized("NFKC", each).casefold().strip() for each in (fact, text))
    if any(form.fullmatch(plain) for form in _DATES):
        year, *day = next(_dates(plain))
        if any(rest == day and (own == year or not own or not year) for own, *rest in _dates(told)):
            return True
    if time := _TIME.fullmatch(plain.rstrip(".")):
        return _clock(time) in map(_clock, _TIME.finditer(told))
    is_small = re.fullmatch(r"\W?\d\d?\W?", plain)
    return _has_words(_CODE.sub(" ", told) if is_small else told, plain)


def _dates(text: str) -> Iterator[tuple[int, int, int]]:
    """Each date's year, month and day. The year is 0 if it is left out."""
    for found in (each for form in _DATES for each in form.finditer(text)):
        month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.index(found["month"]) + 1
        yield int(found["year"] or 0), month, int(found["day"])


def _clock(found: re.Match[str]) -> tuple[int, int]:
    hour = int(found["hour"]) % 12 + 12 * (found["half"] == "p") if found["half"] else int(found["hour"])
    return hour, int(found["minute"] or 0)


def _has_words(text: str, fact: str) -> bool:
    if not (wanted := _tokens(fact)):
        return fact.strip() in text
    endings = ("", "s", "es", "d", "ed") if re.search(r"[a-z]{4}$", wanted) else ("",)
    told = f" {_tokens(text)} "
    return any(f" {wanted}{ending} " in told for ending in endings)


def _tokens(text: str) -> str:
    def token(found: re.Match[str]) -> str:
        if not (figures := found["number"]) or re.match(r"0\d\d", figures) or len(figures) > 20:  # a code stays whole
            return str(WORDS.get(found[0], found[0])) if found[0] != "one" else "one"  # `one` is seldom a count
        return f"{Decimal(figures.replace(',', '')).normalize():f}"

    return " ".join(map(token, _TOKEN.finditer(_UNSPACED.sub(r" \g<0> ", normalized("NFKC", text).casefold()))))
