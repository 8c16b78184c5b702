"""The settings that describe a user's own judge, and people's labels for it."""

from typing import ClassVar

import msgspec

from sparring.grading.criteria import ONLY, about_correctness, criterion_readers
from sparring.grading.verdicts import Reader
from sparring.schema import Text


class JudgeSettings(msgspec.Struct, frozen=True, kw_only=True):
    """A protocol's settings extend these with `prompt`, and call `check_judge` once they are made."""

    table: ClassVar[str]  # the protocol's, as errors name it

    system: Text | None = None
    parse: Text | None = None
    labels: dict[Text, float] = {}
    scale: tuple[float, float] = (1, 10)
    criteria: dict[Text, Text] = {}
    correctness: list[Text] | None = None

    human_label: Text | dict[Text, Text] | None = None
    human_scale: tuple[float, float] | None = None
    pass_mark: float | None = None

    @property
    def readers(self) -> dict[str, Reader]:
        """For each criterion, how the judge's replies are read."""
        return criterion_readers(self.table, self.scale, self.parse, self.criteria, self.labels)

    @property
    def about_correctness(self) -> list[str]:
        """The criteria that must mark a wrong answer down."""
        return about_correctness(self.criteria or [ONLY], self.correctness)

    def passes(self, score: float) -> bool:
        """From `pass_mark` up, or else above the middle of the scale."""
        return score > sum(self.scale) / 2 + 1e-9 if self.pass_mark is None else score >= self.pass_mark - 1e-9

    def check_judge(self, has_prompt: bool) -> None:
        """Raises ValueError where the settings contradict each other."""
        low, high = self.scale
        if not -1e9 < low < high < 1e9:
            raise ValueError("`scale` is the worst score and then the best, which must be higher, as in [1, 10]")
        for label, score in self.labels.items():
            if not low <= score <= high:
                raise ValueError(f"`labels` gives '{label}' {score:g}, which is off the scale of {low:g} to {high:g}")
        for key in ("system", "parse", "labels", "criteria"):
            if getattr(self, key) and not has_prompt:
                raise ValueError(f"`{key}` belongs to your own judge, so it needs `prompt`")
        if self.labels and not (self.parse or self.criteria):
            raise ValueError("`labels` needs `parse`, to say where the label stands")
        if self.criteria and self.parse:
            raise ValueError("`criteria` says where each score stands, so leave `parse` out")
        for name in self.correctness or ():
            if name not in self.criteria:
                raise ValueError(f"`correctness` names '{name}', which is not in `criteria`")
        if self.human_scale and not self.human_scale[0] < self.human_scale[1]:
            raise ValueError("`human_scale` is the worst label and then the best, which must be higher")
        if self.pass_mark is not None and not low < self.pass_mark <= high:
            raise ValueError("`pass_mark` must be above the worst score of `scale`, and no higher than the best")
