"""Runs a stage's module on tests, and marks what it returns in another process."""

import json
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from typing import Any

from sparring.grading.demos import without_demo
from sparring.grading.programs import Outcome, same_data
from sparring.protocols.pipeline.modules import Process
from sparring.protocols.pipeline.records import Case, Marks, Modules, Pipeline, Stage
from sparring.sandbox import Sandbox
from sparring.text import shorten, spelled, well_formed

MARKER_FAILURE, LONGEST_OUTPUT = "marker", 1_000_000
_MARKER_SLACK, _LONGEST_NOTE = 5, 1200


async def mark(box: Sandbox, pipeline: Pipeline, stage: Stage, cases: Sequence[Case], modules: Modules) -> Marks:
    functions = {each.name: each.terms.function for each in pipeline.stages}
    modules = {name: without_demo(source, functions.get(name), importable=True) for name, source in modules.items()}
    return await judge(box, pipeline, stage, cases, outcomes(box, stage, cases, modules))


async def outcomes(box: Sandbox, stage: Stage, cases: Sequence[Case], modules: Modules) -> AsyncIterator[Outcome]:
    """What the stage's module returns for each test. Its process is given the modules and the inputs, no more."""
    with Process(box, modules, stage.name, stage.terms.seconds) as process:
        for case in cases:
            yield await process.data(case.function, json.loads(case.input), LONGEST_OUTPUT)


async def judge(
    box: Sandbox,
    pipeline: Pipeline,
    stage: Stage,
    cases: Sequence[Case],
    given: AsyncIterable[Outcome],
    *,
    noted: bool = True,
) -> Marks:
    """Mark one outcome for each test, with the stage's marker or else by equality. `noted` adds the reasons."""
    scores: list[float] = []
    notes, failures = [], Counter[str]()
    cpu = _MARKER_SLACK * stage.terms.seconds
    with Process.of_pipeline(box, pipeline, stage, "marker", stage.marker or "", cpu) as marker:
        async for outcome in given:
            case = cases[len(scores)]
            if not outcome.failure:
                value = outcome.value
                outcome = _compared(case, value, noted) if stage.marker is None else await _ask(marker, case, value)
            failures.update([outcome.failure] if outcome.failure else [])
            scores.append(float(outcome.value or 0))
            if noted:
                notes.append("" if scores[-1] == 1 else well_formed(shorten(outcome.detail, _LONGEST_NOTE)))
    return Marks(scores, notes, dict(failures))


async def _ask(marker: Process, case: Case, value: Any) -> Outcome:
    arguments = [json.loads(case.input), value, json.loads(case.expected)]
    verdict = await marker.data("mark", arguments, LONGEST_OUTPUT)
    if verdict.failure:
        # The place of an exception would quote the marker's source to the model.
        return Outcome(None, MARKER_FAILURE, f"the marker failed: {verdict.detail.partition(' (<')[0]}")
    match verdict.value:
        case [int() | float() as score, str() as note] if 0 <= score <= 1:
            return Outcome(score, None, note)
        case int() | float() as score if 0 <= score <= 1:
            return Outcome(score, None, f"returned {spelled(value)}")
    return Outcome(None, MARKER_FAILURE, f"the marker gave {spelled(verdict.value)}, which is no score from 0 to 1")


def _compared(case: Case, value: Any, noted: bool) -> Outcome:
    expected = json.loads(case.expected)
    return Outcome(1) if same_data(value, expected) else Outcome(0, None, _difference(value, expected) if noted else "")


def _difference(given: Any, expected: Any) -> str:
    """The first place at which two unequal values differ, and enough of both to see it."""
    place = ""
    while isinstance(given, list) and isinstance(expected, list) and len(json.dumps(expected)) > 120:
        pairs = enumerate(zip(given, expected, strict=False))
        if (index := next((index for index, pair in pairs if not same_data(*pair)), None)) is None:
            return f"result{place} should have {len(expected)} items, and has {len(given)}"
        place, given, expected = f"{place}[{index}]", given[index], expected[index]
    return f"result{place} should be {spelled(expected)}, and is {spelled(given)}"
