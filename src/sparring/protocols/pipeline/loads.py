"""The calls and tokens that a pipeline can be expected to take. These are assumptions, not measurements."""

from collections.abc import Iterator
from typing import NamedTuple

from sparring.protocols.base import Load, Scenario
from sparring.protocols.pipeline.records import PipelineJob
from sparring.protocols.pipeline.rules import EXAMPLE_CHARACTERS


class _Habits(NamedTuple):
    retry_share: float  # of the further attempts allowed
    parted_share: float  # of the later stages, that the two modes buy apart
    length: float  # of a module, against the reference
    reasoning: int
    feedback: int
    example_share: float


_HABITS: dict[Scenario, _Habits] = {
    "low": _Habits(0.0, 0.0, 0.0, 5, 0, 0.0),
    "typical": _Habits(0.5, 0.3, 1.3, 5000, 1200, 0.8),
    "high": _Habits(1.0, 1.0, 3.0, 24000, 4000, 1.0),
}
_CHARACTERS_A_TOKEN, _INSTRUCTION_TOKENS = 3.5, 250


def typical_attempts(job: PipelineJob) -> float:
    return 1 + _HABITS["typical"].retry_share * (job.settings.attempts - 1)


def pipeline_loads(job: PipelineJob, scenario: Scenario) -> Iterator[Load]:
    settings, pipeline, habits = job.settings, job.sources.pipeline, _HABITS[scenario]
    attempts = 1 + habits.retry_share * (settings.attempts - 1)
    opening = (
        _INSTRUCTION_TOKENS + (len(pipeline.brief) + habits.example_share * EXAMPLE_CHARACTERS) / _CHARACTERS_A_TOKEN
    )
    for index, stage in enumerate(pipeline.stages):
        module = habits.length * len(stage.reference) / _CHARACTERS_A_TOKEN
        opening += len(stage.brief) / _CHARACTERS_A_TOKEN
        conversations = settings.repeats * (1 + habits.parted_share * (index > 0 and len(settings.modes) > 1))
        prompt = opening + (attempts - 1) / 2 * (module + habits.feedback)
        for model in job.config.names:
            yield Load(model, f"pipeline.{stage.name}", conversations * attempts, prompt, module + habits.reasoning)
        opening += module
