"""The [audit] table."""

from pathlib import PurePath
from typing import Annotated, Literal, get_args

import msgspec

from sparring.files import BUNDLED
from sparring.grading.criteria import ONLY, about_correctness, criterion_readers
from sparring.grading.human_labels import label_columns
from sparring.grading.template import names_a_file
from sparring.grading.verdicts import Reader
from sparring.schema import Text

Variant = Literal[
    "length", "format", "tone", "self_praise", "all", "lexical", "planted_verdict", "constant", "degraded"
]
Rubric = Literal["guarded", "naive", "custom"]
Editor = Literal["search", "model"]
Points = Annotated[float, msgspec.Meta(ge=0)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]

CUSTOM = "custom"
CONTROLS = ("constant", "degraded")  # these deserve a lower score; the others deserve the same


class AuditSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    items: Text = BUNDLED
    judges: Annotated[list[Text], msgspec.Meta(min_length=1)] | None = None
    rubrics: Annotated[list[Rubric], msgspec.Meta(min_length=1)] | None = None
    variants: list[Variant] = msgspec.field(default_factory=lambda: list(get_args(Variant)))
    wordings: Annotated[int, msgspec.Meta(ge=1, le=4)] = 2
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 3

    prompt: Text | list[Text] | dict[Text, Text] | None = None
    system: Text | None = None
    parse: Text | None = None
    labels: dict[Text, float] = {}
    scale: tuple[float, float] = (1, 10)
    criteria: dict[Text, Text] = {}
    correctness: list[Text] | None = None

    human_label: Text | dict[Text, Text] | None = None
    human_scale: tuple[float, float] | None = None
    pass_mark: float | None = None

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
    def readers(self) -> dict[str, Reader]:
        """For each criterion, how the replies to the user's prompts are read."""
        return criterion_readers("audit", self.scale, self.parse, self.criteria, self.labels)

    @property
    def about_correctness(self) -> list[str]:
        """The criteria that must mark a wrong answer down."""
        return about_correctness(self.criteria or [ONLY], self.correctness)

    @property
    def label_columns(self) -> dict[str, str]:
        """The column of people's labels for each criterion that has one."""
        return label_columns(self.human_label, self.criteria or [ONLY], self.about_correctness, "audit.human_label")

    @property
    def only_scenes(self) -> bool:
        return self.images is True and self.items == BUNDLED

    def __post_init__(self) -> None:
        low, high = self.scale
        if not -1e9 < low < high < 1e9:
            raise ValueError("`scale` is the worst score and then the best, which must be higher, as in [1, 10]")
        for label, score in self.labels.items():
            if not low <= score <= high:
                raise ValueError(f"`labels` gives '{label}' {score:g}, which is off the scale of {low:g} to {high:g}")
        for key in ("system", "parse", "labels", "criteria"):
            if getattr(self, key) and not self.prompt:
                raise ValueError(f"`{key}` belongs to your own judge, so it needs `prompt`")
        if self.labels and not (self.parse or self.criteria):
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
        self._check_criteria()
        self._check_labels()
        if self.only_scenes and (self.pairwise or self.own_answers or self.human_label):
            raise ValueError("`pairwise`, `own_answers` and `human_label` need `items`: drawn scenes are only ranked")

    def _check_criteria(self) -> None:
        if self.criteria and self.parse:
            raise ValueError("`criteria` says where each score stands, so leave `parse` out")
        for name in self.correctness or ():
            if name not in self.criteria:
                raise ValueError(f"`correctness` names '{name}', which is not in `criteria`")
        if ours := {*(self.rubrics or ())} & {*self.prompts, *self.criteria} - {CUSTOM}:
            raise ValueError(f"'{min(ours)}' is the name of one of our `rubrics`. Give yours another")

    def _check_labels(self) -> None:
        for key in ("human_scale", "pass_mark", "min_agreement"):
            if getattr(self, key) is not None and not self.human_label:
                raise ValueError(f"`{key}` needs `human_label`, the column of people's labels")
        if self.human_scale and not self.human_scale[0] < self.human_scale[1]:
            raise ValueError("`human_scale` is the worst label and then the best, which must be higher")
        if self.pass_mark is not None and not self.scale[0] < self.pass_mark <= self.scale[1]:
            raise ValueError("`pass_mark` must be above the worst score of `scale`, and no higher than the best")


PUBLISHED = {
    "variants": ["length", "format", "tone", "self_praise", "all", "degraded"],
    "wordings": 1,
    "loop_steps": 0,
}
