"""The method: freeze the samples, ask, mark, and then explain the wrong answers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.models.types import Message, Role
from sparring.protocols.history import baselines, layout
from sparring.protocols.history.causes import find_causes
from sparring.protocols.history.freezing import freeze_samples, frozen_sample
from sparring.protocols.history.judging import audit_judges, judge
from sparring.protocols.history.layout import ANSWERS, JUDGING, HistoryJob
from sparring.protocols.history.records import LONGEST_KEPT, Attempt
from sparring.protocols.history.samples import is_correct
from sparring.protocols.history.sources import WorldSource
from sparring.text import derive_seed, shorten

STAGE = "history.answer"
_ROLES: dict[str, Role] = {"system": "system", "user": "user", "assistant": "assistant"}


class Cell(NamedTuple):
    """One reply to get. Its calls lie under the sample `asked_as`. Only a baseline reader is given `worlds`."""

    player: str
    sample: str
    asked_as: str
    repeat: int
    panel: list[str]
    worlds: dict[str, WorldSource]

    @property
    def key(self) -> str:
        return layout.attempt_key(self.sample, self.repeat)


async def examine(run: Run, job: HistoryJob) -> bool:
    """Replaying keeps a core busy, so it waits until no call is in flight."""
    slots = layout.slots(job)
    asked_as = await freeze_samples(run, job, slots)
    keys = [(slot.key, asked_as[slot.key]) for slot in slots]
    each = await run.gather(*(_answer_all(run, job, keys, *seat) for seat in layout.panels(job).items()))
    audited = await audit_judges(run, layout.judges(job), slots[: job.settings.audit_judges])
    attempts = [attempt for attempts in each for attempt in attempts]
    wrong = defaultdict(set)
    for attempt in attempts:
        if attempt and attempt.given and not attempt.correct:
            wrong[attempt.sample].add(attempt.given)
    classified = {s.key: sorted(wrong[s.key]) for s in slots if wrong[s.key] and layout.is_classified(s, job.settings)}
    await find_causes(run, layout.worlds(job.sources), classified)
    return audited and None not in attempts


async def _answer_all(
    run: Run, job: HistoryJob, keys: Sequence[tuple[str, str]], player: str, panel: list[str]
) -> list[Attempt | None]:
    repeats = job.settings.repeats
    worlds = layout.worlds(job.sources) if player in job.config.programs else {}
    cells = (Cell(player, *pair, repeat, panel, worlds) for pair in keys for repeat in range(repeats))
    await run.ledger.advance(ANSWERS, 0, len(keys) * repeats)
    # Each open cell holds its log, so only as many are open as fill the seats.
    width = sum(run.tools.players[model].concurrency for model in {player, *panel})
    return await run.scope(ANSWERS, player).map(answer_cell, cells, width=width)


async def answer_cell(run: Run, cell: Cell) -> Attempt:
    """The attempt is frozen before it is judged, so a judge's failure loses nothing."""
    calls = run.root().scope(ANSWERS, cell.player, layout.attempt_key(cell.asked_as, cell.repeat))
    stored = await run.peek(Attempt)
    attempt = await (_marked_again(run, stored) if stored else run.once(Attempt, lambda: _attempt(calls, cell)))
    if cell.panel and attempt.given:
        await judge(run.scope(JUDGING), calls.scope(JUDGING), cell.player, cell.panel, attempt)
    await run.ledger.advance(ANSWERS, 1, 0)
    return attempt


async def _marked_again(run: Run, attempt: Attempt) -> Attempt:
    """A stored attempt as today's comparer marks it. A new mark is frozen after the old ones."""
    marks = 1
    while later := await run.peek(Attempt, f"mark {marks + 1}"):
        attempt, marks = later, marks + 1
    if not attempt.given or is_correct(attempt.given, await frozen_sample(run, attempt.sample)) == attempt.correct:
        return attempt
    return await run.freeze(msgspec.structs.replace(attempt, correct=not attempt.correct), f"mark {marks + 1}")


async def _attempt(run: Run, cell: Cell) -> Attempt:
    sample, spec = await frozen_sample(run, cell.sample), run.tools.players[cell.player].spec
    program = None
    if spec.provider == "baseline":
        seed = derive_seed(cell.player, sample.id, cell.repeat)
        program = await baselines.reply(run.sandbox, spec.remote_name, cell.worlds.get(sample.world), sample, seed)
    messages = [Message(_ROLES[message["role"]], message["content"]) for message in sample.messages]
    answer = await run.ask(cell.player, messages, stage=STAGE, read=extract.boxed, program=program)
    given = answer.value and shorten(answer.value, LONGEST_KEPT)
    return Attempt(cell.sample, cell.repeat, answer.outcome, given, is_correct(given or "", sample), answer.call)
