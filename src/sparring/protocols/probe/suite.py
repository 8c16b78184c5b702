"""A file of questions: written from a tournament, and put to other models as a regression suite."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, cast, get_args

import msgspec

from sparring.engine.run import Run
from sparring.protocols.probe import judging
from sparring.protocols.probe.judging import Bench
from sparring.protocols.probe.layout import SUITE, Layout
from sparring.protocols.probe.records import Attempt, Exchange, Kind, Question, Review
from sparring.protocols.probe.rules import seats
from sparring.tables import Column, read_table

_COLUMNS = (
    Column("question"),
    Column("answer", ("gold",)),
    *(Column(name, optional=True) for name in ("verification", "dimension", "kind")),
)
_DECIMAL_COMMA = re.compile(r"-?\d+,(?!\d{3}$)\d+")
_MOST_DOUBTS = 5


def rows(exchanges: Iterable[Exchange], names: dict[str, str], programs: list[str]) -> list[dict[str, Any]]:
    """One row a question, however often it was asked."""
    found: dict[str, dict[str, Any]] = {}
    for exchange in exchanges:
        author, question = exchange.questioner, exchange.question
        fields = {**msgspec.structs.asdict(question), "dimension": exchange.dimension}
        credit = {"author": names.get(author or ""), "by_program": author in programs}
        row = found.setdefault(question.key, {"id": question.key, **fields, **credit, "missed_by": [], "solved_by": []})
        outcome = "solved_by" if exchange.attempt.correct else "missed_by"
        row[outcome] = sorted({*row[outcome], names[exchange.attempt.model]})
    return list(found.values())


def read_questions(path: Path) -> tuple[list[Question], list[str]]:
    """The distinct questions of a table, and what to tell the user about it."""
    table = read_table(path, _COLUMNS)
    questions: dict[str, Question] = {}
    doubts = []
    for row, cells in enumerate(zip(*(table.text(column.name) for column in _COLUMNS), strict=True)):
        question, answer, verification, dimension, kind = (cell.strip() for cell in cells)
        if not question or not answer:
            raise table.error(row, "answer" if question else "question", "is empty")
        if (kind := kind.lower() or "judged") not in get_args(Kind):
            raise table.error(row, "kind", f"is none of {', '.join(get_args(Kind))}")
        if kind == "computed" and _DECIMAL_COMMA.fullmatch(answer):
            doubts.append(
                f"{table.place(row)}: '{answer}' is read as two numbers. If it is one, write it with a point."
            )
        read = Question(question, answer, verification, dimension.lower() or "unlabelled", cast(Kind, kind))
        questions.setdefault(read.key, read)
    repeats = len(table) - len(questions)
    left_out = [f"{path}: repeated rows left out: {repeats:,}."] * (repeats > 0)
    return list(questions.values()), table.warnings + doubts[:_MOST_DOUBTS] + left_out


class _Item(NamedTuple):
    layout: Layout
    question: Question

    @property
    def key(self) -> str:
        return self.question.key


async def examine(run: Run, layout: Layout, questions: list[Question]) -> list[list[Exchange] | None]:
    """Each question's exchanges, or None where one is missing."""
    await run.ledger.advance("questions", 0, len(questions))
    items = (_Item(layout, question) for question in questions)
    return await run.scope(SUITE).map(put_to_all, items, width=seats(run, layout))


async def put_to_all(run: Run, item: _Item) -> list[Exchange]:
    layout, question = item

    async def put(model: str) -> Exchange:
        scope = run.scope(model)
        bench = await judging.seat_judges(scope, layout, [model]) if question.kind == "judged" else Bench(layout, [])
        async with judging.noting_stalls(scope):
            attempt = await scope.once(Attempt, functools.partial(judging.attempt, scope, bench, model, question))
        return Exchange(question.key, None, question, question.dimension, attempt)

    # A puzzle that its own witness does not solve may have no solution.
    broken = question.kind == "puzzle" and (await run.once(Review, lambda: judging.check_witness(run, question))).fault
    answered = [] if broken else await run.gather(*map(put, layout.players))
    await run.ledger.advance("questions", 1, 0)
    return answered
