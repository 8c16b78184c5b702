"""The [evolve] table."""

from typing import Annotated, NamedTuple, Self

import msgspec

from sparring.engine.config import Config
from sparring.schema import Names, Positive, Text

Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
FALSE_ACCEPTANCE = 0.05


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
    confirm_attempts: Annotated[int, msgspec.Meta(ge=16, le=10_000)] = 64
    cpu_seconds: Annotated[float, msgspec.Meta(ge=0.05, le=100)] = 4.0
    mutators: Names | None = None
    oracles: Names | None = None
    panel: Names | None = None
    solvers: Names | None = None

    def __post_init__(self) -> None:
        if self.min_pass_rate > self.max_pass_rate:
            raise ValueError("`min_pass_rate` is above `max_pass_rate`")

    @property
    def evidence_needed(self) -> float:
        """What confirmation must reach, so that all the candidates of one given problem share the chance of error.

        At most half of the children that are no harder pass the screen, so only those need a share.
        """
        return max(1, self.generations * self.candidates / 2) / FALSE_ACCEPTANCE


class Roles(NamedTuple):
    """The ids of the models in each role."""

    mutators: list[str]
    oracles: list[str]
    panel: list[str]
    solvers: list[str]

    @classmethod
    def of(cls, config: Config[EvolveSettings]) -> Self:
        settings = config.settings
        return cls(*(config.cast(getattr(settings, role), role) for role in cls._fields))


PUBLISHED = {"confirm": False}
# The settings that decide a candidate's fate, and so are locked once one has been written.
SELECTION = ["candidates", "repairs", "attempts", "min_pass_rate", "max_pass_rate", "repeat_margin"]
SELECTION += ["confirm", "confirm_attempts"]
