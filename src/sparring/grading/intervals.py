"""Compares sets of real numbers, written as intervals, unions or inequalities."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from sparring.grading.arithmetic import is_real, rounded
from sparring.grading.expressions import evaluate

_LONGEST = 1000
_REALS = re.compile(r"\\mathbb ?\{?R\}?|R|(?:all )?real numbers|all reals", re.IGNORECASE)
_UNION = re.compile(r"\N{UNION}|(?<=[)\]}]) ?[Uu] ?(?=[(\[{])|,? or ")
_MINUS = re.compile(r"(?:\N{SET MINUS}|\\|-) ?\{(.*)\}$")
_INTERVAL = re.compile(r"([(\[\]])([^,;]+)[,;]([^,;]+)([)\]\[])")
_MEMBER = re.compile(r"([^\W\d]) ?∈ ?(.+)")
_BUILDER = re.compile(r"\{ ?[^\W\d](?: ?∈[^|:]+)? ?[|:](.+)\}")
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}
# An end is a number and a side: 0 for the number itself, 1 for just above it and -1 for just below.
End = tuple[Fraction | float, int]
_LOWEST: End = (-math.inf, 1)
_HIGHEST: End = (math.inf, -1)


class Region(NamedTuple):
    """Disjoint intervals in order, and the name of the variable if the text has one."""

    spans: list[tuple[End, End]]
    variables: set[str]


def same_region(given: str, gold: str) -> bool | None:
    """Whether two texts describe the same real numbers. None if either is no interval, union or inequality."""
    wanted = region(gold)
    if wanted is None or (found := region(given)) is None:
        return None
    return found.spans == wanted.spans and len(found.variables | wanted.variables) < 2


def region(text: str) -> Region | None:
    if len(text) > _LONGEST:
        return None
    text = re.sub("[<>!]=", lambda found: _SIGNS[found[0]], text)
    variables: set[str] = set()
    if builder := _BUILDER.fullmatch(text):
        text = builder[1].strip()
    if member := _MEMBER.fullmatch(text):
        variables, text = {member[1]}, member[2]
    try:
        removed = _MINUS.search(text)
        pieces = _UNION.split(text[: removed.start()] if removed else text)
        spans = [span for piece in pieces for span in _spans(piece.strip(), variables, len(pieces) > 1)]
        for point in map(_number, removed[1].split(",") if removed else ()):
            spans = _both(spans, _around(point))
    except ValueError:
        return None
    return Region(_merged(spans), variables) if spans else None


def _number(text: str) -> Fraction | float:
    if infinite := re.fullmatch(r" ?([-+]?) ?(?:inf|infinity|oo) ?", text, re.IGNORECASE):
        return -math.inf if infinite[1] == "-" else math.inf
    value = evaluate(text)
    if value is None or not is_real(value):
        raise ValueError
    return rounded(value)


def _around(point: Fraction | float) -> list[tuple[End, End]]:
    return [(_LOWEST, (point, -1)), ((point, 1), _HIGHEST)]


def _spans(text: str, variables: set[str], in_union: bool) -> list[tuple[End, End]]:
    """One piece of a union. Adds its variable to `variables`."""
    if _REALS.fullmatch(text) and text != "r":
        return [(_LOWEST, _HIGHEST)]
    if found := _INTERVAL.fullmatch(text):
        low, high = (_number(found[2]), int(found[1] != "[")), (_number(found[3]), -int(found[4] != "]"))
        if low[0] >= high[0]:
            raise ValueError
        return [(max(low, _LOWEST), min(high, _HIGHEST))]
    if in_union and text[:1] + text[-1:] == "{}":
        return [((point, 0), (point, 0)) for point in map(_number, text[1:-1].split(","))]
    if not in_union and not re.search("[<>≤≥≠]", text):
        raise ValueError
    spans = [(_LOWEST, _HIGHEST)]
    for condition in text.split(" and "):
        terms = [term.strip() for term in re.split("([<>≤≥≠=])", condition)]
        if len(terms) not in (3, 5):
            raise ValueError
        for start in range(0, len(terms) - 1, 2):
            left, sign, right = terms[start : start + 3]
            spans = _both(spans, _bound(left, sign, right, variables))
    return spans


def _bound(left: str, sign: str, right: str, variables: set[str]) -> list[tuple[End, End]]:
    """The numbers that satisfy a condition such as `x < 3` or `3 > x`."""
    if not _is_variable(left):
        left, sign, right = right, sign.translate(str.maketrans("<>≤≥", "><≥≤")), left
    if not _is_variable(left):
        raise ValueError
    variables.add(left)
    point = _number(right)
    below, above = _around(point)
    spans = {"<": [below], ">": [above], "≠": [below, above], "=": [((point, 0), (point, 0))]}
    return (spans | {"≤": [(_LOWEST, (point, 0))], "≥": [((point, 0), _HIGHEST)]})[sign]


def _is_variable(text: str) -> bool:
    return len(text) == 1 and text.isalpha() and text not in "eπ"


def _both(first: list[tuple[End, End]], second: list[tuple[End, End]]) -> list[tuple[End, End]]:
    shared = ((max(a[0], b[0]), min(a[1], b[1])) for a in first for b in second)
    return [(low, high) for low, high in shared if low <= high]


def _merged(spans: list[tuple[End, End]]) -> list[tuple[End, End]]:
    merged: list[tuple[End, End]] = []
    for low, high in sorted(spans):
        if merged and low <= (merged[-1][1][0], merged[-1][1][1] + 1):
            merged[-1] = merged[-1][0], max(merged[-1][1], high)
        else:
            merged.append((low, high))
    return merged
