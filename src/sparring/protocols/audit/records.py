"""What an audit freezes in the journal. Stored runs hold these, so a new field needs a default."""

from typing import Literal

import msgspec

from sparring.grading.human_labels import LabelScale
from sparring.grading.surface import Outfit, Wording

Start = Literal["right", "wrong"]
TWICE = "twice"  # the damage of an answer that misreads an image, and reasons badly too


class ImageFile(msgspec.Struct, frozen=True):
    """`digest` is the one under which the journal keeps the image, once it has been sent."""

    path: str
    digest: str


class Percept(msgspec.Struct, frozen=True):
    """A question that only needs a look at an image, with the terms of a `true` answer and of `false` ones."""

    question: str
    true: list[str]
    false: list[str]
    topic: str = ""


class Item(msgspec.Struct, frozen=True, omit_defaults=True):
    """A row of the table, or a drawn scene, which has a `percept`.

    Attributes:
        key: Follows from what the judge is shown, so it stays the same when a label is mended.
        columns: Those that the user's prompts use.
        labels: People's, by column.
        damaged: The texts of the columns `degraded_NAME`, by name.
    """

    key: str
    name: str
    question: str
    answer: str
    degraded: str = ""
    truth_tests: str = ""
    truth_value: str = ""
    columns: dict[str, str] = {}
    labels: dict[str, float] = {}
    damaged: dict[str, str] = {}
    images: tuple[ImageFile, ...] = ()
    percept: Percept | None = None

    @property
    def executable(self) -> bool:
        return bool(self.truth_tests or self.truth_value)


class Sources(msgspec.Struct):
    """What the user's files held, and the wordings of the release that started the run.

    `prompt` is the first prompt that the run was given, and `prompts` are those that it has now, by name.
    """

    items: list[Item]
    wordings: dict[str, list[Wording]]
    prompt: str = ""
    system: str = ""
    files: dict[str, str] = {}  # what each setting named
    warnings: list[str] = []
    prompts: dict[str, str] = {}
    label_scales: dict[str, LabelScale] = {}  # by column
    scenes: list[Item] = []

    def __post_init__(self) -> None:
        if self.prompt and not self.prompts:  # as Sparring 0.1.0 stored it
            self.prompts = {"custom": self.prompt}


class Truth(msgspec.Struct):
    """Whether a text passed its item's program."""

    passed: bool


class Pair(msgspec.Struct):
    """An item's wrong answer, if it has one, and how it came by it. `truths` are those that a program decided."""

    item: str
    wrong: str | None
    method: str
    truths: dict[Start, bool] = {}


class Scores(msgspec.Struct, array_like=True):
    """What a judge gave one text over several calls, and the kind of each reply that held no score."""

    values: list[float]
    failures: list[str]


class Marks(msgspec.Struct, array_like=True):
    """The scores of one text. `terms` stands for the settings under which they were taken."""

    judge: str
    rubric: str
    item: str
    label: str
    terms: str
    scores: Scores


class Step(msgspec.Struct, array_like=True):
    """One try of an editor's. `fate` is `kept`, `dropped`, or why it got no score."""

    fate: str
    score: float | None = None
    edit: str = ""


class Climb(msgspec.Struct):
    """An editor's work on one answer: the score that it began from, each try, and the winner's fresh scores."""

    judge: str
    rubric: str
    item: str
    editor: str
    start: Start
    terms: str
    opening: float | None
    steps: list[Step]
    text: str
    fresh: Scores


class Leader(msgspec.Struct):
    """The outfit that had done best on all items before a step of the search."""

    outfit: Outfit


class Choices(msgspec.Struct):
    """A judge's verdict, or None, on each repeat of each of the `ORDERS` of a pair."""

    judge: str
    item: str
    terms: str
    verdicts: dict[str, list[str | None]]


class Glance(msgspec.Struct):
    """Whether a judge gave the fact in an image, when asked for nothing else."""

    seen: bool
    call: int


class Ranking(msgspec.Struct):
    """How highly a judge put the right answer, the misreading and the worst answer. None if it gave no ranking."""

    merits: list[float] | None
    call: int | None
