"""`sparring verify`: reads each sample again from its text, and marks each reply again."""

from collections.abc import AsyncIterator, Iterator

from sparring.engine.journal import Journal
from sparring.grading import extract
from sparring.models.reading import answer_text
from sparring.models.types import Outcome
from sparring.protocols.base import Misreading
from sparring.protocols.history import layout
from sparring.protocols.history.board import Board, Mark
from sparring.protocols.history.records import LONGEST_KEPT
from sparring.protocols.history.sample_file import digest_of
from sparring.protocols.history.samples import Sample, is_correct, read
from sparring.protocols.history.sources import WorldError, WorldSource
from sparring.sandbox import Sandbox
from sparring.text import shorten


async def replay(journal: Journal, board: Board, box: Sandbox) -> tuple[int, list[str]]:
    worlds, replayed, faults = layout.worlds(board.job.sources), 0, []
    for place, (slot, facts) in enumerate(zip(board.slots, board.facts, strict=True)):
        if facts is None:
            continue
        sample = journal.record(Sample, (layout.SAMPLES, slot.key))
        if sample is None or digest_of(sample) != facts.digest:
            faults.append(f"{facts.id}: the stored sample is missing, or has changed.")
            continue
        if world := worlds.get(sample.world):
            faults += [fault async for fault in _reread(box, world, sample)]
        for player, units in board.marks.items():
            faults += [fault for mark in units[place] for fault in _remark(journal, board, player, sample, mark)]
            replayed += len(units[place])
    return replayed, faults


async def _reread(box: Sandbox, world: WorldSource, sample: Sample) -> AsyncIterator[str]:
    try:
        answer = await read(box, world, sample.messages)
    except WorldError as error:
        yield f"{sample.id}: cannot be read again: {error.cause}"
    else:
        if answer != sample.answer:
            yield f"{sample.id}: its answer is {sample.answer!r}, but its text gives {answer!r}."


def _remark(journal: Journal, board: Board, player: str, sample: Sample, mark: Mark) -> Iterator[str]:
    config, attempt = board.job.config, mark.attempt

    def said(model: str, call: int) -> str:
        return answer_text(journal.transcript(call)[-1], config.models[config.names[model]])

    place = f"{sample.id}, {config.names[player]}, repeat {attempt.repeat + 1}"
    given = extract.boxed(said(player, attempt.call)) if attempt.outcome == Outcome.ANSWERED else None
    if is_correct(shorten(given or "", LONGEST_KEPT), sample) != attempt.correct:
        yield Misreading(f"{place}: marked {'right' if attempt.correct else 'wrong'}, which its reply is not.")
    for vote in mark.ruling.votes if mark.ruling else ():
        if extract.verdict(said(vote.judge, vote.call), [vote.verdict]) is None:
            yield Misreading(f"{place}: {config.names[vote.judge]} did not say {vote.verdict}.")
