"""Puts a file of saved questions to the players, as a regression suite."""

import functools
from typing import NamedTuple

from msgspec.structs import replace

from sparring.engine.run import Run
from sparring.protocols.probe.judging import choose_judges, decide_once
from sparring.protocols.probe.layout import SUITE, Layout
from sparring.protocols.probe.records import Review, Sources
from sparring.protocols.probe.scores import Exchange, record_saved
from sparring.protocols.probe.validation import check_witness
from sparring.steps.marking import Attempt, has_gold_value
from sparring.steps.questions import Question
from sparring.text import fingerprint


class Saved(NamedTuple):
    """A saved question. `key` names its scope, in which each version of its row has records of its own."""

    layout: Layout
    question: Question
    key: str

    @property
    def version(self) -> str:
        """The key of this version's records. The row after which the scope is named needs none."""
        return "" if self.question.key == self.key else self.question.key


class Unsolvable(NamedTuple):
    """A note of a puzzle that its own witness does not solve. It may have no solution, so it is left out."""

    key: str


async def examine(run: Run, layout: Layout, sources: Sources) -> tuple[list[Exchange], bool]:
    """Put every question to every player. Returns the answers, and whether none is missing."""
    await run.advance("questions", total=len(sources.questions))
    saved = (Saved(layout, q, sources.scopes.get(fingerprint(q.question), q.key)) for q in sources.questions)
    answers = await run.scope(SUITE).map(put_to_all, saved, width=layout.width(run))
    exchanges = [exchange for each in answers for exchange in each or () if exchange]
    for exchange in exchanges:
        await record_saved(run, layout, exchange)
    return exchanges, all(each is not None and all(each) for each in answers)


async def put_to_all(run: Run, item: Saved) -> list[Exchange | None]:
    players, check = item.layout.players, functools.partial(check_witness, run, item.question)
    if item.question.kind == "puzzle" and (await run.once(Review, check, item.version)).fault:
        run.note(Unsolvable(item.question.key))
        players = []
    answers = await run.gather(*(run.unless_missing(put(run.scope(model), item, model)) for model in players))
    await run.advance("questions", done=int(all(answers)))
    return answers


async def put(run: Run, item: Saved, model: str) -> Exchange:
    """Every player must answer every question, so none of them judges. With no other judge, a program marks."""
    layout, question, _ = item
    needs_judges = question.kind == "judged"
    marker = await choose_judges(run, layout, layout.players) if needs_judges else layout.marker([])
    by_judges, by_program = f"{question.key} by judges", f"{question.key} by program"
    key = by_judges if marker.judges else by_program
    if not run.live or (needs_judges and not marker.judges):  # then the best mark that is stored will do
        stored = [each for each in (by_judges, by_program, item.version) if await run.peek(Attempt, each)]
        key = stored[0] if stored else key
    attempt = await decide_once(run, Attempt, marker, lambda run, marker: marker.attempt(run, model, question), key)
    judged = needs_judges and key != by_program
    if attempt.answer is not None and question.kind != "puzzle" and not judged:
        attempt = replace(attempt, correct=has_gold_value(question, attempt.answer))  # by today's comparer
    return Exchange(run.place.scope, question, question.dimension, attempt, "judged" if judged else "executed")
