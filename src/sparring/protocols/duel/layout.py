"""Who plays what, on which seeds, and where the journal keeps it. The rules and the scoring both read this."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sparring.engine.config import Job
from sparring.engine.journal import Scope
from sparring.play.environment import Environment
from sparring.protocols.duel.counting import counted_plays
from sparring.protocols.duel.grid import Grid, Mask
from sparring.protocols.duel.records import Condition, Play, Slot, Sources
from sparring.protocols.duel.settings import STOCK_DOMAINS, DuelSettings
from sparring.text import derive_seed, fingerprint, slug

DuelJob = Job[DuelSettings, Sources]
# Scopes in the journal: the first holds one for each environment, and that holds the others.
ENVIRONMENTS = "environments"
AUTHORING, CHECK, PROOFS, PLAYS, CRASH = "authoring", "check", "proofs", "plays", "crash"
SCOUTS = "scouts"
GROWTH, CONTROLS = "growth", "controls"  # beside the environments
TOLD_OF = 40  # the most earlier designs that a planner is shown
_MOST_SEEDS = 10_000
_LEAD = 256  # how many environments a fast solver may be ahead of a slow one


def home(name: str) -> Scope:
    """The scope of all the work on one environment."""
    return ENVIRONMENTS, name


def played_seeds(run_seed: int, count: int) -> list[int]:
    """Consecutive, so that more seeds extend fewer, from a start that no author can guess."""
    first = derive_seed("play", run_seed) % 10**9
    return list(range(first, first + count))


def scouting_seeds(run_seed: int, count: int) -> list[int]:
    """Never scored: an author that kept what it saw fail, and revised the rest, would keep its luck too."""
    first = played_seeds(run_seed, 1)[0] + _MOST_SEEDS
    return list(range(first, first + count))


@dataclass(frozen=True)
class Layout:
    """The small part of a job that every item carries."""

    settings: DuelSettings
    run_seed: int
    brief: str
    solvers: Sequence[str]
    models: Sequence[str]  # the solvers that are not programs
    ids: dict[str, str]  # each model's id by its name

    @classmethod
    def of(cls, job: DuelJob) -> Self:
        names = job.config.names
        models = [player for player in names if player not in job.config.programs]
        ids = {names[model]: model for model in models}
        return cls(job.settings, job.config.seed, job.sources.brief, list(names), models, ids)

    @property
    def seeds(self) -> list[int]:
        return played_seeds(self.run_seed, self.settings.seeds)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return ("plain", "hinted") if self.settings.hinted else ("plain",)

    @property
    def placebo_seeds(self) -> list[int]:
        share = self.settings.placebo_share if self.settings.placebo else 0
        return self.seeds[: math.ceil(share * self.settings.seeds)]

    @property
    def scouts(self) -> int:
        """The pairs of plays in a sampled feedback round, or 0 where that round is played in full."""
        wanted = self.settings.scouts
        return 0 if wanted == "all" else min(wanted, len(self.solvers) * self.settings.seeds)

    def scouting(self, author: str, number: int) -> list[str]:
        """Who scouts an author's environment of that number. The solvers take turns, from a seeded start."""
        start = derive_seed("scouts", self.run_seed, author) + number * self.scouts
        return [self.solvers[(start + turn) % len(self.solvers)] for turn in range(self.scouts)]

    def reviser(self, environment: Environment) -> str | None:
        """The model that may revise an environment. A pack names its authors by name, not by id."""
        return self.ids.get(environment.author) if self.settings.environments else environment.author

    def rounds(self, environment: Environment) -> int:
        return self.settings.rounds if self.reviser(environment) else 0

    def needs_proof(self, environment: Environment) -> bool:
        checked = self.settings.check or not self.settings.environments
        return checked and self.settings.validity == "executed" and environment.policy is not None

    def check_key(self, environment: Environment) -> str:
        return fingerprint(environment.version(True), environment.policy, self.settings.validity, self.run_seed)

    def version(self, environment: Environment, condition: Condition, round_: int) -> str:
        """Plays with equal versions are the same play, which is how a revision reuses them."""
        version = environment.version(condition == "hinted")
        return version if self.settings.reuse else f"{version}/{round_}"

    def counted(self, grid: Grid, authors: Sequence[str], solvers: Sequence[str]) -> Mask:
        """The plays that count in authors' scores. `solvers` are this run's, named as in `authors`: by name or id."""
        if self.settings.is_published:
            return np.ones((len(authors), len(solvers), 1), dtype=bool)
        programs = [name for name, player in zip(solvers, self.solvers, strict=True) if player not in self.models]
        return counted_plays(grid, authors, solvers, programs)

    def flagged(self, plays: Sequence[Play]) -> list[int]:
        """The seeds that every model failed in at least one condition. Programs count only among themselves."""
        judges = set(self.models or self.solvers)
        failed: dict[tuple[int, str], set[str]] = {}
        for play in plays:
            if not play.passed and play.condition != "placebo":
                failed.setdefault((play.seed, play.condition), set()).add(play.solver)
        return sorted({seed for (seed, _), solvers in failed.items() if solvers >= judges})


def is_single_turn(job: DuelJob) -> bool:
    return max((environment.max_turns for environment in job.sources.pack), default=job.settings.max_turns) == 1


def open_at_once(job: DuelJob, seats: int) -> int:
    """Under a budget, a lead spends money on plays that may never be matched. Open only what fills the seats."""
    batched = is_single_turn(job) and any(spec.batch for spec in job.config.models.values())
    if job.config.budget is None or batched:
        return _LEAD
    layout = Layout.of(job)
    writing = 0 if job.sources.pack else len(layout.models)
    return math.ceil(seats / (len(layout.conditions) * layout.settings.seeds)) + 1 + writing


def proof_key(environment: Environment, seed: int) -> str:
    return fingerprint(environment.version(False), environment.policy, seed)


def countermove_scope(after_round: int) -> str:
    return f"countermove-{after_round + 1}"


def audit_scope(environment: Environment, seed: int) -> Scope:
    return "audit", f"{environment.version(False)}/{seed}"


def slots(layout: Layout, each: int | None = None) -> Iterator[Slot]:
    """The authors in turn, each starting in another domain, so that any first stretch is balanced.

    Where `each` does not go round the domains evenly, all authors write their last ones in the same domains.
    """
    domains, each = layout.settings.domains or STOCK_DOMAINS, each or layout.settings.written
    for number, done in enumerate(range(0, each, len(domains)), start=1):
        lap = domains[: each - done]
        for step, (place, author) in itertools.product(range(len(lap)), enumerate(layout.models)):
            yield _slot(author, lap[(step + place) % len(lap)], number)


def _slot(author: str, domain: str, number: int) -> Slot:
    *after, name = (f"{slug(author)}-{slug(domain)}-{n}" for n in range(max(1, number - TOLD_OF), number + 1))
    return Slot(name, author, domain, tuple(after))


def in_turn(pack: Sequence[Environment]) -> list[Environment]:
    """A pack in the order of play: each author's first, then each one's second, and so on."""
    by_author: dict[str, list[Environment]] = {}
    for environment in pack:
        by_author.setdefault(environment.author, []).append(environment)
    return [each for turn in itertools.zip_longest(*by_author.values()) for each in turn if each]


def others_first(models: Sequence[str], author: str, salt: str) -> list[str]:
    """The models in an order that differs with `salt`, the author last."""
    return sorted(models, key=lambda model: (model == author, derive_seed(salt, model)))
