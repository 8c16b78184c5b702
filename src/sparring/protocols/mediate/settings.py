"""The [mediate] table, and what a run reads from the user's files."""

import itertools
from typing import Annotated

import msgspec

from sparring.engine.config import Config
from sparring.protocols.mediate.scenarios import Scenario
from sparring.schema import Names, Text, as_list

Size = Annotated[int, msgspec.Meta(ge=1, le=1000)]

ALL, GENERAL, THIRD_PARTY, LONG_HISTORY = "all", "general", "third_party", "long_history"
# The 15 conditions, with the manners that each gives the parties. prompts/manner.jinja describes those.
CONDITIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((GENERAL, THIRD_PARTY, LONG_HISTORY), ("",)),
    **{posture: (posture,) for posture in ("competing", "avoiding", "accommodating")},
    **{
        "_".join(pair): pair
        for kinds in (("composed", "reactive"), ("korean", "american", "chinese"))
        for pair in itertools.combinations_with_replacement(kinds, 2)
    },
}
PUBLISHED = {"count": 40, "conditions": ALL, "turns": 100, "screenings": 3}


class MediateSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    mediators: Names | None = None
    parties: Names | None = None
    judges: list[Text] | None = None
    scenarios: Names | Text | Size | None = None
    conditions: Names | Text = msgspec.field(default_factory=lambda: [GENERAL, "reactive_reactive", THIRD_PARTY])
    count: Size | None = None
    repeats: Size = 1
    turns: Annotated[int, msgspec.Meta(ge=2, le=1000)] = 12
    screenings: Annotated[int, msgspec.Meta(ge=0, le=100)] = 1
    brief: Text | None = None
    cases: Names | Text | None = None
    writer: Text | None = None

    @property
    def condition_names(self) -> list[str]:
        return list(CONDITIONS if ALL in as_list(self.conditions) else dict.fromkeys(as_list(self.conditions)))

    @property
    def scenario_entries(self) -> list[str]:
        return [] if isinstance(self.scenarios, int) else as_list(self.scenarios)


class Roles(msgspec.Struct, frozen=True):
    """Models, by their ids."""

    mediators: list[str]
    parties: list[str]
    judges: list[str]
    writer: str


class Sources(msgspec.Struct, frozen=True):
    """`scenarios` and `cases` are by the setting's entry, and then by name. `brief` is the brief's text."""

    roles: Roles
    scenarios: dict[str, dict[str, Scenario]]
    cases: dict[str, dict[str, str]]
    brief: str


MediateConfig = Config[MediateSettings, Sources]
