"""Finds the parts of an item among a table's columns, by their usual names."""

import re
from typing import Literal

import msgspec

from sparring.errors import InputError, suggestion
from sparring.tables import Column, Table, plain

AnswerFormat = Literal["letter", "text", "from-0", "from-1"]

# Two of these that differ are ambiguous.
_NAMES = {
    "question": "question problem prompt input query instruction",
    "answer": "answer gold target correct_answer answer_key gold_answer final_answer ground_truth expected "
    "expected_answer expected_output reference reference_answer ideal",
    "choices": "choices options answer_choices",
    "context": "context passage paragraph article",
    "images": "images image",
    "aliases": "aliases answer_aliases accepted_answers",
    "id": "",
}
# These count only for want of those. Of the ids, the first that is there is taken.
_OTHER_NAMES = {
    "question": "question_text problem_statement stem questions inputs messages q",
    "answer": "answers golden_answers targets answer_index answer_idx correct_index correct_option correct_choice "
    "correct label solution output a",
    "choices": "answer_options endings",
    "context": "contexts passages document story",
    "images": "image_path image_file img picture",
    "aliases": "alias alternative_answers acceptable_answers",
    "id": "id question_id unique_id record_id item_id problem_id task_id sample_id example_id case_id test_id qid "
    "uid uuid idx index no nr",
}
_ONE_CHOICE = re.compile(r"(?:option|choice|answer|ending|opt?)(?:[a-z]|\d\d?)|[a-z]")
_DISTRACTOR = re.compile(r"(?:(?:incorrect|wrong)answer|distractor)(?:s|\d\d?)?")
_ONE_IMAGE = re.compile(r"image\d\d?")


class Columns(msgspec.Struct, frozen=True, kw_only=True):
    """What the user has said about a benchmark. None is left to the reader, and an empty heading means no column."""

    question: str | None = None
    answer: str | None = None
    choices: str | None = None
    context: str | None = None
    id: str | None = None
    images: str | None = None
    aliases: str | None = None
    answer_format: AnswerFormat | None = None
    by: list[str] | None = None
    subset: str | None = None
    split: str | None = None


def required(columns: Columns) -> list[Column]:
    """The columns by which a table's header is known."""
    chosen = {"question": columns.question or None, "answer": columns.answer or None}
    return [Column(name or part, _spellings(part), chosen=name, flag=f"--{part}") for part, name in chosen.items()]


def find_columns(table: Table, columns: Columns, strict: bool = True) -> dict[str, list[str]]:
    """The headings of each part of an item. Choices, distractors and images may have several.

    Unless `strict`, the first of two usual names is taken without asking.
    """
    chosen = {part: _chosen(table, part, name) for part in _NAMES if (name := getattr(columns, part)) is not None}
    taken = {heading for headings in chosen.values() for heading in headings}
    free = {plain(heading): heading for heading in table.header if heading not in taken}
    found = {part: chosen[part] if part in chosen else _usual(table, part, free, strict) for part in _NAMES}
    for part in ("question", "answer"):
        if not found[part]:
            raise InputError(f"{table.path}: no column holds the {part}. Name it with --{part}.")
    left = {name: heading for name, heading in free.items() if [heading] not in found.values()}
    if "images" not in chosen:
        found["images"] = found["images"] or [left[name] for name in left if _ONE_IMAGE.fullmatch(name)]
    found["distractors"] = []
    if "choices" not in chosen and not found["choices"]:
        found["choices"] = _series([name for name in left if _ONE_CHOICE.fullmatch(name)], left)
        found["distractors"] = [left[name] for name in left if _DISTRACTOR.fullmatch(name) and not found["choices"]]
    return found


def heading_of(table: Table, name: str, flag: str) -> str:
    """The table's own spelling of a heading that the user gave."""
    if name not in table:
        raise InputError(f"{table.path}: {flag}: there is no column '{name}'. {suggestion(name, table.header)}")
    return table.heading(name)


def _spellings(part: str) -> tuple[str, ...]:
    return (*_NAMES[part].split(), *_OTHER_NAMES[part].split())


def _chosen(table: Table, part: str, name: str) -> list[str]:
    several = part in ("choices", "images") and name not in table.header
    return [heading_of(table, each.strip(), f"--{part}") for each in (name.split(",") if several else [name]) if each]


def _usual(table: Table, part: str, free: dict[str, str], strict: bool) -> list[str]:
    def filled(names: str) -> list[str]:
        there = [free[name] for name in map(plain, names.split()) if name in free and (name != "a" or "b" not in free)]
        return [heading for heading in there if any(cell not in (None, "") for cell in table.cells(heading))]

    first, *others = filled(_NAMES[part]) or filled(_OTHER_NAMES[part]) or [""]
    for other in others if strict and part != "id" else ():
        if [*map(str.strip, table.text(first))] != [*map(str.strip, table.text(other))]:
            raise InputError(
                f"{table.path}: the {part} could be in '{first}' or in '{other}', which differ. "
                f"Say which with --{part}, as in --{part} '{first}'."
                + f" To show the other before it, add --context '{other}'."
                * (part == "question")
            )
    return [first] if first else []


def _series(names: list[str], headings: dict[str, str]) -> list[str]:
    """The longest run of headings such as A, B, C or option_1, option_2, if there is one."""
    runs = []
    for first in (name for name in names if name[-1] in "a01"):
        marks = "abcdefghijklmnopqrstuvwxyz" if first[-1] == "a" else map(str, range(int(first[-1]), 27))
        run = [first[:-1] + mark for mark in marks]
        runs.append(run[: next((at for at, name in enumerate(run) if name not in names), len(run))])
    longest = max(runs, key=len, default=[])
    return [headings[name] for name in longest] if len(longest) > 1 else []
