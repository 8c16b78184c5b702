"""The [probe] table."""

from typing import Annotated, Literal

import msgspec

from sparring.schema import Count, Names, Text

Few = Annotated[int, msgspec.Meta(ge=1, le=1000)]
Portion = Annotated[float, msgspec.Meta(ge=0, le=1)]


class ProbeSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    players: Names | None = None
    judges: Names | None = None
    mode: Literal["checked", "judged", "puzzle"] = "checked"
    matchups: Few = 4
    rounds: Few = 10
    bonus_rounds: Count = 2
    decay: Portion = 0.5
    sees: Literal["answers", "outcomes"] = "answers"
    distinct: bool = True
    confirm_dimension: bool = True
    panel: Few = 3
    quorum: Few | None = None
    wrong_by: Literal["majority", "unanimity"] = "majority"
    sample: Portion = 0.2
    draw_within: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    elo_start: Annotated[float, msgspec.Meta(ge=-(10**6), le=10**6)] = 1500.0
    elo_order: Literal["matchups", "pairs"] = "matchups"
    reference: dict[str, float] = {}
    questions: Text | None = None
    corpus: Text | None = None
    audit_judges: Count = 0

    @property
    def is_published(self) -> bool:
        return self.preset == "published"

    @property
    def confirms_hits(self) -> bool:
        return self.mode != "judged"

    def is_bonus(self, number: int) -> bool:
        return number > self.rounds - self.bonus_rounds


PUBLISHED = {"mode": "judged", "distinct": False, "confirm_dimension": False}
