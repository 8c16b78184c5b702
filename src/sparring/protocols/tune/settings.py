"""The [tune] table."""

from typing import Annotated, Literal

import msgspec

from sparring.files import BUNDLED
from sparring.schema import Text
from sparring.steps.judge_settings import JudgeSettings

# The letters say whether the loss, the critique and the rewrite are separate for each criterion, or combined.
Mode = Literal["single", "SSS", "SSC", "SCC", "CCC"]
Weight = Annotated[float, msgspec.Meta(gt=0, le=1e6)]


class TuneSettings(JudgeSettings, frozen=True):
    table = "tune"

    preset: str = "default"
    items: Text = BUNDLED
    judge: Text | None = None
    writer: Text | None = None
    prompt: Text | None = None

    steps: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 6
    mode: Mode = "SSS"
    batch: Annotated[int, msgspec.Meta(ge=1, le=100)] = 6
    examples: Literal["mistakes", "random"] = "mistakes"
    validate: bool = True
    split: tuple[Weight, Weight, Weight] = (1, 1, 2)
    audit_items: Annotated[int, msgspec.Meta(ge=10)] = 24

    def __post_init__(self) -> None:
        self.check_judge(has_prompt=bool(self.prompt))


PUBLISHED = {"steps": 12, "batch": 3, "examples": "random"}
