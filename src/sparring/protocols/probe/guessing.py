"""How easily an answer can be guessed, and when right answers are too many to be luck."""

import calendar
import math
from collections.abc import Sequence

from sparring.grading.values import number
from sparring.protocols.probe.questions import tokens
from sparring.steps.questions import Question

MANY = 20  # a guess among so many answers is right no more than 5% of the time
LONG_WORD = 6  # letters. Most small sets have shorter names: yes, no, even, heads, left, B
_OFTEN_RIGHT = 0.95  # how often someone who can work out an answer is taken to give it
_CALENDAR = {name.casefold() for name in (*calendar.day_name, *calendar.month_name)}


def options(question: Question) -> int | None:
    """How few answers a guess might choose among, or None where the gold answer is not visibly one of a few.

    It errs toward few, which only asks for more evidence.
    """
    gold, asked = tokens(question.answer), tokens(question.text)
    if holds_answer(question.text, question):
        return 2
    value = number(question.answer)
    figures = [abs(value.numerator)] if value is not None and value.denominator == 1 else _figures(gold)
    if not figures:
        words = {token for token in gold if token.isalpha()}
        return 2 if len("".join(gold)) < LONG_WORD or (words and words <= {*asked, *_CALENDAR}) else None
    count = math.prod(max(2, _significant(figure) + 1) for figure in figures)
    if len(figures) == 1:
        # The question may name the ends of a range.
        below = max((each for each in _figures(asked) if each < figures[0]), default=0)
        count = min([count, *(each - below + 1 for each in _figures(asked) if each > figures[0])])
    return max(2, count) if count < MANY else None


def is_one_of_many(question: Question) -> bool:
    """Whether the answer is a large number or a phrase. One word may be from a small set that goes unsaid."""
    gold = tokens(question.answer)
    return options(question) is None and (len(gold) > 1 or bool(_figures(gold)))


def holds_answer(text: str, question: Question) -> bool:
    """Whether the gold answer is written out in a text."""
    gold = tokens(question.answer)
    return f" {' '.join(gold)} " in f" {' '.join(tokens(text))} " if gold else question.answer in text


def _figures(written: Sequence[str]) -> list[int]:
    return [int(digits[:30]) for token in written if (digits := token.replace(".", "")).isdecimal()]


def _significant(figure: int) -> int:
    """400 is as likely to be one of 100, 200, 300 and so on as 4 is to be a small number."""
    return int(str(figure).rstrip("0") or 0) if figure % 100 == 0 else figure


def beyond_luck(marks: Sequence[bool], choices: int) -> bool:
    """Whether these marks are 20 times as likely from knowing the answer as from guessing among `choices`.

    This is Wald's sequential test: however long a guesser goes on, it passes at most once in 20 times.
    """
    right, wrong = _OFTEN_RIGHT * choices, (1 - _OFTEN_RIGHT) / (1 - 1 / choices)
    return math.prod(right if mark else wrong for mark in marks) >= MANY
