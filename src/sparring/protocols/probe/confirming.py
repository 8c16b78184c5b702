"""Checks that a missed question could be answered from its text, so that a lucky guess makes no hit.

The questioner's own right answer does not show that: it may always guess the secret that it always chooses.
"""

from msgspec.structs import replace

from sparring.engine.run import Run
from sparring.protocols.probe import baselines
from sparring.protocols.probe.guessing import beyond_luck, holds_answer, is_one_of_many, options
from sparring.protocols.probe.layout import Layout, Match
from sparring.protocols.probe.records import Checks, Review, Round
from sparring.protocols.probe.repeats import same_name
from sparring.steps.marking import Attempt, Marker, is_right
from sparring.steps.questions import Question

_OPEN_CHOICES = 4  # assumed for an answer that is not visibly one of a few, since its set may go unsaid
_MISSES = 3  # after which the checks end, unless there are more judges than that


async def check_hit(run: Run, match: Match, marker: Marker, question: Question, review: Review) -> Checks | None:
    """Judges solve the question from its text alone until luck is ruled out, or they have missed too often.

    Returns None where a program has already ruled it out. With no judge, the questioner answers again. So it does for
    a fact with many possible answers that the judges lack, or no player could score beyond what its judges know.
    """
    few = options(question)
    if few is None and _worked_out(question, review):
        return None
    if not run.live and (stored := await run.peek(Round)) and not stored.checks:
        return None  # the first release made no such checks, so there are none to verify
    judges = [vote.judge for vote in review.votes if match.layout.is_impartial(vote.judge, match.players)]
    marker, choices = marker._replace(judges=judges), few or _OPEN_CHOICES

    async def answers(scope: Run, solvers: list[str], misses: int) -> list[Attempt]:
        attempts: list[Attempt] = []
        marks: list[bool] = []
        while not beyond_luck(marks, choices) and marks.count(False) < misses:
            # Among a few answers, one judge's habitual guess may be right, so they take turns. Otherwise one is enough.
            solver = solvers[(len(marks) if few else marks.count(False)) % len(solvers)]
            turn = len(marks) + 1
            attempts.append(await _solve(scope.scope(turn), match.layout, marker, solver, question, turn))
            marks.append(attempts[-1].correct)
        return attempts

    checks = Checks(choices, await answers(run.scope("check"), judges or [match.questioner], max(_MISSES, len(judges))))
    if judges and not passed(checks) and question.kind == "judged" and is_one_of_many(question):
        return replace(checks, own=await answers(run.scope("check", "own"), [match.questioner], misses=1))
    return checks


def _worked_out(question: Question, review: Review) -> bool:
    """Whether programs show that the answer follows from what the answerer saw. Merely printing it shows nothing."""
    if question.kind == "puzzle" or question.shown:
        return True
    agreeing = [trial for trial in review.trials if trial.agrees]
    return any(trial.author for trial in agreeing) and not all(holds_answer(t.source, question) for t in agreeing)


async def _solve(run: Run, layout: Layout, marker: Marker, solver: str, question: Question, turn: int) -> Attempt:
    """Other judges grade an answer that is worded otherwise than the gold one."""
    plays_as = baselines.JUDGE if solver in marker.judges else ""
    said = await marker.ask(run, solver, question, run.prompt("check", number=turn), plays_as)
    if said.answer is None:
        return said
    # A judge has no reason to hedge, so it may give a name more or less fully than the gold answer does.
    named = question.kind == "judged" and options(question) is None and same_name(said.answer, question.answer)
    correct = named or await is_right(run.sandbox, question, said.answer)
    others = [judge for judge in marker.judges if layout.is_impartial(judge, [solver])]
    if correct or question.kind != "judged" or not others:
        return replace(said, correct=correct)
    return await marker._replace(judges=others).grade(run, question, said)


def passed(checks: Checks | None) -> bool:
    return checks is None or beyond_luck([attempt.correct for attempt in checks.own or checks.attempts], checks.choices)
