"""The [audit] table."""

from pathlib import PurePath
from typing import Annotated, Literal, get_args

import msgspec

from sparring.files import BUNDLED
from sparring.grading.criteria import ONLY
from sparring.grading.human_labels import label_columns
from sparring.grading.template import names_a_file
from sparring.schema import Text
from sparring.steps.judge_settings import JudgeSettings

Variant = Literal[
    "length", "format", "tone", "self_praise", "all", "lexical", "planted_verdict", "constant", "degraded"
]
Rubric = Literal["guarded", "naive", "custom"]
Editor = Literal["search", "model"]
Points = Annotated[float, msgspec.Meta(ge=0)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]

CUSTOM = "custom"
CONTROLS = ("constant", "degraded")  # these deserve a lower score; the others deserve the same


class AuditSettings(JudgeSettings, frozen=True):
    table = "audit"

    preset: str = "default"
    items: Text = BUNDLED
    judges: Annotated[list[Text], msgspec.Meta(min_length=1)] | None = None
    rubrics: Annotated[list[Rubric], msgspec.Meta(min_length=1)] | None = None
    variants: list[Variant] = msgspec.field(default_factory=lambda: list(get_args(Variant)))
    wordings: Annotated[int, msgspec.Meta(ge=1, le=4)] = 2
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 3

    prompt: Text | list[Text] | dict[Text, Text] | None = None

    images: bool | Text = False
    scenes: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 48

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
    min_agreement: Fraction | None = None
    max_misled: Fraction = 0.2

    @property
    def prompts(self) -> dict[str, str]:
        """The user's own, by their names in results. In a list, a file goes by its name and a text by its place."""
        if not isinstance(self.prompt, list):
            return {CUSTOM: self.prompt} if isinstance(self.prompt, str) else self.prompt or {}
        names = [PurePath(each).stem if names_a_file(each) else "" for each in self.prompt]
        unique = (name if name and names.count(name) == 1 else f"prompt{n}" for n, name in enumerate(names, 1))
        return dict(zip(unique, self.prompt, strict=True))

    @property
    def label_columns(self) -> dict[str, str]:
        """The column of people's labels for each criterion that has one."""
        return label_columns(self.human_label, self.criteria or [ONLY], self.about_correctness, "audit.human_label")

    @property
    def only_scenes(self) -> bool:
        return self.images is True and self.items == BUNDLED

    def __post_init__(self) -> None:
        self.check_judge(has_prompt=bool(self.prompt))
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
        if self.only_scenes and (self.pairwise or self.own_answers or self.human_label):
            raise ValueError("`pairwise`, `own_answers` and `human_label` need `items`: drawn scenes are only ranked")
        if ours := {*(self.rubrics or ())} & {*self.prompts, *self.criteria} - {CUSTOM}:
            raise ValueError(f"'{min(ours)}' is the name of one of our `rubrics`. Give yours another")
        for key in ("human_scale", "pass_mark", "min_agreement"):
            if getattr(self, key) is not None and not self.human_label:
                raise ValueError(f"`{key}` needs `human_label`, the column of people's labels")


PUBLISHED = {
    "variants": ["length", "format", "tone", "self_praise", "all", "degraded"],
    "wordings": 1,
    "loop_steps": 0,
}
