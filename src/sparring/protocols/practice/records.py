"""What a practice run stores."""

from typing import Literal, NamedTuple

import msgspec

from sparring.play.environment import Environment

# `over`: the game ended it. `ended`: the agent said END. `limit`: it ran out of steps.
Ending = Literal["over", "ended", "limit", "too_long", "refused", "crashed"]


class Game(msgspec.Struct, frozen=True):
    """`entry` is how the config names it. An environment folder has the same rules for both phases."""

    name: str
    entry: str
    lenient: Environment
    strict: Environment
    random_policy: str | None = None


class Plugin(msgspec.Struct, frozen=True):
    """Where a user's memory class is looked for, and the fingerprint of the file that defines it."""

    folder: str
    version: str


class Sources(msgspec.Struct):
    games: list[Game] = []
    plugins: dict[str, Plugin] = {}


class Turn(NamedTuple):
    """One reply. `reward` is None where the game saw nothing: no action, or END."""

    action: str | None
    self_score: float | None
    reward: float | None


class Play(msgspec.Struct, frozen=True):
    """An episode. `call` is its last, and leads to the transcript.

    Only exploration keeps `shown`, which is what each turn was shown, and `closing`, which no turn was.
    """

    seed: int
    ending: Ending
    turns: list[Turn]
    call: int | None
    error: str = ""
    shown: list[str] = []
    closing: str = ""

    @property
    def score(self) -> float:
        return sum((turn.reward or 0.0 for turn in self.turns), 0.0)


class Exchange(NamedTuple):
    """The fingerprint of a prompt that a memory put to the model, and the reply."""

    prompt: str
    reply: str


class Lesson(msgspec.Struct, frozen=True):
    """What a memory recalled after an episode, and what it asked on the way. `version` is a plug-in's."""

    memory: str
    exchanges: list[Exchange] = []
    version: str = ""


class Adapter(msgspec.Struct, frozen=True):
    """What a model wears after a block of exploration. `path` is within the run folder, and empty until it trains.

    `steps` are those of the block that it learnt from, and `losses` has one for each update.
    """

    path: str = ""
    digest: str = ""
    steps: int = 0
    losses: list[float] = []


class Benchmark(msgspec.Struct, frozen=True):
    """A reference player's score on one seed, or None if it or the game failed."""

    score: float | None
