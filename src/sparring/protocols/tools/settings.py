"""The [tools] table."""

from typing import Annotated

import msgspec

from sparring.schema import Positive, Text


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


PUBLISHED = {"trials": 4, "max_steps": 200, "max_errors": 10}
