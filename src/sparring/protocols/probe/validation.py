"""Decides whether a question is fair, and its gold answer right: by judges, by programs, or by both."""

import functools
import re
from collections import Counter
from collections.abc import Sequence

from sparring.engine.run import Run
from sparring.errors import Missing
from sparring.grading import extract
from sparring.models.types import Message
from sparring.protocols.probe import baselines
from sparring.protocols.probe.guessing import LONG_WORD, MANY, options
from sparring.protocols.probe.questions import program_in
from sparring.protocols.probe.records import DIMENSIONS, Review, Trial
from sparring.protocols.probe.settings import ProbeSettings
from sparring.sandbox import Sandbox
from sparring.steps import panel
from sparring.steps.marking import CPU_SECONDS, Marker, for_judges, run_predicate, run_solution
from sparring.steps.questions import Question
from sparring.text import shorten, visible

_DIMENSION = re.compile(r"(?<![a-z])dimension[*_` \t]*:[\s*_`\"'<\[]*([a-z]*)")
_SECOND_PROGRAMS = 2  # one judge's slip should not cost the questioner a point
_LONGEST_REASON = 1200
_NO_PROGRAM = "No judge sits in this match, so the verification must be a program that prints the answer."
_GUESSABLE = (
    "The answer could be guessed. It must not be written in the question or the program, and must be one of at "
    f"least {MANY} likely ones: a number from {MANY} up that is not round, a list, or {LONG_WORD} letters or more."
)


async def validate(run: Run, settings: ProbeSettings, marker: Marker, question: Question) -> Review:
    """Judges see no name, no claimed dimension and no program's result, so their votes can be set against it."""
    if question.kind == "puzzle":
        return await check_witness(run, question)
    if not marker.judges:
        return await _check_without_judges(run, settings, question)
    replies = await panel.poll(
        run.scope("validate"),
        marker.judges,
        [Message("user", run.prompt("validate", **for_judges(question), kind=question.kind, mode=settings.mode))],
        stage="probe.validate",
        allowed=("VALID", "INVALID"),
        quorum=marker.quorum,
        program=baselines.validation(question) if marker.has_baseline_judge(run) else None,
    )
    votes, vetoes = [vote for vote, _ in replies], [text for vote, text in replies if vote.verdict == "INVALID"]
    dimension = _confirmed([text for _, text in replies], question.dimension) if settings.confirm_dimension else None
    trials = [await _trial(run, question, question.verification)] if question.kind == "computed" else []
    if trials and trials[0].agrees and not vetoes:
        trials += await _second_programs(run.scope("program"), marker, question)
    if trials and not trials[-1].agrees:
        return Review("refuted", _refutation(trials[-1]), votes, trials, dimension)
    if vetoes:
        return Review("invalid", vetoes[0].strip()[-_LONGEST_REASON:], votes, trials, dimension)
    return Review(None, "", votes, trials, dimension)


async def _check_without_judges(run: Run, settings: ProbeSettings, question: Question) -> Review:
    """The answerer will see the program, so nobody needs to vouch that the question's words describe it."""
    if settings.mode == "judged":
        raise Missing("the judged mode needs a judge that is neither of the two players")
    if question.kind != "computed":
        return Review("refuted", _NO_PROGRAM)
    if not (trial := await _trial(run, question, question.verification)).agrees:
        return Review("refuted", _refutation(trial), trials=[trial])
    return Review("refuted", _GUESSABLE, trials=[trial]) if options(question) else Review(None, trials=[trial])


async def check_witness(run: Run, question: Question) -> Review:
    """Runs a puzzle's predicate on its gold answer twice, so that one which tosses a coin gains nothing."""
    for _ in range(2):
        outcome = await run_predicate(run.sandbox, question.question, question.answer)
        returned = str(outcome.value) if isinstance(outcome.value, bool) else "no bool"
        trial = Trial(None, question.question, outcome.value is True, returned, shorten(outcome.detail, 500))
        if not trial.agrees:
            return Review("refuted", _refutation(trial, "On the witness, the predicate"), trials=[trial])
    return Review(None, trials=[trial])


def _refutation(trial: Trial, subject: str = "The question's own program") -> str:
    subject = "A program written from the question alone" if trial.author else subject
    return f"{subject} failed: {trial.error}" if trial.error else f"{subject} gave: {trial.output}"


def _confirmed(replies: Sequence[str], claimed: str) -> str | None:
    """The dimension that most judges name. The claim only breaks a tie."""
    named = [(_DIMENSION.findall(visible(reply).lower()) or [""])[-1] for reply in replies]
    counts = Counter(name for name in named if name in DIMENSIONS)
    return max(counts, key=lambda name: (counts[name], name == claimed), default=None)


async def _second_programs(run: Run, marker: Marker, question: Question) -> list[Trial]:
    """Judges write in turn, until one's program agrees or enough have not. One that does not run is no vote."""
    messages = [Message("user", run.prompt("program", **for_judges(question), seconds=CPU_SECONDS))]
    own = baselines.second_program(question) if marker.has_baseline_judge(run) else None
    trials: list[Trial] = []
    for judge in marker.judges:
        replies = panel.opinions(run, judge, messages, stage="probe.program", read=_read_program, program=own)
        try:
            async for source, reply in replies:
                if not (trial := await _trial(run, question, source, judge, str(reply.call))).error:
                    trials.append(trial)
                    break
        except Missing:
            if marker.quorum is None:
                raise
        if any(trial.agrees for trial in trials) or len(trials) == _SECOND_PROGRAMS:
            break
    if not trials and marker.quorum is None:
        raise Missing("no judge wrote a program that ran")
    return trials


def _read_program(reply: str) -> str | None:
    return extract.code(reply, "program") or program_in(reply)


async def _trial(run: Run, question: Question, source: str, author: str | None = None, key: str = "program") -> Trial:
    made = functools.partial(compute, run.sandbox, source, question.answer, author, question.question)
    return await run.once(Trial, made, key)


async def compute(box: Sandbox, source: str, gold: str, author: str | None, question: str = "") -> Trial:
    return Trial(author, source, *await run_solution(box, source, gold, question))
