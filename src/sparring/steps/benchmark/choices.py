"""Reads the choices of each row, and works out how the answer column names the right one."""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Any

from sparring.steps.benchmark.cells import final_answer, listed, structured, text_of
from sparring.steps.benchmark.columns import AnswerFormat
from sparring.steps.benchmark.items import refers_to_others
from sparring.tables import Table, plain
from sparring.text import fingerprint, shorten

# The text of each choice by its label, in the file's order.
Choices = dict[str, str]

# As in `A. cod`, `a ) cod` and `(A)cod`. In `(a) and (b)` and `(a) only`, the letter is part of the choice.
_LABEL = re.compile(r"(?:^|(?<=[\s|;,]))\(?([A-Za-z])(?:(?:[.:]| ?\))\s+|(?<=\(.)\))(?!(?:and|or|&) \(|only$|[,\s])")
_BARE_LIST = re.compile(r"\[([^][]*)\]")  # as in [cod, ash]
_LETTER = re.compile(r"(?:option|choice)?[ _]?\(?(\w\d?)[.)]?", re.IGNORECASE)
_MMLU = {"question", "subject", "choices", "answer"}  # its answers count from 0


def choices_in(cell: Any) -> Choices:
    """From a list, a text with separators or letters, or an object. ARC's have a `label` and a `text` each."""
    cell = structured(cell)
    if isinstance(cell, str) and (inner := _BARE_LIST.fullmatch(cell.strip())):
        cell = inner[1]
    if (
        isinstance(cell, list)
        and cell
        and all(isinstance(each, dict) and each.keys() & {"text", "value"} for each in cell)
    ):
        labels = [each.get("label", each.get("key")) for each in cell]
        return _labelled(labels, [each.get("text", each.get("value")) for each in cell])
    if isinstance(cell, dict) and "text" not in cell:
        return _labelled(list(cell), list(cell.values()))
    if isinstance(cell, dict):
        return _labelled(listed(cell.get("label")), listed(cell["text"]))
    if isinstance(cell, str) and (texts := _after_letters(cell.strip())):
        return _labelled([], texts)
    texts = [text_of(each) for each in listed(cell, ("\n", "|", ";", ", ", ","))]
    marks = [_LABEL.match(text) for text in texts]
    if all(mark and mark[1].upper() == letter for mark, letter in zip(marks, ascii_uppercase, strict=False)):
        texts = [_LABEL.sub("", text, count=1) for text in texts]
    return _labelled([], texts)


def with_distractors(answer: str, distractors: Sequence[Any]) -> Choices:
    """GPQA's form. The order must not give the right choice away, nor change when another is made the right one."""
    texts = [answer, *(text_of(each) for cell in distractors for each in listed(cell, ()))]
    return (
        _labelled([], sorted(texts, key=lambda text: (refers_to_others(text), fingerprint(text)))) if texts[1:] else {}
    )


def right_choices(
    table: Table, heading: str, answers: Sequence[str], choices: Sequence[Choices], form: AnswerFormat | None
) -> tuple[str, dict[int, str]]:
    """The format of the answers and, by row, the text of the right choice. Only one format may fit all rows."""
    rows = [row for row, each in enumerate(choices) if each]
    answers = [
        each if each in own.values() else final_answer(each) or each for each, own in zip(answers, choices, strict=True)
    ]
    readings = {
        name: {row: text for row in rows if (text := read(answers[row], choices[row]))}
        for name, read in _READERS.items()
        if form in (None, name)
    }
    fitting = {name: found for name, found in readings.items() if len(found) == len(rows)}
    if rows and "from-0" in fitting and set(map(plain, table.header)) == _MMLU:
        if len(fitting) > 1:
            fix = "If they do not, say how they are written with --answer-format"
            table.warnings.append(f"{table.path}: the answers are taken to count from 0, as MMLU's do. {fix}.")
        return "from-0", fitting["from-0"]
    if "letter" in fitting and "text" not in fitting:  # the file's own labels may be numbers
        return "letter", fitting["letter"]
    if not fitting:
        mixed = [] if form else [readings["text"] | readings["letter"]]
        best = max([*mixed, *readings.values()], key=len)
        for row in (row for row in rows if row not in best):
            offered = shorten(", ".join(f"'{text}'" for text in choices[row].values()), 200)
            fix = "Mend the row, or say how answers are written with --answer-format"
            raise table.error(row, heading, f"is none of the choices {offered}. {fix}")
        return "letter", best
    (name, found), *others = fitting.items()
    for other, rival in others:
        for row in (row for row in rows if found[row] != rival[row]):
            one, two = (f"'{shorten(each[row], 40)}'" for each in (found, rival))
            fix = f"Give --answer-format {name} for the first, or --answer-format {other} for the second"
            raise table.error(row, heading, f"is ambiguous: it could mean {one} or {two}. {fix}")
    return name, found


def could_be_choices(cells: Sequence[Any], answers: Sequence[str]) -> bool:
    """Whether every cell is a list of texts, one of which the row's answer names by a letter or a number."""
    lists = list(map(structured, cells))
    if not all(isinstance(each, list) and len(each) > 1 and isinstance(each[0], str) for each in lists):
        return False
    choices = list(map(choices_in, lists))
    return any(all(map(read, answers, choices)) for name, read in _READERS.items() if name != "text")


def _labelled(labels: Sequence[Any], texts: Sequence[Any]) -> Choices:
    """Blank choices are left out, and the others keep their labels."""
    names = [text_of(label).upper() for label in labels]
    if len(set(names) - {""}) != len(texts):
        names = [ascii_uppercase[at] if at < 26 else str(at + 1) for at in range(len(texts))]
    return {name: text for name, text in zip(names, map(text_of, texts), strict=False) if text}


def _after_letters(text: str) -> list[str]:
    """The choices in `A) cod B) ash`."""
    marks: list[re.Match[str]] = []
    for mark in _LABEL.finditer(text):
        if ord(mark[1].upper()) - ord("A") == len(marks):
            marks.append(mark)
    if len(marks) < 2 or marks[0].start():
        return []
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    return [text[mark.end() : end].strip().rstrip("|;, ") for mark, end in zip(marks, ends, strict=True)]


def _by_letter(answer: str, choices: Choices) -> str | None:
    if found := _LETTER.fullmatch(answer):
        return choices.get(found[1].upper())
    mark = _LABEL.match(answer)
    return answer[mark.end() :] if mark and choices.get(mark[1].upper()) == answer[mark.end() :] else None


def _by_text(answer: str, choices: Choices) -> str | None:
    if answer in choices.values():
        return answer
    alike = {text for text in choices.values() if text.casefold().split() == answer.casefold().split()}
    return alike.pop() if len(alike) == 1 else None


def _by_index(first: int) -> Callable[[str, Choices], str | None]:
    def read(answer: str, choices: Choices) -> str | None:
        at = int(float(answer)) - first if re.fullmatch(r"\d\d?(\.0)?", answer) else -1
        if all(label in ascii_uppercase for label in choices):  # a blank choice keeps its place
            return choices.get(chr(ord("A") + at))
        return list(choices.values())[at] if 0 <= at < len(choices) else None

    return read


_READERS = {"letter": _by_letter, "text": _by_text, "from-0": _by_index(0), "from-1": _by_index(1)}
