"""Tells a new question from a near-duplicate of an earlier one."""

import re
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from sparring.grading.values import number
from sparring.steps.benchmark import Item
from sparring.steps.drafts.draft import Draft, Fault
from sparring.text import fingerprint, shorten, visible

_TOKEN = re.compile(r"(?<![\w)])-?\d+(?:\.\d+)?|\d+(?:\.\d+)?|[\u3040-\u9fff]|[^\W\d_]+|[+*/^<>]|(?<= )-(?= )")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_MOST, _NEARLY_ALL = 0.6, 0.9  # shares of the shorter question's words
_SHORT_QUESTION = 8  # words


def tokens(text: str) -> list[str]:
    """The words, numbers and operators of a text, without case or separators of thousands."""
    return _TOKEN.findall(_THOUSANDS.sub("", visible(text).casefold()))


class _Asked(NamedTuple):
    words: tuple[str, ...]
    figures: frozenset[str]
    quotes: Sequence[str]


class Seen:
    """Questions, filed by their wording and by their answers, so that few pairs need comparing.

    A near-duplicate has the same wording, or else the same answer and the same substance. One pattern of words with
    other figures is a new question.
    """

    def __init__(self, old: Iterable[Item]) -> None:
        self._by_wording: dict[str, Fault] = {}
        self._by_answer: defaultdict[Hashable, list[tuple[_Asked, Fault]]] = defaultdict(list)
        for item in old:
            self.add(Draft(item.question, item.answer, item.choices), "duplicate of an old item")

    def add(self, draft: Draft, reason: str = "duplicate") -> None:
        fault = Fault(reason, f"It is too like an earlier question: {shorten(draft.question, 200)}")
        self._by_wording.setdefault(_wording(draft), fault)
        self._by_answer[_value(draft.answer)].append((_asked(draft), fault))

    def fault_of(self, draft: Draft) -> Fault | None:
        asked = _asked(draft)
        alike = (fault for earlier, fault in self._by_answer.get(_value(draft.answer), ()) if _alike(asked, earlier))
        return self._by_wording.get(_wording(draft)) or next(alike, None)


def _wording(draft: Draft) -> str:
    """A short question, such as `Which is true?`, is told from another by its choices."""
    words = tokens(draft.question)
    return fingerprint(words, sorted(draft.choices) if len(words) < _SHORT_QUESTION else [])


def _value(answer: str) -> Hashable:
    words = [word for word in tokens(answer) if word not in ("the", "a", "an")]
    return tuple(number(word) for word in words if word[-1].isdigit()) or frozenset(words)


def _asked(draft: Draft) -> _Asked:
    found = set(map(sys.intern, tokens(draft.question)))
    figures = frozenset(token for token in found if token[-1].isdigit())
    return _Asked(tuple(found - figures), figures, [each.quote for each in draft.evidence])


def _alike(first: _Asked, second: _Asked) -> bool:
    """For two questions with one answer: whether they rest on the same quotes, the same figures or the same words."""
    if not (first.figures <= second.figures or second.figures <= first.figures):
        return False
    shared = len(set(first.words).intersection(second.words)) / max(1, min(len(first.words), len(second.words)))
    if first.quotes and second.quotes:
        requoted = all(any(ours in theirs or theirs in ours for theirs in second.quotes) for ours in first.quotes)
        return requoted or shared > _NEARLY_ALL
    return len(first.figures & second.figures) > 1 or shared >= _MOST
