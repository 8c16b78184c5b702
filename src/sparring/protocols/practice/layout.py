"""Which games and seeds are played, by whom, and under which names. Stored runs depend on all of it."""

from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from sparring.engine.config import Config
from sparring.engine.journal import Scope
from sparring.play.environment import Environment
from sparring.protocols.practice.records import Game, Plugin, Sources
from sparring.protocols.practice.settings import PracticeSettings, as_list
from sparring.results.results import Results
from sparring.text import derive_seed, fingerprint

PracticeConfig = Config[PracticeSettings, Sources]
PracticeResults = Results[PracticeSettings, Sources]
EXPLORE, EVALUATE, REMEMBER = "practice.explore", "practice.evaluate", "practice.remember"  # stages
SCORE, FINAL, AFTER_PRACTICE = "score", "final score", "score after practice"  # metrics
EXPLORATION, EVALUATION = "exploration", "evaluation"  # values of the tag `phase`
UNPRACTISED = "before practice"  # the tag `pathway` of the episodes that all pathways share
ADAPTERS = "adapters"
_SEEDS = 2**30  # exploration's lie below, and evaluation's above


class GameSetup(NamedTuple):
    """A game as this run plays it. `key` is the game's name."""

    key: str
    game: Game
    settings: PracticeSettings
    run_seed: int

    @property
    def scope(self) -> Scope:
        return "games", self.key

    def environment(self, stage: str) -> Environment:
        """Exploration has lenient rules, and evaluation strict ones. The game is told of the cap on its steps."""
        rules = self.game.lenient if stage == EXPLORE else self.game.strict
        return replace(rules, max_turns=min(rules.max_turns, self.settings.max_steps or rules.max_turns))

    def exploration_seed(self, number: int) -> int:
        return derive_seed("practice", self.run_seed, self.key, EXPLORE, number) % _SEEDS

    @property
    def held_out_seeds(self) -> list[int]:
        drawn = (derive_seed("practice", self.run_seed, self.key, EVALUATE, n) for n in range(self.settings.seeds))
        return [_SEEDS + seed % _SEEDS for seed in drawn]


class Course(NamedTuple):
    """One model's practice of one game, by one pathway."""

    setup: GameSetup
    model: str
    pathway: str
    plugin: Plugin | None = None

    @property
    def key(self) -> str:
        return fingerprint(self.scope)

    @property
    def scope(self) -> Scope:
        return *self.setup.scope, "models", self.model, self.pathway

    @property
    def explorations(self) -> range:
        """The numbers of its exploration episodes."""
        return range(1, 1 if self.pathway == "none" else self.setup.settings.episodes + 1)

    @property
    def blocks(self) -> dict[int, range]:
        """For each checkpoint after the start, the exploration episodes since the one before."""
        return {last: self.explorations[before:last] for before, last in pairwise(self.setup.settings.checkpoints)}

    def exploration(self, number: int) -> Scope:
        return *self.scope, "explore", str(number)

    def lesson(self, number: int) -> Scope:
        return *self.scope, "remember", str(number)


def setups(config: PracticeConfig) -> list[GameSetup]:
    return [GameSetup(game.name, game, config.settings, config.seed) for game in config.sources.games]


def courses(config: PracticeConfig) -> list[Course]:
    return [
        Course(setup, model, pathway, config.sources.plugins.get(pathway))
        for setup in setups(config)
        for model in config.names
        for pathway in as_list(config.settings.pathways)
    ]
