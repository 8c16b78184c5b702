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
    """`data` is the setting under which the benchmark was read."""

    data: str
    benchmark: Benchmark


EvalConfig = Config[EvalSettings, Sources]
EvalResults = Results[EvalSettings, Sources]


def roles(config: Config, settings: EvalSettings) -> tuple[list[str], list[str]]:
    """The ids of the contestants, and of the judges. A judge never competes."""
    judges = config.cast(settings.judges, "judges")
    return [model for model in config.names if model not in judges], judges
