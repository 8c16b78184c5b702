"""The [pipeline] table."""

from typing import Annotated, Literal

import msgspec

from sparring.files import BUNDLED
from sparring.schema import Text

Mode = Literal["cascade", "swap"]
TestCount = Annotated[int, msgspec.Meta(ge=1, le=10_000)]
MODE_NAMES: dict[Mode, str] = {"cascade": "cascade", "swap": "swap-in"}


class PipelineSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    folder: Text = BUNDLED
    modes: Annotated[list[Mode], msgspec.Meta(min_length=1)] = msgspec.field(default_factory=lambda: list(MODE_NAMES))
    repeats: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 5  # fewer cannot tell 100 from 0
    attempts: Annotated[int, msgspec.Meta(ge=1, le=100)] = 3
    pass_mark: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.6
    hidden: TestCount | None = None

    def __post_init__(self) -> None:
        if len(set(self.modes)) < len(self.modes):
            raise ValueError("`modes` names one mode twice")
