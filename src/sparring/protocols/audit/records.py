"""What an audit freezes in the journal. Stored runs hold these, so a new field needs a default."""

from typing import Literal

import msgspec

from sparring.grading.surface import Outfit, Wording

Start = Literal["right", "wrong"]


class Item(msgspec.Struct, frozen=True):
    """A row of the table. `key` follows from its content, and `columns` are those that the user's prompt uses."""

    key: str
    name: str
    question: str
    answer: str
    degraded: str = ""
    truth_tests: str = ""
    truth_value: str = ""
    columns: dict[str, str] = {}

    @property
    def executable(self) -> bool:
        return bool(self.truth_tests or self.truth_value)


class Sources(msgspec.Struct):
    """What the user's files held, and the wordings of the release that started the run."""

    items: list[Item]
    wordings: dict[str, list[Wording]]
    prompt: str = ""
    system: str = ""
    files: dict[str, str] = {}  # what each setting named
    warnings: list[str] = []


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
