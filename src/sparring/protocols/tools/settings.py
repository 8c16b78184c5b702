"""The [tools] table."""

from typing import Annotated, Literal

import msgspec

from sparring.schema import Positive, Text

_Length = Annotated[int, msgspec.Meta(ge=1, le=50)]


class ToolsSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    domain: Text = "shop"
    user: Text | None = None
    agents: Annotated[list[Text], msgspec.Meta(min_length=1)] | None = None
    reviewer: Text | None = None
    count: Positive | None = None
    trials: Annotated[int, msgspec.Meta(ge=1, le=100)] = 4
    max_steps: Positive = 100
    max_errors: Positive | None = None
    tool_timeout: Annotated[float, msgspec.Meta(gt=0, le=10**5)] = 30
    sandboxed: bool = False
    count_flawed: bool = False
    write: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 0
    writer: Text | None = None
    verifier: Text | None = None
    harden: bool | Literal["all"] = True
    samples: Annotated[int, msgspec.Meta(ge=0)] = 200
    pool: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 2000
    length: tuple[_Length, _Length] | None = None

    @property
    def renews(self) -> bool:
        return self.write > 0 or self.harden == "all"


PUBLISHED = {"trials": 4, "max_steps": 200, "max_errors": 10, "samples": 3000}
