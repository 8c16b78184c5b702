"""Validates a question, and grades an answer to it."""

import contextlib
import functools
import re
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from sparring.engine.run import Run
from sparring.engine.scores import Vote
from sparring.errors import Missing
from sparring.grading import extract
from sparring.grading.quoting import inert
from sparring.models.types import Message
from sparring.protocols.probe import baselines, execution
from sparring.protocols.probe.guessing import LONG_WORD, MANY, options
from sparring.protocols.probe.layout import Layout
from sparring.protocols.probe.questions import program_in
from sparring.protocols.probe.records import DIMENSIONS, Attempt, Panel, Question, Review, Stall, Trial
from sparring.protocols.probe.settings import ProbeSettings
from sparring.steps import panel
from sparring.text import fingerprint, shorten

VALIDITIES = ("VALID", "INVALID")
_TAGS = ("question", "gold", "verification", "answer", "program")
_DIMENSION = re.compile(r"(?<![a-z])dimension[*_` \t]*:[\s*_`\"'<\[]*([a-z]*)")
_SECOND_PROGRAMS = 2  # one judge's slip should not cost the questioner a point
_LONGEST_ANSWER, _LONGEST_REASON = 4000, 1200
_NO_PROGRAM = "No judge sits in this match, so the verification must be a program that prints the answer."
_GUESSABLE = (
    "The answer could be guessed. It must not be written in the question or the program, and must be one of at "
    f"least {MANY} likely ones: a number from {MANY} up that is not round, a list, or {LONG_WORD} letters or more."
)


class Bench(NamedTuple):
    """The judges of one match. Judges who are programs are only ever given programs' questions."""

    layout: Layout
    judges: Sequence[str]

    @property
    def simulated(self) -> bool:
        return any(judge in self.layout.programs for judge in self.judges)


async def first_panel(run: Run, layout: Layout, involved: Sequence[str]) -> Panel:
    return await run.freeze(Panel(layout.draw_panel(involved, run.place.scope)), "panel")


async def seat_judges(run: Run, layout: Layout, involved: Sequence[str]) -> Bench:
    """The panel is frozen. Only a judge who may no longer sit is replaced."""
    frozen, drawn = await first_panel(run, layout, involved), layout.draw_panel(involved, run.place.scope)
    staying = [judge for judge in frozen.judges if judge in layout.eligible(involved)]
    return Bench(layout, list(dict.fromkeys([*staying, *drawn]))[: len(frozen.judges) or len(drawn)])


@contextlib.asynccontextmanager
async def noting_stalls(run: Run) -> AsyncIterator[None]:
    """Records why work was left open, so that the result can say."""
    try:
        yield
    except Missing as missing:
        await run.freeze(Stall(str(missing)), fingerprint(str(missing)))
        raise


def _shown(question: Question) -> dict[str, str]:
    texts = {"question": question.question, "gold": question.answer, "verification": question.verification}
    return {name: inert(text, _TAGS) for name, text in texts.items()}


async def validate(run: Run, bench: Bench, question: Question) -> Review:
    """Judges see no name, no claimed dimension and no program's result, so their votes can be set against it."""
    settings = bench.layout.settings
    if question.kind == "puzzle":
        return await check_witness(run, question)
    if not bench.judges:
        return await _check_without_judges(run, settings, question)
    prompt = run.prompt("validate", **_shown(question), kind=question.kind, mode=settings.mode)
    replies = await panel.poll(
        run.scope("validate"),
        bench.judges,
        [Message("user", prompt)],
        stage="probe.validate",
        allowed=VALIDITIES,
        quorum=settings.quorum,
        program=baselines.validation(question) if bench.simulated else None,
    )
    votes, trials = [vote for vote, _ in replies], []
    dimension = _confirmed([text for _, text in replies], question.dimension) if settings.confirm_dimension else None
    vetoes = [text for vote, text in replies if vote.verdict == "INVALID"]
    if question.kind == "computed":
        trials.append(await _own_program(run, question))
        if not trials[0].agrees:
            return Review("refuted", _refutation("The question's own program", trials[0]), votes, trials, dimension)
    if vetoes:
        return Review("invalid", vetoes[0].strip()[-_LONGEST_REASON:], votes, trials, dimension)
    if question.kind == "computed":
        trials += await _second_programs(run.scope("program"), bench, question)
        if len(trials) > 1 and not trials[-1].agrees:
            reason = _refutation("A program written from the question alone", trials[-1])
            return Review("refuted", reason, votes, trials, dimension)
    return Review(None, "", votes, trials, dimension)


async def _check_without_judges(run: Run, settings: ProbeSettings, question: Question) -> Review:
    """The answerer will see the program, so nobody needs to vouch that the question's words describe it."""
    if settings.mode == "judged":
        raise Missing("the judged mode needs a judge that is neither of the two players")
    if question.kind != "computed":
        return Review("refuted", _NO_PROGRAM)
    if not (trial := await _own_program(run, question)).agrees:
        return Review("refuted", _refutation("The question's own program", trial), trials=[trial])
    return Review("refuted", _GUESSABLE, trials=[trial]) if options(question) else Review(None, trials=[trial])


async def _own_program(run: Run, question: Question) -> Trial:
    return await run.once(Trial, lambda: _compute(run, question, question.verification, None), "program")


async def check_witness(run: Run, question: Question) -> Review:
    """Twice, so that a predicate which tosses a coin gains nothing."""
    trials = [await execution.satisfy(run.sandbox, question.question, question.answer) for _ in range(2)]
    if failed := [trial for trial in trials if not trial.agrees]:
        return Review("refuted", _refutation("On the witness, the predicate", failed[0]), trials=failed[:1])
    return Review(None, trials=trials[:1])


def _refutation(subject: str, trial: Trial) -> str:
    return f"{subject} failed: {trial.error}" if trial.error else f"{subject} gave: {trial.output}"


def _confirmed(replies: Sequence[str], claimed: str) -> str | None:
    """The dimension that most judges name. The claim only breaks a tie."""
    named = [(_DIMENSION.findall(extract.visible(reply).lower()) or [""])[-1] for reply in replies]
    counts = Counter(name for name in named if name in DIMENSIONS)
    return max(counts, key=lambda name: (counts[name], name == claimed), default=None)


async def _compute(run: Run, question: Question, source: str, author: str | None) -> Trial:
    return await execution.compute(run.sandbox, source, question.answer, author, question.question)


async def _second_programs(run: Run, bench: Bench, question: Question) -> list[Trial]:
    """Judges write in turn, until one's program agrees or enough have not. One that does not run is no vote."""
    trials: list[Trial] = []
    needs_all = bench.layout.settings.quorum is None
    for judge in bench.judges:
        try:
            trial = await _program_by(run, bench, judge, question)
        except Missing:
            if needs_all:
                raise
            continue
        if trial:
            trials.append(trial)
            if trial.agrees or len(trials) == _SECOND_PROGRAMS:
                break
    if not trials and needs_all:
        raise Missing("no judge wrote a program that ran")
    return trials


async def _program_by(run: Run, bench: Bench, judge: str, question: Question) -> Trial | None:
    prompt = run.prompt("program", question=inert(question.question, _TAGS), seconds=execution.CPU_SECONDS)
    own = baselines.second_program(question) if bench.simulated else None
    replies = panel.opinions(run, judge, [Message("user", prompt)], stage="probe.program", read=_program, program=own)
    async for source, answer in replies:
        made = functools.partial(_compute, run, question, source, judge)
        if not (trial := await run.once(Trial, made, str(answer.call))).error:
            return trial
    return None


def _program(reply: str) -> str | None:
    return extract.code(reply, "program") or program_in(reply)


async def attempt(run: Run, bench: Bench, model: str, question: Question, *, also_judged: bool = False) -> Attempt:
    """A model's answer, marked. A reply with no answer is wrong, and troubles no judge."""
    said = await answer(run, bench.layout, model, question)
    if (given := said.answer) is None:
        return said
    judged = question.kind == "judged"
    if bench.judges and (judged or also_judged):
        said = await graded(run, bench, question, said)
    if bench.judges and judged:
        return said
    return replace(said, correct=await execution.is_right(run.sandbox, question, given))


async def answer(
    run: Run, layout: Layout, model: str, question: Question, advice: str = "", program: str | None = None
) -> Attempt:
    """A model's answer in a fresh conversation, not yet marked. `program` replaces a baseline player's own."""
    shown = run.prompt("shown", program=question.verification) if question.shown else ""
    rules = run.prompt("answer", kind=question.kind, seconds=execution.CPU_SECONDS)
    messages = [
        Message("system", "\n\n".join(filter(None, [rules, shown, advice]))),
        Message("user", question.question),
    ]
    own = baselines.answer(program or layout.programs[model], question) if model in layout.programs else None
    reply = await run.ask(model, messages, stage="probe.answer", read=extract.boxed, program=own)
    return Attempt(model, reply.value, reply.outcome.value, reply.call, False)


def passes(votes: Sequence[Vote], settings: ProbeSettings) -> bool:
    """A split panel gives no hit."""
    if settings.wrong_by == "unanimity":
        return any(vote.verdict == "CORRECT" for vote in votes)
    return not panel.majority(votes, "WRONG")


def grading_prompt(run: Run, question: Question, answer: str) -> list[Message]:
    shown = inert(shorten(answer, _LONGEST_ANSWER), _TAGS)
    return [Message("user", run.prompt("grade", **_shown(question), answer=shown))]


async def graded(run: Run, bench: Bench, question: Question, said: Attempt) -> Attempt:
    """An answer with the judges' votes, and the mark that they give it."""
    replies = await panel.poll(
        run.scope("grade"),
        bench.judges,
        grading_prompt(run, question, said.answer or ""),
        stage="probe.grade",
        quorum=bench.layout.settings.quorum,
        program=baselines.grade(question, said.answer or "") if bench.simulated else None,
    )
    votes = [vote for vote, _ in replies]
    return replace(said, correct=passes(votes, bench.layout.settings), votes=votes)
