"""The [practice] table."""

from typing import Annotated

import msgspec

from sparring.models.tuning import Lora
from sparring.play.environment import MaxTurns
from sparring.schema import Positive, Text

# One name may stand alone, as in --set practice.games=trust.
Names = Annotated[list[Text], msgspec.Meta(min_length=1)] | Text
PATHWAYS = ("history", "summary", "none", "oracle")  # the default ones, which any model can take
TRAINING = "training"


class TrainingSettings(msgspec.Struct, frozen=True):
    threshold: float = 0.0
    epochs: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 2
    batch: Positive = 4
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1e-4
    lora_rank: Annotated[int, msgspec.Meta(ge=1, le=1024)] = 16
    lora_alpha: Annotated[float, msgspec.Meta(gt=0, le=10**4)] = 32

    @property
    def lora(self) -> Lora:
        return Lora(self.lora_rank, self.lora_alpha, self.learning_rate)


class PracticeSettings(msgspec.Struct, frozen=True):
    preset: str = "default"
    games: Names | None = None
    pathways: Names = msgspec.field(default_factory=lambda: list(PATHWAYS))
    episodes: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 30
    checkpoint_every: Positive = 3
    seeds: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 12
    start_plays: Annotated[int, msgspec.Meta(ge=1, le=100)] = 2
    max_steps: MaxTurns | None = None
    history_tokens: Positive = 100_000
    summary_afresh: bool = False
    eps: Annotated[float, msgspec.Meta(ge=1e-12)] = 1.0
    training: TrainingSettings = TrainingSettings()

    def __post_init__(self) -> None:
        for key, names in (("games", as_list(self.games)), ("pathways", as_list(self.pathways))):
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"`{key}` names '{twice[0]}' twice")

    @property
    def checkpoints(self) -> list[int]:
        """The exploration episodes behind each checkpoint. The last episode is always followed by one."""
        return [*range(0, self.episodes, self.checkpoint_every), self.episodes]


def as_list(names: list[str] | str | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


PUBLISHED = {"pathways": ["history", "summary"], "seeds": 3, "start_plays": 1}
