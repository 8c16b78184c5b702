"""A file of questions: written from a tournament, and put to other models as a regression suite."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast, get_args

from sparring.engine.run import Run
from sparring.grading.values import same
from sparring.protocols.probe import judging
from sparring.protocols.probe.judging import Bench
from sparring.protocols.probe.layout import SUITE, Layout
from sparring.protocols.probe.questions import tokens
from sparring.protocols.probe.records import Attempt, Exchange, Kind, Question, Review, Sources
from sparring.protocols.probe.rules import seats
from sparring.tables import Column, read_table
from sparring.text import fingerprint, shorten

_COLUMNS = (
    Column("question"),
    Column("answer", ("gold",)),
    *(Column(name, optional=True) for name in ("verification", "dimension", "kind")),
)
_LONGEST_NAME = 4  # words


def rows(exchanges: Iterable[Exchange], names: dict[str, str], programs: list[str]) -> list[dict[str, Any]]:
    """One row a question, however often it was asked."""
    found: dict[str, dict[str, Any]] = {}
    for exchange in exchanges:
        author, question = exchange.questioner, exchange.question
        fields = {"question": question.text, "answer": question.answer, "verification": question.verification}
        fields |= {"dimension": exchange.dimension, "kind": question.kind}
        credit = {"author": names.get(author or ""), "by_program": author in programs}
        first: dict[str, Any] = {"id": question.key, **fields, **credit, "missed_by": [], "solved_by": []}
        row = found.setdefault(question.text, first)
        outcome = "solved_by" if exchange.attempt.correct else "missed_by"
        row[outcome] = sorted({*row[outcome], names[exchange.attempt.model]})
    return list(found.values())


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


def scopes(questions: Iterable[Question], stored: Sources) -> dict[str, str]:
    """A question's text keeps the scope of the first row that had it, whatever else in that row is mended."""
    found = dict(stored.scopes)
    for question in (*stored.questions, *questions):
        found.setdefault(fingerprint(question.question), question.key)
    return found


def needing_judges(questions: Iterable[Question]) -> list[Question]:
    """Those whose gold answer is too long for a right answer to be expected in the same words."""
    return [q for q in questions if q.kind == "judged" and sum(map(str.isalpha, tokens(q.answer))) > _LONGEST_NAME]


class Saved(NamedTuple):
    """A saved question. `key` names its scope, in which each version of its row has records of its own."""

    layout: Layout
    question: Question
    key: str

    @property
    def version(self) -> str:
        """The key of this version's records. The row after which the scope is named needs none."""
        return "" if self.question.key == self.key else self.question.key

    @property
    def by_judges(self) -> str:
        return f"{self.question.key} by judges"

    @property
    def by_program(self) -> str:
        return f"{self.question.key} by program"


def saved(layout: Layout, sources: Sources) -> Iterator[Saved]:
    return (Saved(layout, question, sources.scope_of(question)) for question in sources.questions)


async def examine(run: Run, layout: Layout, sources: Sources) -> list[list[Exchange] | None]:
    """Each question's exchanges, or None where one is missing."""
    await run.ledger.advance("questions", 0, len(sources.questions))
    return await run.scope(SUITE).map(put_to_all, saved(layout, sources), width=seats(run, layout))


async def put_to_all(run: Run, item: Saved) -> list[Exchange]:
    question = item.question

    async def put(model: str) -> Exchange:
        async with judging.noting_stalls(scope := run.scope(model)):
            return Exchange(question.key, None, question, question.dimension, await _marked(scope, item, model))

    # A puzzle that its own witness does not solve may have no solution.
    check = functools.partial(judging.check_witness, run, question)
    broken = question.kind == "puzzle" and (await run.once(Review, check, item.version)).fault
    answered = [] if broken else await run.gather(*map(put, item.layout.players))
    await run.ledger.advance("questions", 1, 0)
    return answered


async def _marked(run: Run, item: Saved, model: str) -> Attempt:
    """Every player must answer every question, so none of them judges. With no other judge, a program marks."""
    bench = Bench(item.layout, [])
    if item.question.kind == "judged":
        bench = await judging.seat_judges(run, item.layout, item.layout.players)
        for key in () if bench.judges else (item.by_judges, item.version):
            if judged_earlier := await run.peek(Attempt, key):
                return judged_earlier
    mark = functools.partial(judging.attempt, run, bench, model, item.question)
    return await run.once(Attempt, mark, item.by_judges if bench.judges else item.by_program)
