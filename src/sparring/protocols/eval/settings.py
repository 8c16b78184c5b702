"""The [eval] table, and what a run keeps of the user's data."""

from typing import Annotated

import msgspec

from sparring.engine.config import Config
from sparring.files import BUNDLED
from sparring.results.results import Results
from sparring.schema import Positive, Text
from sparring.steps.benchmark import Benchmark, Columns


class EvalSettings(Columns, frozen=True, kw_only=True):
    preset: str = "default"
    data: Text = BUNDLED
    judges: list[Text] = msgspec.field(default_factory=list)
    limit: Positive | None = None
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 1
    shuffle: bool = True


class Sources(msgspec.Struct):
    """`origin` is the data, subset and split that were read. `judges` includes any that others have replaced."""

    origin: tuple[str, str | None, str | None]
    benchmark: Benchmark
    judges: list[str] = msgspec.field(default_factory=list)


EvalConfig = Config[EvalSettings, Sources]
EvalResults = Results[EvalSettings, Sources]


def roles(config: EvalConfig) -> tuple[list[str], list[str]]:
    """The ids of the contestants, and of the judges. A judge never competes, even after it has been replaced."""
    judging = config.sources.judges if config.sources else config.settings.judges
    contestants = [model for model, name in config.names.items() if name not in judging]
    return contestants, config.cast(config.settings.judges, "judges")
