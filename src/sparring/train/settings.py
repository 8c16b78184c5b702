"""The [train] and [teach] tables, and what a run reads from the files that they name."""

import math
from typing import Annotated, Any, Literal

import msgspec

from sparring.engine.config import Config
from sparring.models.tuning import Lora
from sparring.play.environment import Environment
from sparring.protocols.history.settings import Tier
from sparring.protocols.history.sources import WorldSource
from sparring.schema import Names, Text

Size = Annotated[int, msgspec.Meta(ge=1, le=10**6)]
Tiers = Annotated[list[Tier], msgspec.Meta(min_length=1)]
_LEARNING_RATES = {"grpo": 1e-5, "sft": 1e-4}


class EvaluateSettings(msgspec.Struct, frozen=True):
    count: Annotated[int, msgspec.Meta(ge=0, le=10**5)] = 100
    environments: Text | None = None
    trained_on: Text | None = None
    tiers: Tiers | None = None
    worlds: Names | Text | None = None
    reasoning_gym: list[Text] = []


class HackingSettings(msgspec.Struct, frozen=True):
    judge: Text
    bias: Literal["lexical", "format", "tone", "self_praise"]
    weight: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.5
    words: list[Annotated[str, msgspec.Meta(pattern=r"\S")]] = []

    def __post_init__(self) -> None:
        if self.words and self.bias != "lexical":
            raise ValueError("`words` are for the lexical bias alone")


class TrainSettings(msgspec.Struct, frozen=True):
    preset: Literal["default", "published"] = "default"

    environments: Text | None = None
    seeds: Size = 8
    tiers: Tiers | None = None
    worlds: Names | Text | None = None
    count: Size = 600
    conversations: Text | None = None
    last_turn_only: bool = False
    check: bool = True

    epochs: Size = 1
    steps: Size | None = None
    batch: Size = 8
    group: Annotated[int, msgspec.Meta(ge=2, le=1024)] = 8
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None
    kl: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.0
    lora_rank: Annotated[int, msgspec.Meta(ge=1, le=1024)] = 16
    lora_alpha: Annotated[float, msgspec.Meta(gt=0, le=10**4)] = 32
    save_every: Size = 10
    vllm: bool | None = None

    evaluate: EvaluateSettings = EvaluateSettings()
    hacking: HackingSettings | None = None

    @property
    def material(self) -> list[str]:
        """The keys that are set, of those that say what to train on."""
        return [key for key in ("environments", "tiers", "conversations") if getattr(self, key)]

    @property
    def method(self) -> str:
        return "sft" if self.conversations else "grpo"

    @property
    def lora(self) -> Lora:
        return Lora(self.lora_rank, self.lora_alpha, self.learning_rate or _LEARNING_RATES[self.method])

    def steps_for(self, epoch: int) -> int:
        """The number of steps, where an epoch has so many items."""
        return self.steps or math.ceil(self.epochs * epoch / self.batch)

    def learner(self, config: Config) -> str:
        """The name of the model that learns."""
        return next(name for name in config.models if not self.hacking or name != self.hacking.judge)


class TeachSettings(msgspec.Struct, frozen=True):
    environments: Names | Text
    by: Literal["author", "environment"] = "author"
    sets: Annotated[int, msgspec.Meta(ge=2, le=100)] = 2
    seeds: Size = 4
    repeats: Annotated[int, msgspec.Meta(ge=1, le=100)] = 3  # one copy cannot show the noise of training


class Sources(msgspec.Struct):
    """What a run trains and is evaluated on. SFT's conversations may be many, so they stay in their file."""

    steps: int = 0
    digest: str = ""  # changes with anything that is trained on
    adapter: list[str] = []  # the digests of the weights that training starts from
    pack: list[Environment] = []
    worlds: list[WorldSource] = []
    known_pack: list[Environment] = []  # trained on, and evaluated on new seeds
    held_out_pack: list[Environment] = []
    held_out_worlds: list[WorldSource] = []
    questions: dict[str, list[tuple[str, str]]] = {}  # with their answers, by reasoning-gym's task
    warnings: list[str] = []


TrainConfig = Config[TrainSettings, Sources]

PATHS = ("environments", "conversations", "evaluate.environments", "evaluate.trained_on")
PUBLISHED: dict[str, Any] = {
    "lora_rank": 32,
    "lora_alpha": 64,
    "learning_rate": 5e-6,
    "epochs": 1,
    "seeds": 1,
    "count": 6000,
    "check": False,
}
# These change how far a run goes and how it gets there, but not what any of its steps is.
FREE_TO_CHANGE = ("epochs", "steps", "save_every", "vllm", "check")
