"""Compares an answer with the gold one by value. The gold answer's form says how to read the other."""

import re
from fractions import Fraction

from sparring.grading.numerals import NUMERAL, number, unstyled, value_of

__all__ = ["number", "same", "spelled"]

_LONGEST, _DEEPEST = 20_000, 8
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_MARKER = re.compile(r"\b(?:final )?answer(?: is\b:?|[*_ ]*:)", re.IGNORECASE)
_WRAPPED = re.compile(r"(\*\*|[`\"'])((?:(?!\1).)*)\1|[\u201c\u2018](.*)[\u201d\u2019]")
_CHOICE = re.compile(r"(?:[Oo]ption |[Cc]hoice )?\(?([A-Z])(?:\)|[.:,] |$)(?!.*\b[A-H]\b).*")
_PIECE = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*')|.""")
_PERCENT = re.compile(r" ?(?:%|per ?cent\b)")
_UNIT = re.compile(r"(?:st|nd|rd|th|[cmk]?m|[mk]?g|m?[sL]|h|min|°[CF]?)\b|°")
# Around a number, only words and punctuation that leave its value alone.
_PROSE = re.compile(r"(?:[^\W\d_]|[ .,;:!?'\"()\[\]=°]|(?<=[a-zA-Z])(?:[-/](?=[a-zA-Z])|\^-?[123]\b))*")
_ALTERING = re.compile(
    r"\b(?:not?|never|neither|nor|or|except|than|least|most|over|under|above|below|between|before|after|up to|minus"
    r"|negative|plus|twice|double|half|halves|thirds?|quarters?|squared|cubed|root|sqrt|log|ln|exp|sin|cos|tan|pi"
    r"|factorial|dozen|hundred|thousand|[a-z]+illion|bce?|zero|one|two|three|four|five|six|seven|eight|nine|ten)\b"
    r"|n't\b|π",
    re.IGNORECASE,
)


def same(given: str, gold: str) -> bool:
    """Whether two answers have one value. Nothing earns credit for containing the gold answer.

    Numbers are exact, and may stand among words if no other number does. A percentage equals its figure and
    its fraction. Lists keep their order; sets and mappings, in braces, do not. Case counts only where the gold
    answer mixes it within a word.
    """
    if max(len(given), len(gold)) > _LONGEST:
        return given == gold
    return _same(given, gold, 0) or _same(_MARKER.split(given)[-1], gold, 0)


def spelled(value: object) -> str:
    """Plain data as an answer. Floats lose their last digits, which are rounding error."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.12g}"
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{_inner(key)}: {_inner(item)}" for key, item in value.items())) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(_inner, value))) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inner, value)) + "]"
    return hex(value) if isinstance(value, int) and value.bit_length() > 13_000 else str(value)


def _inner(value: object) -> str:
    return repr(value) if isinstance(value, str) else spelled(value)


def _same(given: str, gold: str, depth: int) -> bool:
    given, gold = _bare(given), _bare(gold)
    if given == gold:
        return True
    if not given or depth > _DEEPEST:
        return False
    plain, wanted = unstyled(given), unstyled(gold)
    if NUMERAL.fullmatch(_PERCENT.sub("", wanted)) and not re.match(r"0\d", wanted):  # 0101 is a string of digits
        return any(_close(a, b, plain, wanted) for a, b in _pairs(plain, wanted))
    if gold.casefold() in _TRUTHS:
        return _TRUTHS[gold.casefold()] is _TRUTHS.get(given.casefold())
    if re.fullmatch("[A-Z]", gold) and (choice := _CHOICE.fullmatch(given)):
        return choice[1] == gold
    if (bracket := _opening(wanted)) or len(_split(wanted, ",")) > 1:
        return _same_parts(_parts(plain), _parts(wanted), bracket == "{", depth + 1)
    if depth and len(entry := _split(wanted, ":")) == 2:
        return _same_parts(_split(plain, ":"), entry, False, depth + 1)
    if re.search("[a-z][A-Z]|[A-Z]{2}[a-z]", gold):
        return False
    return given.casefold() == gold.casefold()


def _bare(text: str) -> str:
    """Without the quotes, emphasis and full stop that are no part of an answer."""
    text = " ".join(text.split())
    text = re.sub(r"(?<=[\w)\]\"'*`%])\.$", "", text)
    found = _WRAPPED.fullmatch(text)
    return (found[2] or found[3] or "").strip() if found else text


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
    after = after[suffix.end() :] if suffix else after
    if re.search(r"[^\W\d_]$", before) or re.match(r"\w|!", after):
        return None
    harmless = all(_PROSE.fullmatch(part) and not _ALTERING.search(part) for part in (before, after))
    return (value, bool(percent)) if harmless else None


def _close(a: Fraction, b: Fraction, *texts: str) -> bool:
    """A fraction such as 1/3 has no exact decimal, so ten digits of it will do."""
    endless = any(10**60 % value.denominator for value in (a, b))
    decimal = any(re.search(r"\.\d{6}", text) for text in texts)
    return a == b or (endless and decimal and abs(a - b) <= abs(b) / 10**9)


def _opening(text: str) -> str:
    """The bracket that encloses the whole text, if one does."""
    enclosed = text[:1] in _BRACKETS and text.endswith(_BRACKETS[text[0]]) and _split(text[1:-1], "")
    return text[0] if enclosed else ""


def _parts(text: str) -> list[str]:
    inner = text[1:-1].strip().removesuffix(",") if _opening(text) else text
    return (_split(inner, ",") or [inner]) if inner else []


def _split(text: str, separator: str) -> list[str]:
    """The pieces between separators outside quotes and brackets; none if a bracket closes too early."""
    pieces, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in _BRACKETS) - (piece in _BRACKETS.values())
        if depth < 0:
            return []
        if piece == separator and not depth:
            pieces.append("")
        else:
            pieces[-1] += piece
    return pieces


def _same_parts(given: list[str], gold: list[str], unordered: bool, depth: int) -> bool:
    if len(given) != len(gold):
        return False
    if unordered:
        given, gold = sorted(given, key=_order), sorted(gold, key=_order)
    return all(_same(a, b, depth) for a, b in zip(given, gold, strict=True))


def _order(part: str) -> str:
    """Equal for the usual spellings of one value."""
    value = number(_bare(part))
    return re.sub(r"""[\s"'()\[\]]""", "", part.casefold()) if value is None else f"{hash(value)}"
