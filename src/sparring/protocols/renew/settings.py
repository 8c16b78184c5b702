"""The [renew] table, what a run keeps of the user's files, and who plays which role."""

from typing import Annotated

import msgspec

from sparring.engine.config import Config
from sparring.engine.served import identity
from sparring.results.results import Results
from sparring.schema import Positive, Text
from sparring.steps.benchmark import Benchmark, Columns
from sparring.steps.documents import Documents

Few = Annotated[int, msgspec.Meta(ge=0, le=10)]

PUBLISHED = {"topics": 3, "hardenings": 0, "guided": False}


class RenewSettings(Columns, frozen=True, kw_only=True):
    preset: str = "default"
    data: Text | None = None
    docs: Text | None = None
    brief: Text | None = None
    count: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 20
    writer: Text | None = None
    checker: Text | None = None
    panel: Annotated[list[Text], msgspec.Meta(min_length=1)] | None = None
    topics: Annotated[int, msgspec.Meta(ge=1, le=24)] = 6
    repairs: Few = 2
    hardenings: Few = 1
    guided: bool = True
    patience: Positive = 8
    limit: Positive = 200
    screen: bool = True
    strike: list[Text] = msgspec.field(default_factory=list)
    restore: list[Text] = msgspec.field(default_factory=list)


class Sources(msgspec.Struct):
    """`struck` has the ids that this run has ever been told to strike, less those restored."""

    brief: str
    old: Benchmark | None
    documents: Documents | None
    struck: set[str]


RenewConfig = Config[RenewSettings, Sources]
RenewResults = Results[RenewSettings, Sources]


class Team(msgspec.Struct, frozen=True):
    """The ids of the models that make an item, and how often its writer may be sent back.

    With `appeals`, a draft that the checker misses is put to the writer's model in a fresh conversation.
    """

    writer: str
    checker: str
    panel: tuple[str, ...]
    repairs: int
    hardenings: int
    screen: bool = False
    appeals: bool = False


def team_of(config: Config, settings: RenewSettings) -> Team:
    """By default the first model writes, the others are the panel, and the first that is another model checks."""
    writer = config.cast([settings.writer] if settings.writer else None, "writer")[0]
    others = [model for model in config.names if not are_one(config, model, writer)] or [writer]
    panel = config.cast(settings.panel, "panel") if settings.panel else others
    checkers = config.cast([settings.checker], "checker") if settings.checker else others
    # A checker on the panel would throw out the very drafts that are wanted: those that it fails.
    # So one from outside the panel comes first. Where there is none, its misses are appealed.
    checker = min(checkers, key=panel.__contains__)
    appeals = checker in panel and checker != writer and not settings.checker
    return Team(writer, checker, tuple(panel), settings.repairs, settings.hardenings, settings.screen, appeals)


def are_one(config: Config, first: str, second: str) -> bool:
    return identity(config.models[config.names[first]]) == identity(config.models[config.names[second]])
