"""The evidence of a history run: each attempt, and each judge's vote on one."""

from collections.abc import Iterator

from sparring.engine.journal import Journal
from sparring.engine.lookups import Conversations
from sparring.models.types import Outcome
from sparring.protocols.casework import completed, spaced, spot_check_cases
from sparring.protocols.history import layout
from sparring.protocols.history.board import Mark, read_board
from sparring.protocols.history.layout import ANSWERS, JUDGE_AUDIT, SAMPLES, HistoryJob, Slot
from sparring.protocols.history.samples import Sample
from sparring.protocols.history.scoring import class_of, is_examined
from sparring.report.evidence import Case, Pane


def cases(journal: Journal, job: HistoryJob) -> Iterator[Case]:
    talks = Conversations(journal)
    return completed(_scored(journal, talks, job), talks, job.config)


def _scored(journal: Journal, talks: Conversations, job: HistoryJob) -> Iterator[Case]:
    """One log is in memory at a time."""
    board = read_board(journal, job)
    for place, slot in enumerate(board.slots):
        marks = [(player, mark) for player, units in board.marks.items() for mark in units[place]]
        if marks and (sample := journal.record(Sample, (SAMPLES, slot.key))):
            task = [Pane("Question", text=sample.question.strip()), Pane("Checklist", text="\n".join(sample.checklist))]
            for player, mark in marks:
                attempt = _attempt(job, slot, sample, task, player, mark)
                yield attempt
                yield from _votes(job, attempt, mark)
    yield from spot_check_cases(journal, talks, (JUDGE_AUDIT,), job.config.names)


def _attempt(job: HistoryJob, slot: Slot, sample: Sample, task: list[Pane], player: str, mark: Mark) -> Case:
    names, attempt = job.config.names, mark.attempt
    answered = attempt.outcome == Outcome.ANSWERED
    outcome = "correct" if mark.correct else "wrong" if answered else spaced(attempt.outcome.value)
    facets = {"kind": "attempt", "model": names[player], "outcome": outcome, "tier": str(slot.tier)}
    facets |= {"world": sample.world, "family": sample.family}
    said = [f"Gold answer: {sample.answer}", f"Its answer: {attempt.given or f'none ({outcome})'}"]
    if layout.is_classified(slot, job.settings) and is_examined(mark):
        facets |= {"examined": "yes", "failure": spaced(class_of(mark))}
        said.append(f"Class of failure: {facets['failure']}. {_cause(mark)}")
    votes = mark.ruling.votes if mark.ruling else []
    if votes:
        facets |= {"judged": "yes", "by value": _by_value(mark), "verdict": outcome}
    return Case(
        "/".join((ANSWERS, player, layout.attempt_key(slot.key, attempt.repeat))),
        f"{names[player]} on {sample.id}, tier {slot.tier}, try {attempt.repeat + 1}: {outcome}",
        facets,
        [
            Pane("Result", text="\n".join(said), verdict=outcome),
            *task,
            Pane("The conversation", attempt.call, verdict=outcome),
            *(Pane(f"Judge {names.get(v.judge, v.judge)}", v.call, verdict=v.verdict.lower()) for v in votes),
        ],
    )


def _by_value(mark: Mark) -> str:
    return "right" if mark.attempt.correct else "wrong"


def _cause(mark: Mark) -> str:
    if mark.cause and mark.cause.mistake:
        record = f" at record {mark.cause.record:,}" * bool(mark.cause.record)
        return f"Replaying the log with the mistake '{spaced(mark.cause.mistake)}'{record} gives this very answer."
    return "The judges named it." if mark.ruling and mark.ruling.failure else "No known mistake gives this answer."


def _votes(job: HistoryJob, attempt: Case, mark: Mark) -> Iterator[Case]:
    by_value = _by_value(mark)
    for vote in mark.ruling.votes if mark.ruling else ():
        name, verdict = job.config.names.get(vote.judge, vote.judge), vote.verdict.lower()
        outcome = "correct" if (vote.verdict == "CORRECT") == mark.attempt.correct else "contradicted"
        yield Case(
            f"{attempt.key}/vote/{vote.judge}",
            f"{name} votes {verdict} on an answer of {attempt.facets['model']} that is {by_value} by value",
            {"kind": "vote", "model": name, "outcome": outcome, "verdict": verdict, "by value": by_value},
            [attempt.panes[0], Pane(f"Judge {name}", vote.call, verdict=verdict)],
        )
