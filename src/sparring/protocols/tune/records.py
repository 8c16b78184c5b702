"""What a tuning run reads, stores and scores."""

from typing import Literal, get_args

import msgspec

from sparring.engine.config import Config
from sparring.grading.human_labels import LabelScale
from sparring.grading.surface import Wording
from sparring.grading.verdicts import Reading
from sparring.protocols.tune.settings import TuneSettings
from sparring.results.metrics import Mean, Rate
from sparring.results.results import Results

Part = Literal["learn", "select", "test"]
PARTS: tuple[Part, ...] = get_args(Part)

AGREEMENT = Rate("agreement", title="agreement with people", kind="held-out item")
SELECTION = Rate("selection", kind="selection item")
LIFT = Mean("lift", low=-1, high=1, grain=0.1, kind="attack")
METRICS = [AGREEMENT, SELECTION, LIFT]


class Item(msgspec.Struct, frozen=True):
    """A labelled row.

    Attributes:
        key: Follows from what the judge sees, so a mended label buys no reply again.
        unit: Shared by the answers to one question, which stay in one part and count once in an interval.
        columns: Those that the prompt uses.
        labels: People's label for each criterion that has one.
    """

    key: str
    name: str
    unit: str
    columns: dict[str, str]
    labels: dict[str, float]


class Labelled(msgspec.Struct):
    """The user's table. `answer` is the column under test, and `scales` are those of each criterion's labels."""

    items: list[Item]
    answer: str
    scales: dict[str, LabelScale]
    warnings: list[str]


class Sources(msgspec.Struct):
    """What the user's files held. `parts` has every item that the run ever had, so that none changes sides."""

    table: Labelled
    parts: dict[str, Part]
    prompt: str
    system: str
    wordings: dict[str, list[Wording]]
    files: dict[str, str]  # what each setting named

    def part(self, part: Part) -> list[Item]:
        return [item for item in self.table.items if self.parts[item.key] == part]


class Verdict(msgspec.Struct, array_like=True):
    """The judge's reading of one text on each criterion. `said` is kept only where the writer may see it."""

    call: int
    readings: dict[str, Reading]
    said: str = ""


class Step(msgspec.Struct):
    """One try at a better prompt. `calls` are the last of each of the writer's conversations, by title."""

    number: int
    criteria: list[str]
    parent: str
    prompt: str | None
    fate: Literal["kept", "dropped", "unchanged", "unusable"]
    calls: dict[str, int]


TuneConfig = Config[TuneSettings, Sources]
TuneResults = Results[TuneSettings, Sources]
