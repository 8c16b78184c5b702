"""Who writes and plays what, on which seeds, and under which scopes the journal keeps it."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sparring.engine.config import Config
from sparring.engine.journal import Scope
from sparring.play.environment import Environment
from sparring.protocols.duel.records import Condition, Slot, Sources
from sparring.protocols.duel.settings import (
    AUTHORED_LEVELS,
    PUBLISHED_PER_DOMAIN,
    STOCK_DOMAINS,
    Authoring,
    DuelSettings,
    defaults_for,
)
from sparring.results.results import Results
from sparring.text import derive_seed, slug

DuelConfig = Config[DuelSettings, Sources]
DuelResults = Results[DuelSettings, Sources]
ENVIRONMENTS, AUTHORING, PLAYS = "environments", "authoring", "plays"  # names of scopes
TOLD_OF = 40  # the most earlier designs that a planner is shown
_LEAD = 256  # how many environments a fast solver may be ahead of a slow one


def home(name: str) -> Scope:
    """The scope of all the work on one environment."""
    return ENVIRONMENTS, name


def played_seeds(run_seed: int, count: int) -> list[int]:
    """Consecutive, so that more seeds extend fewer, from a start that no author can guess."""
    first = derive_seed("play", run_seed) % 10**9
    return list(range(first, first + count))


@dataclass(frozen=True)
class Terms:
    """The terms on which environments are admitted.

    Attributes:
        models: The ids of those who write, review and audit them.
        players: The ids of the language models that solve them.
    """

    settings: Authoring
    brief: str
    seeds: list[int]
    models: list[str]
    players: list[str]

    @property
    def wants_policy(self) -> bool:
        return self.settings.validity == "executed"

    @property
    def levels(self) -> int:
        """The levels that an author is asked for, or 0."""
        return AUTHORED_LEVELS if self.settings.scouting_plays or self.settings.needs_levels else 0

    def rivals(self, author: str, salt: str) -> list[str]:
        """The players other than the author, in an order that differs with `salt`."""
        return [model for model in others_first(self.players, author, salt) if model != author]


def roles(config: Config[Any, Sources]) -> tuple[list[str], list[str]]:
    """The `models` and `players` of the terms."""
    authors, solvers = (config.cast(getattr(config.settings, key), key) for key in ("authors", "solvers"))
    return [each for each in authors if each not in config.programs], [s for s in solvers if s not in config.programs]


@dataclass(frozen=True)
class Layout(Terms):
    """A duel's settings with their defaults filled in. It is small enough for every item of work to carry.

    Attributes:
        names: Each model's name, by its id.
        solvers: The ids of the `players`, and of any baseline programs that play.
        written: The environments that each model writes, before any that `precision` adds.
        scouts: The pairs of plays in a sampled feedback round, or 0 where that round is played in full.
    """

    settings: DuelSettings
    run_seed: int
    names: dict[str, str]
    solvers: list[str]
    written: int
    scouts: int
    size_limits: bool
    one_environment: bool = False

    @classmethod
    def of(cls, config: DuelConfig) -> Self:
        settings, names, run_seed = config.settings, config.names, config.seed
        solvers = config.cast(settings.solvers, "solvers")
        defaults = config.sources.defaults or defaults_for(settings, len(solvers))
        seeds, scouts = played_seeds(run_seed, settings.seeds or defaults.seeds), settings.scouts or defaults.scouts
        domains = len(settings.domains or STOCK_DOMAINS)
        named = max(settings.per_author or 0, (settings.per_domain or 0) * domains)
        return cls(
            settings,
            config.sources.brief,
            seeds,
            *roles(config),
            run_seed,
            names,
            solvers,
            written=named or defaults.per_author or PUBLISHED_PER_DOMAIN * domains,
            scouts=0 if scouts == "all" else min(scouts, len(solvers) * len(seeds)),
            size_limits=defaults.size_limits if settings.size_limits is None else settings.size_limits,
            one_environment=len(config.sources.pack) == 1,
        )

    @property
    def solver_names(self) -> list[str]:
        return [self.names[solver] for solver in self.solvers]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return ("plain", "hinted") if self.settings.hinted else ("plain",)

    @property
    def placebo_seeds(self) -> list[int]:
        share = self.settings.placebo_share if self.settings.placebo else 0
        return self.seeds[: math.ceil(share * len(self.seeds))]

    def scouting(self, author: str, number: int) -> list[str]:
        """Who scouts an author's environment of that number. The solvers take turns, from a seeded start."""
        start = derive_seed("scouts", self.run_seed, author) + number * self.scouts
        return [self.solvers[(start + turn) % len(self.solvers)] for turn in range(self.scouts)]

    def reviser(self, environment: Environment) -> str | None:
        """The model that may revise an environment. A pack names its authors by name, not by id."""
        if not self.settings.environments:
            return environment.author
        return next((model for model in self.models if self.names[model] == environment.author), None)

    def rounds(self, environment: Environment) -> int:
        return self.settings.rounds if self.reviser(environment) else 0


def is_single_turn(config: DuelConfig) -> bool:
    return max((environment.max_turns for environment in config.sources.pack), default=config.settings.max_turns) == 1


def open_at_once(config: DuelConfig, concurrency: int) -> int:
    """How many environments to work on. Under a budget, a lead would buy plays that may never be matched."""
    batched = is_single_turn(config) and any(spec.batch for spec in config.models.values())
    if config.budget is None or batched:
        return _LEAD
    layout = Layout.of(config)
    writing = 0 if config.sources.pack else len(layout.models)
    return math.ceil(concurrency / (len(layout.conditions) * len(layout.seeds))) + 1 + writing


def countermove_scope(after_round: int) -> str:
    return f"countermove-{after_round + 1}"


def audit_scope(environment: Environment, seed: int) -> Scope:
    return "audit", f"{environment.version(False)}/{seed}"


def slots(layout: Layout, each: int | None = None) -> Iterator[Slot]:
    """The authors in turn, each starting in another domain, so that any first stretch is balanced.

    Where `each` does not go round the domains evenly, all authors write their last ones in the same domains.
    """
    domains, each = layout.settings.domains or STOCK_DOMAINS, each or layout.written
    for number, done in enumerate(range(0, each, len(domains)), start=1):
        lap = domains[: each - done]
        for step, (place, author) in itertools.product(range(len(lap)), enumerate(layout.models)):
            yield _slot(author, lap[(step + place) % len(lap)], number)


def _slot(author: str, domain: str, number: int) -> Slot:
    *after, name = (f"{slug(author)}-{slug(domain)}-{n}" for n in range(max(1, number - TOLD_OF), number + 1))
    return Slot(name, author, domain, tuple(after))


def schedule(layout: Layout, pack: Sequence[Environment], size: int) -> Sequence[Slot | Environment]:
    """The pack, or else `size` slots an author, in order: each author's first, then each one's second, and so on."""
    by_author: dict[str, list[Environment]] = {}
    for environment in pack:
        by_author.setdefault(environment.author, []).append(environment)
    in_turn = [each for turn in itertools.zip_longest(*by_author.values()) for each in turn if each]
    return in_turn or list(slots(layout, size))


def others_first(models: Sequence[str], author: str, salt: str) -> list[str]:
    """The models in an order that differs with `salt`, the author last."""
    return sorted(models, key=lambda model: (model == author, derive_seed(salt, model)))
