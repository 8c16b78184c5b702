"""The method: each model works through the stages in order, with a few attempts at each."""

import json
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from sparring.engine.asking import Answer
from sparring.engine.ledger import CORE
from sparring.engine.run import Run
from sparring.models.types import Outcome
from sparring.protocols.pipeline import baselines, marking
from sparring.protocols.pipeline.modules import PATIENCE, SKIPPED, module_in
from sparring.protocols.pipeline.records import Attempt, Case, Marks, Modules, PipelineConfig, Stage, Work, counted
from sparring.protocols.pipeline.scoring import Chain, record_scores
from sparring.protocols.pipeline.settings import Mode
from sparring.steps.repair import write_and_repair
from sparring.text import shorten

EXAMPLE_CHARACTERS = 5000
_PROGRESS, _FAILURES_SHOWN, _LONGEST_CALL = "stages", 3, 4000


class Repeat(NamedTuple):
    config: PipelineConfig
    model: str
    number: int

    @property
    def key(self) -> str:
        return f"{self.model} repeat {self.number}"


async def play(run: Run, config: PipelineConfig) -> None:
    repeats = [Repeat(config, model, 1 + index) for index in range(config.settings.repeats) for model in config.names]
    await run.advance(_PROGRESS, total=len(repeats) * len(config.settings.modes) * len(config.sources.pipeline.stages))
    # Only whole repeats are scored, so under a budget one repeat of each model is open at a time.
    await run.scope("work").map(play_repeat, repeats, width=256 if config.budget is None else len(run.models))


async def play_repeat(run: Run, repeat: Repeat) -> None:
    async def play_mode(mode: Mode) -> None:
        chain = Chain(repeat.config.names[repeat.model], repeat.number, mode, {})
        await run.unless_missing(_work_through(run, repeat, chain))
        await record_scores(run.scope(mode), repeat.config, chain)

    await run.gather(*map(play_mode, repeat.config.settings.modes))


async def _work_through(run: Run, repeat: Repeat, chain: Chain) -> None:
    """Add each stage's work to the chain. Until a stage fails, both modes share one scope, and so its calls."""
    config, pipeline = repeat.config, repeat.config.sources.pipeline
    references: list[str] = []
    for stage in pipeline.stages:
        here = run.scope("swapped" if references else "own", stage.name)
        modules = pipeline.imports(stage, chain.works, references)
        make = partial(_work, here, repeat, stage, modules, references)
        work = chain.works[stage.name] = await here.once(Work, make, config.sources.work_key(stage))
        if chain.mode == "swap" and work.marks.score < config.settings.pass_mark and stage is not pipeline.stages[-1]:
            # The fault may lie in an earlier module that only just passed. Then the reference would fail too.
            mended = await _marks(run, config, stage, "hidden", {**modules, stage.name: stage.reference})
            references = [*references, stage.name] if mended.score == 1 else list(chain.works)
        await run.advance(_PROGRESS, done=1)


async def _work(run: Run, repeat: Repeat, stage: Stage, modules: Modules, references: list[str]) -> Work:
    """One conversation. Nothing from the hidden tests enters it."""
    config, visible = repeat.config, repeat.config.sources.exams[stage.name].tests.visible

    async def marked(answer: Answer[str], kind: str) -> Marks | None:
        return await _marks(run, config, stage, kind, {**modules, stage.name: answer.value}) if answer.value else None

    async def check(answer: Answer[str], _: int) -> tuple[Answer[str], Marks | None]:
        return answer, await marked(answer, "visible")

    def feedback(draft: tuple[Answer[str], Marks | None], left: int) -> str | None:
        answer, marks = draft
        if marks:
            return None if marks.score == 1 else _feedback(run, visible, marks, left)
        too_long = answer.outcome == Outcome.TOO_LONG
        return None if too_long else run.prompt("unusable", outcome=answer.outcome.value, left=left)

    drafts = await write_and_repair(
        run.chat(repeat.model, stage=f"pipeline.{stage.name}"),
        _opening(run, config, stage, modules, references),
        read=partial(module_in, function=stage.terms.function),
        check=check,
        feedback=feedback,
        repairs=config.settings.attempts - 1,
        programs=baselines.replies(run.baseline(repeat.model), stage, config.seed, repeat.key),
    )
    attempts = [Attempt(answer.call, marks.score if marks else None) for answer, marks in drafts]
    best, _ = drafts[attempts.index(counted(attempts) or attempts[-1])]
    return Work(references, attempts, best.value, await marked(best, "hidden") or Marks([]))


async def _marks(run: Run, config: PipelineConfig, stage: Stage, kind: str, modules: Modules) -> Marks:
    """The marks on the visible or the hidden tests. The same modules are marked once, whoever wrote them."""
    cases, shared = getattr(config.sources.exams[stage.name].tests, kind), run.root().scope("marks", stage.name, kind)

    async def mark() -> Marks:
        async with shared.hold(CORE):
            marks = await marking.mark(run.sandbox, config.sources.pipeline, stage, cases, modules)
        return marks if kind == "visible" else marks.with_fewer_notes(cases)

    return await shared.once(Marks, mark, config.sources.marks_key(stage, kind, modules))


def _opening(run: Run, config: PipelineConfig, stage: Stage, modules: Modules, references: list[str]) -> str:
    pipeline, visible = config.sources.pipeline, config.sources.exams[stage.name].tests.visible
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
        attempts=config.settings.attempts,
        seconds=stage.terms.seconds,
        patience=PATIENCE,
        longest=marking.LONGEST_OUTPUT,
    )


def _examples(cases: list[Case], answered: bool) -> Iterator[str]:
    """The visible tests that fit. What a marker is given is its own affair, and is not shown."""
    room = EXAMPLE_CHARACTERS
    for case in cases:
        example = case.call + (f" == {json.loads(case.expected)!r}" if answered else "")
        if len(example) <= room:
            room -= len(example)
            yield example


def _feedback(run: Run, cases: list[Case], marks: Marks, left: int) -> str:
    """Tests that were skipped come last, and have nothing to teach."""
    tried = cases[: len(cases) - marks.failures.get(SKIPPED, 0)]
    shown = [
        {"call": shorten(case.call, _LONGEST_CALL), "score": score, "note": note}
        for score, case, note in marks.worst(tried)[:_FAILURES_SHOWN]
    ]
    short = len(marks.worst(cases))
    return run.prompt("feedback", score=marks.score, left=left, tests=len(cases), short=short, shown=shown)
