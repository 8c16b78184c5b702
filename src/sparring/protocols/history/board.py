"""A run's records, gathered for scoring. No log is loaded."""

from dataclasses import dataclass
from typing import NamedTuple

from sparring.engine.journal import Journal
from sparring.grading.panel import majority
from sparring.protocols.history import layout
from sparring.protocols.history.layout import ANSWERS, CAUSES, FACTS, SAMPLES, HistoryJob, Slot
from sparring.protocols.history.records import Attempt, Cause, Facts, Ruling
from sparring.text import fingerprint


class Mark(NamedTuple):
    """An attempt that has its score. `correct` is by the run's way of scoring."""

    attempt: Attempt
    correct: bool
    ruling: Ruling | None
    cause: Cause | None


@dataclass
class Board:
    """`facts` and each player's `marks` run parallel to `slots`. An answer that awaits its judges has no mark."""

    job: HistoryJob
    slots: list[Slot]
    facts: list[Facts | None]
    marks: dict[str, list[list[Mark]]]


def read_board(journal: Journal, job: HistoryJob) -> Board:
    slots = layout.slots(job)
    places = {slot.key: place for place, slot in enumerate(slots)}
    marks: dict[str, list[list[Mark]]] = {}
    for player, panel in layout.panels(job).items():
        marks[player] = [[] for _ in slots]
        latest = {(attempt.sample, attempt.repeat): attempt for attempt in journal.records(Attempt, (ANSWERS, player))}
        for attempt in sorted(latest.values(), key=lambda attempt: attempt.repeat):
            wanted = attempt.sample in places and attempt.repeat < job.settings.repeats
            if wanted and (mark := _mark(journal, player, panel, attempt)):
                marks[player][places[attempt.sample]].append(mark)
    return Board(job, slots, [journal.record(Facts, (SAMPLES, slot.key), FACTS) for slot in slots], marks)


def _mark(journal: Journal, player: str, panel: list[str], attempt: Attempt) -> Mark | None:
    cause = None
    if attempt.given and not attempt.correct:
        cause = journal.record(Cause, (CAUSES, attempt.sample), fingerprint(attempt.given))
    if not (panel and attempt.given):
        return Mark(attempt, attempt.correct, None, cause)
    ruling = journal.record(Ruling, layout.ruling_scope(player, attempt.sample, attempt.repeat), fingerprint(panel))
    return Mark(attempt, majority(ruling.votes, "CORRECT"), ruling, cause) if ruling else None
