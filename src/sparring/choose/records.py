"""The [choose] table, and what a choice keeps in its own journal. The replies and scores are in its parts' runs."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from sparring.schema import Text

PARTS = "parts"  # the folder that holds a run folder for each


class ChooseSettings(msgspec.Struct, frozen=True):
    on: Annotated[list[Text], msgspec.Meta(min_length=1)] | Text = msgspec.field(default_factory=lambda: ["history"])
    weights: dict[str, Annotated[float, msgspec.Meta(gt=0, le=10**6)]] = {}
    margin: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.05


class Part(msgspec.Struct, frozen=True):
    """One protocol on one set of tasks. A part that cannot grow has no `key`, and its one size is 1.

    Attributes:
        weight: Its share of the score, which its levels divide equally.
        key: The setting that grows, from `first` to `most`.
        by_item: Whether growing adds items to the same few units, so that the items are what is sampled.
        levels: Its levels of difficulty, each of which grows on its own. `tag` names them in its scores.
    """

    name: str
    protocol: str
    weight: float
    key: str | None = None
    first: int = 1
    most: int = 1
    by_item: bool = False
    levels: list[int | str] = []
    tag: str = ""

    def folder(self, home: Path) -> Path:
        return home / PARTS / self.name

    @property
    def skills(self) -> list["Skill"]:
        return [Skill(self, level) for level in self.levels] or [Skill(self)]


class Skill(msgspec.Struct, frozen=True):
    """A part, or one level of it."""

    part: Part
    level: int | str | None = None

    @property
    def name(self) -> str:
        return self.part.name if self.level is None else f"{self.part.name}, {self.part.tag} {self.level}"

    @property
    def weight(self) -> float:
        return self.part.weight / (len(self.part.levels) or 1)

    @property
    def tags(self) -> dict[str, str]:
        return {} if self.level is None else {self.part.tag: str(self.level)}


class Tally(msgspec.Struct):
    """How far one skill has come. Models go by their ids.

    Attributes:
        sizes: The size that each model has played.
        spent: The dollars, tokens and calls that each took for it.
        scored: The units on which each has ever had a score, also those that have since left the user's file.
        size: That of the last round, which `models` were to play.
    """

    part: str
    sizes: dict[str, int] = {}
    spent: dict[str, tuple[float, float, float]] = {}
    scored: dict[str, set[str]] = {}
    size: int = 0
    models: list[str] = []
    complete: bool = True


class Logged(msgspec.Struct):
    """A round: who played, by name, and the calls and dollars of the whole choice once it was over."""

    models: list[str]
    calls: int
    dollars: float


class Choice(msgspec.Struct):
    """`table` is the config without its secrets, and `contenders` has each one's name by its id."""

    table: dict[str, Any]
    margin: float
    budget: float | None
    contenders: dict[str, str]
    parts: list[Part]
    tallies: dict[str, Tally] = {}  # by the skill's name, also for skills that have left
    rounds: list[Logged] = []
    ended: bool = False
    over_budget: bool = False
    stopped: str | None = None
    made: int = 0

    @property
    def skills(self) -> list[Skill]:
        return [skill for part in self.parts for skill in part.skills]

    def tally(self, skill: Skill) -> Tally:
        return self.tallies.setdefault(skill.name, Tally(skill.part.name))
