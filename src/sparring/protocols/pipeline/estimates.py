"""The calls, tokens and precision to expect. These are assumptions, not measurements."""

from collections.abc import Collection, Iterator, Mapping
from typing import ClassVar, NamedTuple

from sparring.protocols.base import Load, Scenario
from sparring.protocols.pipeline.method import EXAMPLE_CHARACTERS
from sparring.protocols.pipeline.records import PipelineConfig
from sparring.protocols.scale import GAP, ItemScale
from sparring.stats.power import Sampling, Spread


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


def expected_calls(config: PipelineConfig, scenario: Scenario) -> Iterator[Load]:
    settings, pipeline, habits = config.settings, config.sources.pipeline, _HABITS[scenario]
    attempts = 1 + habits.retry_share * (settings.attempts - 1)
    opening = (
        _INSTRUCTION_TOKENS + (len(pipeline.brief) + habits.example_share * EXAMPLE_CHARACTERS) / _CHARACTERS_A_TOKEN
    )
    for index, stage in enumerate(pipeline.stages):
        module = habits.length * len(stage.reference) / _CHARACTERS_A_TOKEN
        opening += len(stage.brief) / _CHARACTERS_A_TOKEN
        conversations = settings.repeats * (1 + habits.parted_share * (index > 0 and len(settings.modes) > 1))
        prompt = opening + (attempts - 1) / 2 * (module + habits.feedback)
        for model in config.names:
            yield Load(model, f"pipeline.{stage.name}", conversations * attempts, prompt, module + habits.reasoning)
        opening += module


class PipelineScale(ItemScale):
    keys = ("repeats",)
    meanings: ClassVar = {"repeats": "runs of the whole pipeline by each model"}
    units = "repeats"
    labels: ClassVar = {"score": "a model's mean reward", GAP: "the gap between two models"}
    lean: ClassVar = {"modes": ["cascade"]}
    score = Spread(0.06, 0)
    assumption = "A model's reward is assumed to vary by about 25 points between repeats."

    def ranges(self, config: PipelineConfig) -> dict[str, range]:
        return {"repeats": range(2, 2001)}

    def sampling(self, config: PipelineConfig) -> dict[str, Sampling]:
        return self.measured_on(len(config.models), config.settings.repeats)

    def live_stages(self, config: PipelineConfig) -> Collection[str]:
        return [f"pipeline.{stage.name}" for stage in config.sources.pipeline.stages if config.settings.attempts > 1]

    def chain(self, config: PipelineConfig, seats: int) -> Mapping[str, float]:
        attempts = 1 + _HABITS["typical"].retry_share * (config.settings.attempts - 1)
        return {f"pipeline.{stage.name}": attempts for stage in config.sources.pipeline.stages}
