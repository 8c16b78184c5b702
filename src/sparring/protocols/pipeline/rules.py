"""The method: each model works through the stages in order, with a few attempts at each."""

import itertools
import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from sparring.engine.ledger import CORE
from sparring.engine.run import Run
from sparring.models.types import Message, Outcome
from sparring.protocols.pipeline import marking
from sparring.protocols.pipeline.baselines import Baseline
from sparring.protocols.pipeline.chains import WORK, Chain, branch, modules_of, repeat_key, repeats_of
from sparring.protocols.pipeline.modules import PATIENCE, SKIPPED
from sparring.protocols.pipeline.records import Attempt, Case, Marks, Modules, PipelineJob, Stage, Work, counted
from sparring.protocols.pipeline.replies import module_in
from sparring.protocols.pipeline.settings import Mode
from sparring.text import shorten

EXAMPLE_CHARACTERS = 5000
_PROGRESS, _FAILURES_SHOWN, _LONGEST_CALL = "stages", 3, 4000


class Repeat(NamedTuple):
    job: PipelineJob
    model: str
    number: int

    @property
    def key(self) -> str:
        return repeat_key(self.model, self.number)


async def play(run: Run, job: PipelineJob) -> bool:
    repeats = [Repeat(job, model, number) for number in repeats_of(job) for model in job.config.names]
    await run.ledger.advance(_PROGRESS, 0, len(repeats) * len(job.settings.modes) * len(job.sources.pipeline.stages))
    # Only whole repeats are scored, so under a budget one repeat of each model is open at a time.
    width = 256 if job.config.budget is None else len(job.config.names)
    return all(await run.scope(WORK).map(play_repeat, repeats, width=width))


async def play_repeat(run: Run, repeat: Repeat) -> bool:
    await run.gather(*(_play_mode(run, repeat, mode) for mode in repeat.job.settings.modes))
    return True


async def _play_mode(run: Run, repeat: Repeat, mode: Mode) -> None:
    job, pipeline = repeat.job, repeat.job.sources.pipeline
    chain: Chain = {}
    references: list[str] = []
    for stage in pipeline.stages:
        here = run.scope(*branch(stage.name, bool(references)))
        modules = modules_of(pipeline, chain, references)
        make = partial(_work, here, repeat, stage, modules, references)
        work = chain[stage.name] = await here.once(Work, make, job.sources.work_key(stage))
        if mode == "swap" and work.marks.score < job.settings.pass_mark and stage is not pipeline.stages[-1]:
            # The fault may lie in an earlier module that only just passed. Then the reference would fail too.
            mended = await _marks(run, job, stage, "hidden", {**modules, stage.name: stage.reference})
            references = [*references, stage.name] if mended.score == 1 else list(chain)
        await run.ledger.advance(_PROGRESS, 1, 0)


async def _work(run: Run, repeat: Repeat, stage: Stage, modules: Modules, references: list[str]) -> Work:
    """One conversation. Nothing from the hidden tests enters it."""
    job, allowed = repeat.job, repeat.job.settings.attempts
    visible = job.sources.exams[stage.name].tests.visible
    messages = [Message("user", _opening(run, job, stage, modules, references))]
    attempts: list[Attempt] = []
    sources: dict[int, str | None] = {}
    for left, program in zip(reversed(range(allowed)), _programs(repeat, stage), strict=False):
        ask = partial(
            run.ask,
            repeat.model,
            messages,
            stage=f"pipeline.{stage.name}",
            read=partial(module_in, function=stage.terms.function),
            continues=left > 0,
            program=program,
        )
        answer = await ask()
        while program and not answer.bought and answer.text != program.strip():  # it sent a reference since mended
            answer = await ask()
        source = sources[answer.call] = answer.value
        marks = await _marks(run, job, stage, "visible", {**modules, stage.name: source}) if source else None
        attempts.append(Attempt(answer.call, marks.score if marks else None))
        if attempts[-1].visible == 1 or answer.outcome == Outcome.TOO_LONG:
            break
        if marks:
            feedback = run.prompt("feedback", score=marks.score, left=left, **_shortfalls(visible, marks))
        else:
            feedback = run.prompt("unusable", outcome=answer.outcome.value, left=left)
        messages += [answer.message, Message("user", feedback)]
    source = sources[best.call] if (best := counted(attempts)) else None
    marks = await _marks(run, job, stage, "hidden", {**modules, stage.name: source}) if source else Marks([])
    return Work(references, attempts, source, marks)


async def _marks(
    run: Run, job: PipelineJob, stage: Stage, kind: Literal["visible", "hidden"], modules: Modules
) -> Marks:
    """The same modules are marked once, whoever wrote them."""
    exam, shared = job.sources.exams[stage.name], run.root().scope("marks", stage.name, kind)

    async def mark() -> Marks:
        cases = getattr(exam.tests, kind)
        async with shared.hold(CORE):
            return await marking.mark(run.sandbox, job.sources.pipeline, stage, cases, modules, noted=kind == "visible")

    return await shared.once(Marks, mark, job.sources.marks_key(stage, kind, modules))


def _programs(repeat: Repeat, stage: Stage) -> Iterator[str | None]:
    config = repeat.job.config
    if repeat.model not in config.programs:
        return itertools.repeat(None)
    baseline = Baseline.named(config.models[config.names[repeat.model]].remote_name, repeat.job.sources.pipeline)
    return baseline.replies(stage, config.seed, repeat.key)


def _opening(run: Run, job: PipelineJob, stage: Stage, modules: Modules, references: list[str]) -> str:
    pipeline, visible = job.sources.pipeline, job.sources.exams[stage.name].tests.visible
    earlier = [
        {"name": each.name, "brief": each.brief, "source": modules.get(each.name), "swapped": each.name in references}
        for each in pipeline.before(stage)
    ]
    return run.prompt(
        "stage",
        background=pipeline.brief,
        earlier=earlier,
        name=stage.name,
        brief=stage.brief,
        examples=list(_examples(visible, answered=stage.marker is None)),
        visible=len(visible),
        attempts=job.settings.attempts,
        seconds=stage.terms.seconds,
        patience=PATIENCE,
        longest=marking.LONGEST_OUTPUT,
    )


def _examples(cases: Sequence[Case], answered: bool) -> Iterator[str]:
    """The visible tests that fit. What a marker is given is its own affair, and is not shown."""
    room = EXAMPLE_CHARACTERS
    for case in cases:
        example = _call(case) + (f" == {json.loads(case.expected)!r}" if answered else "")
        if len(example) <= room:
            room -= len(example)
            yield example


def _shortfalls(cases: Sequence[Case], marks: Marks) -> dict[str, object]:
    """The worst tests, and of equals the shortest. Those that were skipped have nothing to teach."""
    short = [each for each in zip(marks.scores, cases, marks.notes, strict=True) if each[0] < 1]
    tried = short[: len(short) - marks.failures.get(SKIPPED, 0)]
    worst = sorted(tried, key=lambda each: (each[0], len(each[1].input)))
    shown = [
        {"call": shorten(_call(case), _LONGEST_CALL), "score": score, "note": note}
        for score, case, note in worst[:_FAILURES_SHOWN]
    ]
    return {"tests": len(cases), "short": len(short), "shown": shown}


def _call(case: Case) -> str:
    return f"{case.function}({', '.join(map(repr, json.loads(case.input)))})"
