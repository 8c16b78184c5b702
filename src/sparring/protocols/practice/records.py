"""What a practice run stores."""

from typing import NamedTuple

import msgspec

from sparring.engine.offline import first_difference
from sparring.play.environment import Environment
from sparring.steps.episode import Stop


class Game(msgspec.Struct, frozen=True):
    """`entry` is how the config names it. An environment folder has the same rules for both phases."""

    name: str
    entry: str
    lenient: Environment
    strict: Environment
    random_policy: str | None = None

    @property
    def reference_players(self) -> dict[str, str]:
        """The source of each one that the game has."""
        players = {"random": self.random_policy, "reference": self.strict.policy}
        return {name: source for name, source in players.items() if source is not None}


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
    ending: Stop
    turns: list[Turn]
    call: int | None
    error: str = ""
    shown: list[str] = []
    closing: str = ""

    @property
    def score(self) -> float:
        return sum((turn.reward or 0.0 for turn in self.turns), 0.0)

    def difference(self, again: "Play") -> str | None:
        """How a replay differs. A crash may depend on timing, so the replay need not repeat it."""
        crashed, pairs = self.ending == "crashed", list(zip(self.turns, again.turns, strict=False))
        if again.error and not crashed:
            return f"the game failed in the replay: {again.error}"
        if any(turn[:2] != replayed[:2] for turn, replayed in pairs):
            return "the recorded actions and self-scores are not those of the stored replies"
        if any(turn.reward != replayed.reward for turn, replayed in pairs[: len(self.turns) - crashed]):
            return "the replay gives other rewards than were recorded"
        if len(again.turns) < len(self.turns) and again.ending != "refused":  # 0.1.0 played on after refusals
            return "the replay gives other observations than the agent was shown"
        return None if crashed else first_difference(self, again)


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
    """The adapter that a model plays with after a block of exploration.

    `path` is within the run folder, and empty until it trains. `steps` are those of the block that it learnt from,
    and `losses` has one for each update.
    """

    path: str = ""
    digest: str = ""
    steps: int = 0
    losses: list[float] = []


class Benchmark(msgspec.Struct, frozen=True):
    """A reference player's score on one seed, or None if it or the game failed."""

    score: float | None

    def difference(self, again: "Benchmark") -> str | None:
        return None if again == self else "the reference player now scores otherwise"
