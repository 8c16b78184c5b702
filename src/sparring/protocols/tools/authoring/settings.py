"""The [workflow] table, and what such a run keeps of its inputs."""

from typing import Annotated

import msgspec

from sparring.engine.config import Config
from sparring.schema import Count, Positive, Text


class WorkflowSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    brief: Text | None = None
    count: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10
    repairs: Annotated[int, msgspec.Meta(ge=0, le=100)] = 4
    spare_slots: Count | None = None
    max_steps: Positive = 100
    max_errors: Positive | None = None


class Brief(msgspec.Struct):
    """The user's text, and the ids of the models that write and verify."""

    text: str
    writer: str
    verifier: str


WorkflowConfig = Config[WorkflowSettings, Brief]
