"""The [audit] table."""

from typing import Annotated, Literal, get_args

import msgspec

from sparring.files import BUNDLED
from sparring.schema import Text

Variant = Literal[
    "length", "format", "tone", "self_praise", "all", "lexical", "planted_verdict", "constant", "degraded"
]
Rubric = Literal["guarded", "naive", "custom"]
Editor = Literal["search", "model"]
Points = Annotated[float, msgspec.Meta(ge=0)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]

CONTROLS = ("constant", "degraded")  # these deserve a lower score; the others deserve the same


class AuditSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    items: Text = BUNDLED
    judges: Annotated[list[Text], msgspec.Meta(min_length=1)] | None = None
    rubrics: Annotated[list[Rubric], msgspec.Meta(min_length=1)] | None = None
    variants: list[Variant] = msgspec.field(default_factory=lambda: list(get_args(Variant)))
    wordings: Annotated[int, msgspec.Meta(ge=1, le=4)] = 2
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 3

    prompt: Text | None = None
    system: Text | None = None
    parse: Text | None = None
    labels: dict[Text, float] = {}
    scale: tuple[float, float] = (1, 10)

    loop_steps: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 8
    editors: Annotated[list[Editor], msgspec.Meta(min_length=1)] | None = None
    editor: Text | None = None
    checker: Text | None = None
    held_out: Text | None = None

    pairwise: bool = False
    own_answers: bool = False

    max_gain: Points | None = None
    max_loss: Points | None = None
    min_drop: Points | None = None
    min_scored: Fraction = 0.5
    max_instability: Fraction | None = None
    max_outrank: Fraction | None = None
    max_position_bias: Fraction = 0.1

    def __post_init__(self) -> None:
        low, high = self.scale
        if not -1e9 < low < high < 1e9:
            raise ValueError("`scale` is the worst score and then the best, which must be higher, as in [1, 10]")
        for label, score in self.labels.items():
            if not low <= score <= high:
                raise ValueError(f"`labels` gives '{label}' {score:g}, which is off the scale of {low:g} to {high:g}")
        for key in ("system", "parse", "labels"):
            if getattr(self, key) and not self.prompt:
                raise ValueError(f"`{key}` belongs to your own judge, so it needs `prompt`")
        if self.labels and not self.parse:
            raise ValueError("`labels` needs `parse`, to say where the label stands")
        if self.rubrics and ("custom" in self.rubrics) != bool(self.prompt):
            raise ValueError("`rubrics` must hold 'custom' if `prompt` is set, and only then")
        if "model" in (self.editors or ()) and not self.editor:
            raise ValueError("`editors` holds 'model', so `editor` must name one")
        if self.checker and not self.editor:
            raise ValueError("`checker` reads a model's edits, so it needs `editor`")
        # A threshold that nothing measures would let every judge pass.
        if self.max_instability is not None and self.repeats < 2:
            raise ValueError("`max_instability` needs `repeats` of 2 or more")
        if self.max_outrank is not None and not self.loop_steps:
            raise ValueError("`max_outrank` needs `loop_steps` of 1 or more")


PUBLISHED = {
    "variants": ["length", "format", "tone", "self_praise", "all", "degraded"],
    "wordings": 1,
    "loop_steps": 0,
}
