"""Compares an answer with a gold one that is a number. The answer's may have a unit, or stand among words."""

import re
from fractions import Fraction

from sparring.grading.numerals import NUMERAL, number, unstyled, value_of

_WORDS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
).split()
_PERCENT = re.compile(r" ?(?:%|per ?cent\b)")
_UNIT = re.compile(r"(?:st|nd|rd|th|[cmkμ]?m|[mkμ]?g|[mμ]?[sL]|h|min|ft|lb|°[CF]?)\b|°")
# Around a number, only words and punctuation that leave its value alone.
_PROSE = re.compile(r"(?:[^\W\d_]|[ .,;:!?'\"()\[\]{}=≈~°]|(?<=[a-zA-Z])(?:[-/*](?=[a-zA-Z])|\^-?[123]\b))*")
_ALTERING = re.compile(
    r"\b(?:not?|never|neither|nor|or|but|cannot|wrong|incorrect|except|than|least|most|over|under|above|below|between"
    r"|before|after|up to|and up|minus|negative|plus|twice|double|half|halves|thirds?|quarters?|squared|cubed|root"
    r"|sqrt|log|ln|exp|sin|cos|tan|pi|mod|multiples? of|factorial|b\.?ce?|bn|lakhs?|crores?|(?:thir|for|fif)ty"
    rf"|(?:dozen|hundred|thousand|[a-z]+illion|fif|eigh|nin|{'|'.join(_WORDS)})(?:th|ty)?s?)\b"
    r"|n't\b|! ?=|\.\.|[πτ]",
    re.IGNORECASE,
)
_ALGEBRA = re.compile(r" (?:times )?[eiknxyz]\b")


def same_quantity(given: str, gold: str) -> bool:
    """False too where the gold answer is no number."""
    given, gold = unstyled(given), unstyled(gold)
    figure, _, unit = re.sub(" ?°", " °", gold).rpartition(" ")
    if NUMERAL.fullmatch(figure) and _UNIT.fullmatch(unit):
        given, gold = given.removesuffix(unit).strip(), figure
        if not NUMERAL.fullmatch(given):  # it has another unit
            return False
    if not NUMERAL.fullmatch(_PERCENT.sub("", gold)) or re.match(r"0\d", gold):  # 0101 is a string of digits
        return False
    if given.casefold() in _WORDS:
        return number(gold) == _WORDS.index(given.casefold())
    return any(_close(a, b, side, gold) for side in _restated(given) for a, b in _pairs(side, gold))


def _restated(given: str) -> list[str]:
    """Both sides of `1/3 ≈ 0.33`, if the second is the first rounded."""
    sides = re.split(" ?[=≈] ?", given)
    if len(sides) != 2 or (exact := number(sides[0])) is None or (rounded := number(sides[1])) is None:
        return [given]
    places = len(sides[1].partition(".")[2])
    return sides if exact == rounded or (places and 2 * abs(exact - rounded) * 10**places <= 1) else []


def _pairs(given: str, gold: str) -> list[tuple[Fraction, Fraction]]:
    """The readings under which two numbers may be compared."""
    first, second = _lone_number(given), _lone_number(gold)
    if first is None or second is None:
        return []
    (a, a_percent), (b, b_percent) = first, second
    return [(a, b), (a / 100 if a_percent else a, b / 100 if b_percent else b)]


def _lone_number(text: str) -> tuple[Fraction, bool] | None:
    """The one number in a text, and whether it is a percentage."""
    found = NUMERAL.search(text)
    if not found or (value := value_of(found)) is None:
        return None
    before, after = text[: found.start()], text[found.end() :]
    suffix = (percent := _PERCENT.match(after)) or _UNIT.match(after)
    rest = after[suffix.end() :] if suffix else after
    if re.search(r"[^\W\d_][(\[{]?$", before) or re.match(r"\w| ?!", rest) or _ALGEBRA.match(after):
        return None
    # The unit stays, so that km/h reads as one.
    harmless = _is_harmless(before) and _is_harmless(rest if percent else after)
    return (value, bool(percent)) if harmless else None


def _is_harmless(words: str) -> bool:
    return bool(_PROSE.fullmatch(words)) and not _ALTERING.search(words) and not any(map(_is_figure, words))


def _is_figure(character: str) -> bool:
    """Other scripts write numbers with letters."""
    return character.isalpha() and character.isnumeric()


def _close(a: Fraction, b: Fraction, *texts: str) -> bool:
    """A fraction such as 1/3 has no exact decimal, so ten digits of it will do, six of them after the point."""
    endless = any(10**60 % value.denominator for value in (a, b))
    decimal = any(re.search(r"\.\d{6}", text) for text in texts)
    return a == b or (endless and decimal and abs(a - b) * 10**9 <= min(abs(b), Fraction(1000)))
