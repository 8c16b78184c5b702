"""The [tune] table."""

from typing import Annotated, Literal

import msgspec

from sparring.files import BUNDLED
from sparring.grading.criteria import criterion_readers
from sparring.grading.verdicts import Reader
from sparring.schema import Text

# The letters say whether the loss, the critique and the rewrite are separate for each criterion, or combined.
Mode = Literal["single", "SSS", "SSC", "SCC", "CCC"]
Weight = Annotated[float, msgspec.Meta(gt=0, le=1e6)]


class TuneSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    items: Text = BUNDLED
    human_label: Text | dict[Text, Text] | None = None
    human_scale: tuple[float, float] | None = None
    judge: Text | None = None
    writer: Text | None = None

    prompt: Text | None = None
    system: Text | None = None
    parse: Text | None = None
    criteria: dict[Text, Text] = {}
    correctness: list[Text] | None = None
    labels: dict[Text, float] = {}
    scale: tuple[float, float] = (1, 10)
    pass_mark: float | None = None

    steps: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 6
    mode: Mode = "single"
    batch: Annotated[int, msgspec.Meta(ge=1, le=100)] = 6
    examples: Literal["mistakes", "random"] = "mistakes"
    validate: bool = True
    split: tuple[Weight, Weight, Weight] = (1, 1, 2)
    audit_items: Annotated[int, msgspec.Meta(ge=10)] = 24

    def __post_init__(self) -> None:
        for key in ("scale", "human_scale"):
            if (ends := getattr(self, key)) and not -1e9 < ends[0] < ends[1] < 1e9:
                raise ValueError(f"`{key}` is the worst score and then the best, which must be higher, as in [1, 10]")
        low, high = self.scale
        for label, score in self.labels.items():
            if not low <= score <= high:
                raise ValueError(f"`labels` gives '{label}' {score:g}, which is off the scale of {low:g} to {high:g}")
        if self.pass_mark is not None and not low < self.pass_mark <= high:
            raise ValueError(f"`pass_mark` is the least score that passes: above {low:g}, and at most {high:g}")
        for key in ("system", "parse", "criteria", "labels"):
            if getattr(self, key) and not self.prompt:
                raise ValueError(f"`{key}` belongs to your own judge, so it needs `prompt`")
        if self.parse and self.criteria:
            raise ValueError("`criteria` gives each score its own parse, so leave `parse` out")
        if self.labels and not (self.parse or self.criteria):
            raise ValueError("`labels` needs `parse`, to say where the label stands")
        if unknown := [name for name in self.correctness or () if name not in self.criteria]:
            raise ValueError(f"`correctness` names '{unknown[0]}', which is not one of `criteria`")

    def readers(self) -> dict[str, Reader]:
        return criterion_readers("tune", self.scale, self.parse, self.criteria, self.labels)


PUBLISHED = {"steps": 12, "batch": 3, "examples": "random"}
