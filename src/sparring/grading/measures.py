"""Reads an answer that is one number, with its currency, its scale such as `million`, its unit and other words."""

import re
from typing import NamedTuple

from sparring.grading.arithmetic import Value
from sparring.grading.expressions import NAMES, evaluate
from sparring.grading.numerals import FIGURES, NUMERAL, SCALES, SHORT_SCALES, in_figures
from sparring.grading.units import CURRENCIES, Measure, read_units

_WORD = r"[^\W\d_]+(?:'[a-z]+)?"
_NAME = rf"(?:(?:{NAMES})(?= ?[\d({{^_|π√\\]| e\b)|pi\b)"
_LEADING_WORD = rf"(?!{_NAME})(?:[^\W\d_π]{{2,}}(?:'[a-z]+)?|[aI](?= [a-z]{{2}}))(?![\w(\[{{])"
_BEFORE = re.compile(rf"(?:{_LEADING_WORD}|\.(?!\d)|[ ,;:=≈~#'\"])+")
_CORE = re.compile(
    rf"(?:{FIGURES}|{_NAME}|\\(?:frac|binom)|[eij](?![^\W\dπ]|\.[a-z]|-[a-z]{{2}})|\*I\b"
    r"|[-+*/^_(){}\[\]|⌊⌋⌈⌉!√π ]|°(?=\)))+"
)
_SCALE = re.compile(rf" ?(?:({'|'.join(SCALES)})s?\b(?: of\b)?|({'|'.join(SHORT_SCALES)})\b(?![/^*]))", re.I | re.ASCII)
_PUNCTUATION = re.compile(r"(?:[- ,;:!?'\"()\[\]=≈~#*]|\.(?!\.))*")
_NO_QUANTITY = re.compile(
    r"\b(?:root|quarters?|times|factors?|square|cube|powers?|inverse|reciprocal|opposite) of\b|\bB\.C\b|-$"
)
# Letters after a number that are subtracted or multiplied, a factorial, and an `a` that is no article.
_OPERAND = re.compile(
    r"^ ?[-*] ?[A-Za-z]{1,2}\b|\b[A-Za-z](?: ?- ?[A-Za-z]\b|!)|\ba\b(?! [A-Za-z]{2}|\.m)|^ k [A-Za-z]\b"
)
_CURRENCY = re.compile(rf"(?:\bUS)?[{CURRENCIES}] ?|\b(?:USD|GBP|EUR|JPY|INR|Rs\.?) ?(?=[-\d])")


class Quantity(NamedTuple):
    """A number as it was written, as in `about 5 million km north, roughly`."""

    before: list[str]  # the words before it
    core: str  # the number itself, which may be an expression such as 2√3
    value: Value  # that of the core
    scale: int
    measures: frozenset[Measure]
    nouns: list[str]  # the other words after it
    remarks: list[str]  # those after a comma
    letters: set[str]  # its units that are one letter, and so may be variables
    doubtful: bool  # whether it is written more like algebra, as 2m and 1/A are


def readings(text: str) -> list[Quantity]:
    """The ways to read a text as one number. There may be two, since `5m` is metres or millions."""
    if marked := re.fullmatch(r"""([\d.]+)(['"])""", text):
        text = marked[1] + (" feet" if marked[2] == "'" else " inches")
    currency = read_units(" ".join(_CURRENCY.findall(text)))[0]
    text = re.sub(r"\b[Nn]o\. ?(?=\d)|(?<=\d) ?(?:st|nd|rd|th)\b", "", in_figures(_CURRENCY.sub("", text).strip()))
    start = leading.end() if (leading := _BEFORE.match(text)) else 0
    if not (found := _CORE.match(text, start)):
        return []
    core = found[0].rstrip(" ([/*").removesuffix("-")
    if leading and core.endswith(")!"):  # an exclamation, and no factorial
        core = core[:-1]
    if re.search("sin|cos|tan|cot|sec|csc", core) and text.startswith("°", start + len(core)):
        core += "°"
    if (value := evaluate(core)) is None:
        return []
    if _is_algebra(text[:start], core, text[start + len(core) :]):
        return []
    before, after = text[:start], re.sub(r"\b([ap])\.m\b\.?", r"\1m", text[start + len(core) :])
    scale, rest = 1, after
    while (word := _SCALE.match(rest)) and scale < 10**15:
        scale, rest = scale * (SCALES | SHORT_SCALES)[(word[1] or word[2]).lower()], rest[word.end() :]
    # After a space, `5 m` is metres and `5 K` is kelvin, unless it is a sum of money.
    scaled = [(1, after)] if scale == 1 or not currency else []
    scaled += [(scale, rest)] if scale > 1 and (currency or not re.match(r" [mMKB]\b", after)) else []
    each = (_with_words(before, core, value, scale, words, currency) for scale, words in scaled)
    return [quantity for quantity in each if quantity]


def _is_algebra(before: str, core: str, after: str) -> bool:
    """Whether letters beside a number are variables for certain, as in `2 - m`, `xy + 2` and `4 - 2 m`."""
    continues_a_sum = (before[-1:].isalpha() and core[:1] in "+-") or (before and re.match("[-+] ", core))
    ends_a_sum = re.search(r"[\w)}] ?[-+] ?[\d./]{1,30}$", core) and re.match(r" ?/? ?[A-Za-z]\b", after)
    return bool(continues_a_sum or (ends_a_sum and not NUMERAL.fullmatch(core)) or _OPERAND.search(after))


def _with_words(
    before: str, core: str, value: Value, scale: int, after: str, currency: frozenset[Measure]
) -> Quantity | None:
    """None if there is more than words and punctuation around the number."""
    unit, remarks = [*re.split("[,;:]", after, maxsplit=1), ""][:2]
    unit = re.sub(r"\b([A-Za-z]{1,2})-(?=[a-z]{2})", r"\1", unit)  # the t of t-shirts is no variable
    measures, nouns, rest = read_units(unit)
    if not _PUNCTUATION.fullmatch(rest + re.sub(_WORD, "", remarks)) or _NO_QUANTITY.search(before + after):
        return None
    if re.search(r"\band an?\b", after):  # 5 and a quarter
        return None
    # Other scripts write numbers with letters.
    if (after[:1].isalpha() and not measures) or any(c.isnumeric() for c in before + after if c.isalpha()):
        return None
    letters = set(re.findall(r"(?<![\w°'])[A-Za-z]\b", unit)) - set(nouns)
    doubtful = bool(re.match(r"[A-Za-z]\b(?!/)| [MB]\b| ?/ ?[A-Za-z]\b", after))
    leading, trailing = re.findall(_WORD, before), re.findall(_WORD, remarks)
    return Quantity(leading, core, value, scale, measures | currency, nouns, trailing, letters, doubtful)
