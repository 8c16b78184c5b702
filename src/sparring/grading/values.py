"""Compares an answer with the gold one by value. The gold answer's form says how to read the other."""

import re

from sparring.grading.notation import plain
from sparring.grading.numerals import number
from sparring.grading.quantities import same_quantity

__all__ = ["number", "same", "spelled"]

_LONGEST, _DEEPEST = 20_000, 8
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_MARKER = re.compile(r"\b(?:final )?answer(?: is\b:?|[*_ ]*:)", re.IGNORECASE)
_WRAPPED = re.compile(r"(\*\*?|[`\"'])((?:(?!\1).)+)\1|``(.*)''|(\"\"|'')")
_NAMED = re.compile(r"(?:[^\W\d]\w*(?:\([^()]*\))?|\([a-z, ]+\)) ?= ?(.+)")
# A letter or a yes may come with its reasons, but not with a rival.
_CHOICE = re.compile(r"(?:[Oo]ption |[Cc]hoice )?\(?([A-Z])(?:\)|[.:,] |$)(?!.*\b(?:or\b|(?!I [a-z])[A-Z]\b)).*")
_TRUTH = re.compile(r"(true|yes|false|no)(?:(?:[.:,] | \()(?!.*\b(?:true|yes|false|no|or)\b).*)?", re.IGNORECASE)
_PIECE = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*')|.""")
_ROW_OF_NUMBERS = re.compile(r"-?[\d.]+(?: -?[\d.]+)+")
_ONLY_BRACKETS = re.compile(r"[()\[\]{}]{3,}")  # a string such as (()()), and no list
_LOOSE_SPACE = re.compile(r" (?!\w)|(?<!\w) |(?<=\d) (?=[^\W\d])|\b0(?=\d:\d\d)")


def same(given: str, gold: str, *, question: str = "") -> bool:
    """Whether two answers have one value. Nothing earns credit for containing the gold answer.

    Numbers are exact, and may stand among words if no other number does. A percentage equals its figure and
    its fraction. Lists keep their order; sets and mappings, in braces, do not. Case counts only where the gold
    answer mixes it within a word. `question` is the text that was asked, which may say what a notation means.
    """
    if max(len(given), len(gold)) > _LONGEST:
        return given == gold
    if "interval" in question.casefold() and re.findall(r"[][()]", plain(given)) != re.findall(r"[][()]", plain(gold)):
        return False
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
    if given.split() == gold.split():
        return True
    given, gold = _bare(given), _bare(gold)
    if given == gold:
        return True
    if not given.strip("$") or depth > _DEEPEST:
        return False
    if "=" not in gold and (named := _NAMED.fullmatch(given)) and _same(named[1], gold, depth + 1):
        return True
    if same_quantity(given, named[1] if "=" not in given and (named := _NAMED.fullmatch(gold)) else gold):
        return True
    if gold.casefold() in _TRUTHS and (truth := _TRUTH.fullmatch(given)):
        return _TRUTHS[gold.casefold()] is _TRUTHS[truth[1].casefold()]
    if re.fullmatch("[A-Z]", gold) and (choice := _CHOICE.fullmatch(given)):
        return choice[1] == gold
    bracket, items = _opening(gold), _parts(gold)
    if (bracket or len(items) > 1) and not _ONLY_BRACKETS.fullmatch(gold):
        return _same_parts(_parts(given, len(items)), items, bracket == "{", depth + 1)
    if depth and len(entry := _split(gold, ":")) == 2:
        return _same_parts(_split(given, ":"), entry, False, depth + 1)
    return _same_text(given, gold)


def _bare(text: str) -> str:
    """Without the typesetting, quotes, emphasis and full stop that are no part of an answer."""
    text = re.sub(r"(?<=[\w)\]}\"'*`%])\.$", "", plain(text))
    found = _WRAPPED.fullmatch(text)
    return (found[2] or found[3] or "").strip() if found else text


def _same_text(given: str, gold: str) -> bool:
    if "_" not in gold:  # the base in 1101_2, and the subscript in H_2O
        given = re.sub(r"(?<=\d)_\d\d?$|(?<=[A-Za-z)])_(?=\d)", "", given)
    cased = re.search("[a-z][A-Z]|[A-Z]{2}[a-z]", gold)
    wanted, *readings = (
        _LOOSE_SPACE.sub("", text if cased else text.casefold())
        for text in (gold, given, re.sub("^[Tt]he ", "", given))
    )
    return wanted in readings


def _opening(text: str) -> str:
    """The bracket that encloses the whole text, if one does."""
    enclosed = text[:1] in _BRACKETS and text.endswith(_BRACKETS[text[0]]) and _split(text[1:-1], "")
    return text[0] if enclosed else ""


def _parts(text: str, expected: int = 0) -> list[str]:
    """The items of a list, in brackets or not. "And" parts two only where commas give too few."""
    inner = text[1:-1].strip().removesuffix(",") if _opening(text) else text
    if _ROW_OF_NUMBERS.fullmatch(inner):
        return inner.split()
    parts = (_split(inner, ",") or [inner]) if inner else []
    if parts and len(parts) == expected - 1:
        return [*parts[:-1], *parts[-1].split(" and ")]
    return [*parts[:-1], parts[-1].removeprefix(" and ")] if parts and expected else parts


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
