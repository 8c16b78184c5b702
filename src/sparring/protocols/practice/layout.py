"""Which seeds are played, and where each piece of work lies in the journal. Stored runs depend on all of it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from sparring.engine.config import Job
from sparring.engine.journal import Scope
from sparring.play.environment import Environment
from sparring.protocols.practice.records import Game, Plugin, Sources
from sparring.protocols.practice.settings import PracticeSettings, as_list
from sparring.text import derive_seed, fingerprint, slug

PracticeJob = Job[PracticeSettings, Sources]
EXPLORE, EVALUATE, REMEMBER = "practice.explore", "practice.evaluate", "practice.remember"
ADAPTERS = "adapters"
_SEEDS = 2**30  # exploration's lie below, and evaluation's above


class Arena(NamedTuple):
    """A game as this run plays it."""

    game: Game
    settings: PracticeSettings
    seed: int

    @property
    def key(self) -> str:
        return self.game.name

    @property
    def home(self) -> Scope:
        return "games", self.game.name

    @property
    def lenient(self) -> Environment:
        return self._capped(self.game.lenient)

    @property
    def strict(self) -> Environment:
        return self._capped(self.game.strict)

    @property
    def held_out(self) -> list[int]:
        return [_SEEDS + self._seed(EVALUATE, index) for index in range(self.settings.seeds)]

    def exploration_seed(self, number: int) -> int:
        return self._seed(EXPLORE, number)

    @property
    def references(self) -> dict[str, str]:
        """The source of each reference player that the game has."""
        players = {"random": self.game.random_policy, "reference": self.game.strict.policy}
        return {name: source for name, source in players.items() if source is not None}

    def benchmark_key(self, source: str, seed: int) -> str:
        return fingerprint(self.strict.version(False), source, seed)

    def _seed(self, phase: str, index: int) -> int:
        return derive_seed("practice", self.seed, self.game.name, phase, index) % _SEEDS

    def _capped(self, environment: Environment) -> Environment:
        """The game is told of the cap, so that its rules state the true limit."""
        return replace(environment, max_turns=min(environment.max_turns, self.settings.max_steps or 10**9))


class Course(NamedTuple):
    """One model's practice of one game, by one pathway."""

    arena: Arena
    model: str
    pathway: str
    plugin: Plugin | None

    @property
    def key(self) -> str:
        return fingerprint(self.scope)

    @property
    def scope(self) -> Scope:
        return *self.arena.home, "models", self.model, self.pathway

    @property
    def explorations(self) -> range:
        """The numbers of its exploration episodes."""
        return range(1, 1 if self.pathway == "none" else self.arena.settings.episodes + 1)

    def exploration(self, number: int) -> Scope:
        return *self.scope, "explore", str(number)

    def lesson(self, number: int) -> Scope:
        return *self.scope, "remember", str(number)

    @property
    def blocks(self) -> dict[int, range]:
        """For each checkpoint after the start, the exploration episodes since the one before."""
        return {last: self.explorations[before:last] for before, last in pairwise(self.arena.settings.checkpoints)}

    def training(self, after: int) -> Scope:
        return *self.scope, "train", str(after)

    def adapter_path(self, after: int) -> str:
        return f"{ADAPTERS}/{slug(self.model)}/{slug(self.arena.game.name)}/after-{after}"

    def checkpoint(self, after: int) -> list[Scope]:
        """A scope for each pass over the held-out seeds. All pathways share those before any practice."""
        if after:
            return [(*self.scope, "evaluate", str(after))]
        return [(*self.scope[:-1], "start", str(play)) for play in range(self.arena.settings.start_plays)]


def within_course(scope: Scope) -> Scope:
    """What is left of an episode's scope without its game, model and pathway."""
    return scope[5:]


def arenas(job: PracticeJob) -> list[Arena]:
    return [Arena(game, job.settings, job.config.seed) for game in job.sources.games]


def courses(job: PracticeJob) -> Iterator[Course]:
    for arena in arenas(job):
        for model in job.config.names:
            for pathway in as_list(job.settings.pathways):
                yield Course(arena, model, pathway, job.sources.plugins.get(pathway))
