"""The method: freeze the samples, ask, mark, and then explain the wrong answers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.models.types import Message, Role
from sparring.protocols.history import baselines, layout
from sparring.protocols.history.causes import find_causes
from sparring.protocols.history.freezing import freeze_samples, frozen_sample
from sparring.protocols.history.judging import audit_judges, judge
from sparring.protocols.history.layout import ANSWERS, JUDGING, HistoryJob, Slot
from sparring.protocols.history.records import Attempt
from sparring.protocols.history.samples import is_correct
from sparring.protocols.history.sources import WorldSource
from sparring.text import derive_seed, shorten

STAGE = "history.answer"
_ROLES: dict[str, Role] = {"system": "system", "user": "user", "assistant": "assistant"}
_LONGEST_KEPT = 500  # of a boxed answer; no longer one can be right


class Cell(NamedTuple):
    """One reply to get. Only a baseline reader is given `worlds`."""

    player: str
    sample: str
    repeat: int
    panel: list[str]
    worlds: dict[str, WorldSource]

    @property
    def key(self) -> str:
        return layout.attempt_key(self.sample, self.repeat)


async def examine(run: Run, job: HistoryJob) -> bool:
    """Replaying keeps a core busy, so it waits until no call is in flight."""
    slots = layout.slots(job)
    await freeze_samples(run, job, slots)
    each = await run.gather(*(_answer_all(run, job, slots, *seat) for seat in layout.panels(job).items()))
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
    run: Run, job: HistoryJob, slots: Sequence[Slot], player: str, panel: list[str]
) -> list[Attempt | None]:
    repeats = job.settings.repeats
    worlds = layout.worlds(job.sources) if player in job.config.programs else {}
    cells = (Cell(player, slot.key, repeat, panel, worlds) for slot in slots for repeat in range(repeats))
    await run.ledger.advance(ANSWERS, 0, len(slots) * repeats)
    # Each open cell holds its log, so only as many are open as fill the seats.
    width = sum(run.tools.players[model].concurrency for model in {player, *panel})
    return await run.scope(ANSWERS, player).map(answer_cell, cells, width=width)


async def answer_cell(run: Run, cell: Cell) -> Attempt:
    """The attempt is frozen before it is judged, so a judge's failure loses nothing."""
    attempt = await run.once(Attempt, lambda: _attempt(run, cell))
    if cell.panel and attempt.given:
        await judge(run.scope(JUDGING), cell.player, cell.panel, attempt)
    await run.ledger.advance(ANSWERS, 1, 0)
    return attempt


async def _attempt(run: Run, cell: Cell) -> Attempt:
    sample, spec = await frozen_sample(run, cell.sample), run.tools.players[cell.player].spec
    program = None
    if spec.provider == "baseline":
        seed = derive_seed(cell.player, sample.id, cell.repeat)
        program = await baselines.reply(run.sandbox, spec.remote_name, cell.worlds.get(sample.world), sample, seed)
    messages = [Message(_ROLES[message["role"]], message["content"]) for message in sample.messages]
    answer = await run.ask(cell.player, messages, stage=STAGE, read=extract.boxed, program=program)
    given = answer.value and shorten(answer.value, _LONGEST_KEPT)
    return Attempt(cell.sample, cell.repeat, answer.outcome, given, is_correct(given or "", sample), answer.call)
