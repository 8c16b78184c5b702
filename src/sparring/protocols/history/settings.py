"""The [history] table."""

from typing import Annotated, Any, Literal

import msgspec

from sparring.schema import Count, Names, Text, as_list

Tier = Annotated[int, msgspec.Meta(ge=1, le=5)]
Level = Annotated[int, msgspec.Meta(ge=1)]
DEFAULT_COUNT = 42  # each operator that all worlds share, once in a tier


class HistorySettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    tiers: Annotated[list[Tier], msgspec.Meta(min_length=1)] = msgspec.field(default_factory=lambda: [1, 2, 3, 4, 5])
    level: Level | Literal["adaptive"] | None = None
    max_level: Level = 40
    min_depth: Count | None = None
    count: Annotated[int, msgspec.Meta(ge=1, le=10**5)] | None = None
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 3
    worlds: Names | Text | None = None
    samples: Text | None = None
    players: Names | None = None
    scoring: Literal["value", "checklist"] = "value"
    judges: Names | None = None
    audit_judges: Count = 0
    classify_events: Count = 150_000

    @property
    def world_names(self) -> list[str]:
        return as_list(self.worlds)

    @property
    def adaptive(self) -> bool:
        return self.level == "adaptive"

    @property
    def highest_level(self) -> int:
        """0 for a run of tiers."""
        return self.max_level if self.level == "adaptive" else self.level or 0

    @property
    def judged(self) -> bool:
        return self.scoring == "checklist"


def migrate(settings: dict[str, Any]) -> dict[str, Any]:
    """A run of 0.1.0 goes on asking questions of any depth."""
    return {"min_depth": 0, **settings}


PUBLISHED = {"tiers": [1, 2, 3, 4, 5], "count": 117, "repeats": 5, "scoring": "checklist"}
