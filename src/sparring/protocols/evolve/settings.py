"""The [evolve] table."""

from typing import Annotated, NamedTuple, Self

import msgspec

from sparring.engine.config import Config
from sparring.schema import Positive, Text

Names = Annotated[list[Text], msgspec.Meta(min_length=1)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]


class EvolveSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    problems: Text | None = None
    limit: Positive | None = None
    max_faulty: Fraction = 0.05
    generations: Annotated[int, msgspec.Meta(ge=0, le=100)] = 2
    candidates: Annotated[int, msgspec.Meta(ge=1, le=100)] = 2
    repairs: Annotated[int, msgspec.Meta(ge=0, le=100)] = 4
    attempts: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 4
    min_pass_rate: Fraction = 0.05
    max_pass_rate: Fraction = 0.75
    repeat_margin: Fraction = 0.1
    confirm: bool = True
    cpu_seconds: Annotated[float, msgspec.Meta(ge=0.05, le=100)] = 4.0
    mutators: Names | None = None
    oracles: Names | None = None
    panel: Names | None = None
    solvers: Names | None = None

    def __post_init__(self) -> None:
        if self.min_pass_rate > self.max_pass_rate:
            raise ValueError("`min_pass_rate` is above `max_pass_rate`")


class Roles(NamedTuple):
    """The ids of the models in each role."""

    mutators: list[str]
    oracles: list[str]
    panel: list[str]
    solvers: list[str]

    @classmethod
    def of(cls, config: Config, settings: EvolveSettings) -> Self:
        return cls(*(config.cast(getattr(settings, role), role) for role in cls._fields))


PUBLISHED = {"confirm": False}
