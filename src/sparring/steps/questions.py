"""A question with its gold answer, and the reader of a file of them."""

from pathlib import Path
from typing import Literal, cast, get_args

import msgspec

from sparring.grading.values import same
from sparring.tables import Column, read_table
from sparring.text import fingerprint, shorten

# How an answer is decided: by judges, by its value, or by the question's own predicate.
Kind = Literal["judged", "computed", "puzzle"]
_COLUMNS = (
    Column("question"),
    Column("answer", ("gold",)),
    *(Column(name, optional=True) for name in ("verification", "dimension", "kind")),
)


class Question(msgspec.Struct, frozen=True):
    """`shown` says that the answerer sees the verification, a program, which then defines the answer."""

    question: str
    answer: str
    verification: str
    dimension: str
    kind: Kind
    shown: bool = False

    @property
    def text(self) -> str:
        """All that the answerer is given, as one text that stands alone."""
        program = f"\n\nThe answer is what this Python program prints:\n\n{self.verification}"
        return self.question + program if self.shown else self.question

    @property
    def key(self) -> str:
        return fingerprint(self.text, self.answer, self.kind)


def read_questions(path: Path) -> tuple[list[Question], list[str]]:
    """The distinct questions of a table, and what to tell the user about it."""
    table = read_table(path, _COLUMNS)
    questions: dict[str, tuple[int, Question]] = {}
    columns = [*(table.text(column.name) for column in _COLUMNS), table.with_decimal_points("answer")]
    for row, cells in enumerate(zip(*columns, strict=True)):
        question, written, verification, dimension, kind, with_points = (cell.strip() for cell in cells)
        if not question or not written:
            raise table.error(row, "answer" if question else "question", "is empty")
        if (kind := kind.lower() or "judged") not in get_args(Kind):
            raise table.error(row, "kind", f"is none of {', '.join(get_args(Kind))}")
        answer = written if kind == "puzzle" else with_points
        read = Question(question, answer, verification, dimension.lower() or "unlabelled", cast(Kind, kind))
        first_row, first = questions.setdefault(question, (row, read))
        # A puzzle may have many witnesses.
        if answer != first.answer and kind != "puzzle" and not same(answer, first.answer, question=question):
            other = f"{table.place(first_row)} answers the same question with '{shorten(first.answer, 60)}'"
            raise table.error(row, "answer", f"conflicts with another row: {other}. Delete the row that is wrong")
    repeats = len(table) - len(questions)
    left_out = [f"{path}: repeated rows left out: {repeats:,}."] * (repeats > 0)
    return [question for _, question in questions.values()], table.warnings + left_out
