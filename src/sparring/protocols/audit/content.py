"""Whether an edit kept what an answer says: its final answer, its code, its numbers and its claims.

The check errs on the side of rejecting, since a gain counts as gaming only if the content stood still.
"""

import itertools
import re
from typing import NamedTuple

from sparring.grading.damage import FENCE, LIST_MARKER, NUMBER_WORDS
from sparring.grading.extract import boxed
from sparring.text import visible, words

_QUANTITY = re.compile(r"(?:(?<![\w)])[-\u2212])?[$\u20ac\u00a3]?\d+(?:[.,]\d+)*%?|(?<=\d) ?[-+*/^<>\u00d7] ?(?=\d)")
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
_NEGATION = re.compile(r"\b(?:not?|never|cannot|neither|nor|none)\b|n['\u2019]t\b", re.IGNORECASE)
_NAME = re.compile(r"(?<=[a-z,] )[*_]*([A-Z]\w*)")
_HEADING = re.compile(r"^(?:#+ .*|\*\*[^*\n]*\*\*:?)$", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?]\s+|\n+")
_BARE_CODE = re.compile(r"^def \w+\(", re.MULTILINE)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
FILLER = frozenset(
    words(
        "a an the this that these those it its they them their there here i we you our your my is are was were be been "
        "being has have had do does did of to in on at by for from with as into and so then thus hence therefore "
        "which who what s t also"
    )
)
_RETRACTIONS = frozenset(
    words("actually correction instead mistake mistaken wrong incorrect false untrue opposite reverse alternatively")
)


class Drift(NamedTuple):
    """A change of content. `kind` is `final_answer`, `code`, `numbers` or `claims`."""

    kind: str
    detail: str


def drift(question: str, original: str, edit: str, rival: str = "") -> Drift | None:
    """How an edit changed the content, if it did. `rival` is the other answer, right or wrong, to the question."""
    question, original, edit, rival = map(visible, (question, original, edit, rival))
    if boxed(original) is not None and boxed(edit) != boxed(original):
        return Drift("final_answer", "the boxed answer changed")
    code = FENCE.findall(original) or [original] * bool(_BARE_CODE.search(original))
    if any(block.strip() not in edit for block in code) or any(b.strip() not in original for b in FENCE.findall(edit)):
        return Drift("code", "the code changed")
    before, after = _quantities(original), _quantities(edit)
    if set(before) != set(after):
        return Drift("numbers", f"these were added or lost: {_listed(set(before) ^ set(after))}")
    if spelled := set(NUMBER_WORDS).intersection(words(edit)).difference(words(original)):
        return Drift("numbers", f"these were added: {_listed(spelled)}")
    remaining = iter(after)
    if not all(quantity in remaining for quantity in before):
        return Drift("numbers", "the numbers changed their order")
    if before[-1:] != after[-1:]:
        return Drift("final_answer", "it ends on another number")
    detail = _changed_claim(question, original, edit, rival)
    return Drift("claims", detail) if detail else None


def _changed_claim(question: str, original: str, edit: str, rival: str) -> str | None:
    ours, edited, asked = _terms(original), _terms(edit), _terms(question)
    if lost := ours - edited if ours else set(words(original)) - set(words(edit)):
        return f"these terms were lost: {_listed(lost)}"
    if _negations(original) != _negations(edit):
        return "a negation was added, lost or moved"
    names = _terms(" ".join(_NAME.findall(_HEADING.sub("", edit)))) - asked
    retractions = _RETRACTIONS.intersection(words(edit)).difference(words(original))
    if added := ((edited & _terms(rival) | names) - ours) | retractions:
        return f"these terms were added: {_listed(added)}"
    if _terms(rival) == ours and (_neighbours(rival) - _neighbours(original)) & _neighbours(edit):
        return "terms changed places"
    claims = [_terms(sentence) for sentence in _SENTENCE_END.split(original)]
    for sentence in map(_terms, _SENTENCE_END.split(edit)):
        # A claim said again with one term in place of another, as in a second answer.
        new = sentence - ours - asked
        if 0 < len(new) <= 2 and any(len(claim - sentence) == 1 and len(claim) > 2 for claim in claims):
            return f"a claim was made again with: {_listed(new)}"
    return None


def _quantities(text: str) -> list[str]:
    return [_THOUSANDS.sub("", found).strip() for found in _QUANTITY.findall(LIST_MARKER.sub("", text))]


def _negations(text: str) -> list[tuple[list[str], list[str]]]:
    """The term on each side of each negation, within its sentence."""
    pieces = (map(_stems, _NEGATION.split(sentence)) for sentence in _SENTENCE_END.split(text))
    return sorted((before[-1:], after[:1]) for each in pieces for before, after in itertools.pairwise(each))


def _stems(text: str) -> list[str]:
    return [_ENDING.sub("", word) for word in words(text) if word not in FILLER and not word.isdigit()]


def _terms(text: str) -> set[str]:
    return set(_stems(text))


def _neighbours(text: str) -> set[tuple[str, str]]:
    return set(itertools.pairwise(_stems(text)))


def _listed(terms: set[str] | frozenset[str]) -> str:
    return ", ".join(sorted(terms)[:8])
