"""Draws a pipeline's tests, and proves them sound: the reference passes every one, and no stub passes the stage."""

import asyncio
import json
import os
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sparring import schema
from sparring.errors import InputError
from sparring.grading.programs import Outcome
from sparring.loops import run_to_end
from sparring.play.checks.verdict import Problem
from sparring.protocols.pipeline import marking
from sparring.protocols.pipeline.folders import read_pipeline
from sparring.protocols.pipeline.modules import Process
from sparring.protocols.pipeline.records import Case, Exam, Pipeline, Stage, Tests, version_of
from sparring.protocols.pipeline.settings import PipelineSettings
from sparring.sandbox import Sandbox
from sparring.text import derive_seed, shorten

_GENERATOR_SECONDS, _LONGEST_TESTS = 60, 2**24


class Draw(NamedTuple):
    """What decides a run's tests, beside the pipeline, and the score at which a stub would pass."""

    seed: int
    hidden: int | None = None
    pass_mark: float = PipelineSettings().pass_mark


class _Generated(msgspec.Struct):
    input: list[Any]
    expected: Any = None
    function: str | None = None


class _Unsound(Exception):
    """Holds the check that a stage failed, and why."""


async def check_pipeline(folder: Path, seed: int = 0) -> list[Problem]:
    """What is wrong with a pipeline, if anything. The checks are files, generator, tests, reference and stub."""
    try:
        pipeline = read_pipeline(folder)
    except InputError as error:
        return [Problem("files", str(error))]
    return (await _examine(folder, pipeline, Draw(seed), "auto"))[1]


def sound_exams(folder: Path, pipeline: Pipeline, draw: Draw, backend: str) -> dict[str, Exam]:
    """Each stage's exam, or an InputError."""
    exams, problems = run_to_end(_examine(folder, pipeline, draw, backend))
    if problems:
        raise InputError("\n".join(problem.detail for problem in problems))
    return exams


async def _examine(folder: Path, pipeline: Pipeline, draw: Draw, backend: str) -> tuple[dict[str, Exam], list[Problem]]:
    cores = asyncio.Semaphore(os.cpu_count() or 1)

    async def examine(stage: Stage) -> Exam | Problem:
        try:
            async with cores:
                return await _Examiner(box, folder / stage.name, pipeline, stage, draw).exam()
        except _Unsound as error:
            return Problem(*error.args)

    async with Sandbox(backend) as box:
        found = await asyncio.gather(*map(examine, pipeline.stages))
    exams = {name: each for name, each in zip(pipeline.references, found, strict=True) if isinstance(each, Exam)}
    return exams, [each for each in found if isinstance(each, Problem)]


class _Examiner(NamedTuple):
    box: Sandbox
    folder: Path
    pipeline: Pipeline
    stage: Stage
    draw: Draw

    async def exam(self) -> Exam:
        stage, terms = self.stage, self.stage.terms
        visible = [*stage.tables.visible, *await self._generate("visible", terms.visible)]
        hidden = [*stage.tables.hidden, *await self._generate("hidden", self.draw.hidden or terms.hidden)]
        # A test that the model has seen proves nothing.
        seen = {(case.function, case.input) for case in visible}
        hidden = [case for case in hidden if (case.function, case.input) not in seen]
        if not (visible and hidden):
            lack = "no hidden test that is not also visible" if visible else "no visible tests"
            raise _Unsound("tests", f"{self.folder}: has {lack}.")
        await self._reference("visible", visible)
        stub = await self._best_stub(hidden, await self._reference("hidden", hidden))
        tests = Tests(visible, hidden)
        helpers = self.pipeline.helpers if stage.marker else {}
        return Exam(tests, version_of(tests, stage.marker, helpers, terms.seconds), stub)

    async def _generate(self, kind: str, count: int) -> list[Case]:
        stage, path = self.stage, self.folder / "generator.py"
        if stage.generator is None:
            return []
        seed, cpu = derive_seed("pipeline", self.draw.seed, stage.name, kind), _GENERATOR_SECONDS + count
        with Process.of_pipeline(self.box, self.pipeline, stage, "generator", stage.generator, cpu) as process:
            outcome = await process.data("generate", [seed, count], _LONGEST_TESTS)
        if outcome.failure or not isinstance(outcome.value, list):
            cause = f"failed: {outcome.detail}" if outcome.failure else "must return a list of tests"
            raise _Unsound("generator", f"{path}: generate({seed}, {count}) {cause}.")
        try:
            tests = [schema.convert(t, _Generated, str(path), f"tests[{i}]") for i, t in enumerate(outcome.value)]
        except InputError as error:
            raise _Unsound("generator", str(error)) from None
        return [Case(t.function or stage.terms.function, json.dumps(t.input), json.dumps(t.expected)) for t in tests]

    async def _reference(self, kind: str, cases: Sequence[Case]) -> list[Outcome]:
        """The reference's outcomes. Like a model's module, it can import the earlier stages alone."""
        modules = {stage.name: stage.reference for stage in (*self.pipeline.before(self.stage), self.stage)}
        given = [outcome async for outcome in marking.outcomes(self.box, self.stage, cases, modules)]
        marks = await marking.judge(self.box, self.pipeline, self.stage, cases, _each(given))
        if marks.score < 1:
            index = next(index for index, score in enumerate(marks.scores) if score < 1)
            call = f"{cases[index].function}({shorten(cases[index].input[1:-1], 200)})"
            path = self.folder / ("marker.py" if marking.MARKER_FAILURE in marks.failures else "reference.py")
            cause = f"the reference scores {100 * marks.score:.4g} of 100 on the {kind} tests"
            raise _Unsound("reference", f"{path}: {cause}. On {call}: {marks.notes[index].rstrip('.')}.")
        return given

    async def _best_stub(self, cases: Sequence[Case], right: Sequence[Outcome]) -> float:
        answers: dict[str, Counter[str]] = {case.function: Counter() for case in cases}
        for case, outcome in zip(cases, right, strict=True):
            answers[case.function][json.dumps(outcome.value)] += 1
        stubs = {
            "None": [None] * len(cases),
            "its first argument": [next(iter(json.loads(case.input)), None) for case in cases],
            "the commonest answer": [json.loads(answers[case.function].most_common(1)[0][0]) for case in cases],
        }
        best = 0.0
        for name, values in stubs.items():
            given = _each(map(Outcome, values))
            marks = await marking.judge(self.box, self.pipeline, self.stage, cases, given, noted=False)
            if marks.score >= self.draw.pass_mark:
                cause = f"a stub that always returns {name} scores {100 * marks.score:.4g} of 100, which passes"
                mend = "Raise pipeline.hidden" if self.draw.hidden else "Add hidden tests with other answers"
                mend += ", or make marker.py stricter" * bool(self.stage.marker)
                raise _Unsound("stub", f"{self.folder}: {cause}. {mend}.")
            best = max(best, marks.score)
        return best


async def _each(outcomes: Iterable[Outcome]) -> AsyncIterator[Outcome]:
    for outcome in outcomes:
        yield outcome
