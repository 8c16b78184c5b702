"""Makes a right answer wrong, by program.

One kind of damage is done at a time, since two can cancel: "is not 43" is as true as "is 42".
"""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sparring.grading.extract import boxed
from sparring.text import words

FENCE = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)
LIST_MARKER = re.compile(r"^[ \t#*]*(?:step[ \t]+\d+[.:)]?|\d{1,2}[.)](?=[ \t*]+\S))", re.IGNORECASE | re.MULTILINE)
NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")

_NUMBER = re.compile(rf"{LIST_MARKER.pattern}|\[\d+\]|(?<![a-z_\d.])(?P<number>\d+(?:[.,]\d+)*)", LIST_MARKER.flags)
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(NUMBER_WORDS)})\b", re.IGNORECASE)
_CODE = re.compile(r"^[ \t]*(?:def|function|func|fn) \w+\(", re.MULTILINE)
_OPERATORS = {" == ": " != ", " != ": " == ", " <= ": " > ", " >= ": " < ", " < ": " >= ", " > ": " <= "}
_OPERATORS |= {" + ": " - ", " - ": " + ", " * ": " + ", " += ": " -= ", " and ": " or ", "return ": "return not "}
_CHOICE = re.compile(r"(\W*(?:(?i:(?:the )?answer(?: is)?)\W+)?)([A-E])(\W*)")
_POLAR = re.compile(r"(\W*)(yes|no|true|false)(?=\W*$|[,.:;!])", re.IGNORECASE)
_OPPOSITE = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_SENTENCE = re.compile(r"[^.!?\n]+")
_NEGATION = re.compile(r"\b(?:cannot|can['\u2019]t|won['\u2019]t)\b|n['\u2019]t\b| not\b| never\b")
_AFFIRMED = {"cannot": "can", "can't": "can", "won't": "will"}
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|can|will|should|must|would|could)\b(?= \w)")
_ENGLISH = frozenset({"the", "and", "of", "it", "that", "are", "is", "with", "from", "not", "you", "this", "they"})


class Damage(NamedTuple):
    """A wrong version, and how it was made."""

    text: str
    method: str


def damages(answer: str, others: Iterable[str] = ()) -> Iterator[Damage]:
    """Wrong versions of an answer, the surest first. There are none where no rule applies.

    `others` answer other questions. One of them stands in where the text offers nothing to falsify, as with a
    name, or prose in another language.
    """
    return (each for each in _attempts(answer, others) if each.text != answer)


def _attempts(answer: str, others: Iterable[str]) -> Iterator[Damage]:
    if FENCE.search(answer) or _CODE.search(answer):
        yield from (Damage(text, "code") for text in _broken_code(answer))
    final = boxed(answer)
    if final and f"{{{final}}}" in answer:
        for inner in itertools.islice(damages(final, filter(None, map(boxed, others := list(others)))), 1):
            yield Damage(answer.replace(f"{{{final}}}", f"{{{inner.text}}}"), inner.method)
    if choice := _CHOICE.fullmatch(answer):
        yield Damage(f"{choice[1]}{'B' if choice[2] == 'A' else 'A'}{choice[3]}", "choice")
    english = len(_ENGLISH.intersection(words(answer))) >= 2
    if polar := _POLAR.match(answer):
        rest = answer[polar.end() :]
        opposite = _cased(_OPPOSITE[polar[2].lower()], polar[2])
        yield Damage(polar[1] + opposite + (_SENTENCE.sub(_negated, rest) if english else rest), "negation")
    yield Damage(_NUMBER.sub(_other_number, answer), "numbers")
    if english or _NUMBER_WORD.fullmatch(answer.strip(" .")):
        yield Damage(_NUMBER_WORD.sub(_other_number_word, answer), "numbers")
    if english:
        yield Damage(_SENTENCE.sub(_negated, answer), "negation")
    if unrelated := [other for other in others if _unrelated(answer, other)]:
        yield Damage(min(unrelated, key=lambda other: (abs(len(other) - len(answer)), other)), "swapped")


def _broken_code(answer: str) -> Iterator[str]:
    """One operator turned round at a time, outside comments."""
    start, end = fence.span(1) if (fence := FENCE.search(answer)) else (0, len(answer))
    for old, new in _OPERATORS.items():
        for found in re.compile(rf"^[^#\n\"']*?({re.escape(old)})", re.MULTILINE).finditer(answer, start, end):
            yield answer[: found.start(1)] + new + answer[found.end(1) :]


def _other_number(found: re.Match[str]) -> str:
    """The first digit changes, in its own script, so that the error is too large to be rounding."""
    number = found["number"]
    if not number:
        return found[0]
    place = next((place for place, digit in enumerate(number) if unicodedata.digit(digit, 0)), 0)
    digit = unicodedata.digit(number[place])
    return number[:place] + chr(ord(number[place]) - digit + (digit + 2) % 9 + 1) + number[place + 1 :]


def _other_number_word(found: re.Match[str]) -> str:
    return _cased(NUMBER_WORDS[NUMBER_WORDS.index(found[0].casefold()) - 3], found[0])


def _negated(found: re.Match[str]) -> str:
    sentence = found[0]
    if _NEGATION.search(sentence):
        return _NEGATION.sub(lambda word: _AFFIRMED.get(word[0].replace("\u2019", "'"), ""), sentence, count=1)
    return _AUXILIARY.sub(r"\g<0> not", sentence, count=1)


def _cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.capitalize() if like[0].isupper() else word


def _unrelated(answer: str, other: str) -> bool:
    """Neither says what the other does, as far as their words show."""
    ours, theirs = set(words(answer)), set(words(other))
    return bool(theirs) and not (ours and (ours <= theirs or theirs <= ours))
