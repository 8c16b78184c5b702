"""The [synthesize] table, and what such a run keeps."""

from typing import Annotated

import msgspec

from sparring.play.checks.verdict import Problem
from sparring.schema import Text


class SynthesisSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    spec: Text | None = None
    repairs: Annotated[int, msgspec.Meta(ge=0, le=100)] = 4


class Brief(msgspec.Struct):
    """The user's specification, and the bundled world that is shown as an example."""

    spec: str
    example: str


class Draft(msgspec.Struct):
    """One reply's code and what the checks found. An admitted one has a `sample`, in Markdown."""

    model: str
    number: int
    source: str
    problems: list[Problem]
    sample: str = ""

    @property
    def admitted(self) -> bool:
        return not self.problems
