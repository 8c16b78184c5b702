"""From a config to a study: its environments, its sets and its held-out tasks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from sparring import schema
from sparring.errors import InputError
from sparring.play.environment import Environment
from sparring.runner.arguments import Arguments
from sparring.text import count_of, derive_seed, slug
from sparring.train import material
from sparring.train.plan import Plan, Setup, held_out_suites, read_order, steps_for, suite_pins
from sparring.train.settings import TeachSettings, listed
from sparring.train.suites import Suite, new_seeds, of_environments

Sets = dict[str, list[Environment]]
_NOTHING_ELSE = (
    "[train.evaluate] names no other tasks, so gain is measured on new seeds of the study's own environments. "
    "That favours sets that are large, or easy to learn."
)


@dataclass(frozen=True)
class Study:
    setup: Setup
    settings: TeachSettings
    pack: list[Environment]
    suites: Sequence[Suite]

    @property
    def by_author(self) -> Sets:
        authors = sorted({environment.author for environment in self.pack})
        return {author: [each for each in self.pack if each.author == author] for author in authors}

    def by_lift(self, lifts: Mapping[str, float]) -> Sets:
        """Sets of equal size, give or take one, from the highest lifts down. Lots break ties, and NaN goes last."""

        def place(environment: Environment) -> tuple[float, int]:
            lift = lifts[environment.name]
            return math.inf if math.isnan(lift) else -lift, derive_seed(self.setup.config.seed, environment.name)

        ranked, count = sorted(self.pack, key=place), self.settings.sets
        edges = [len(ranked) * index // count for index in range(count + 1)]
        return {f"set_{index + 1}": ranked[edges[index] : edges[index + 1]] for index in range(count)}

    @property
    def _sizes(self) -> list[int]:
        if self.settings.by == "author":
            return [len(environments) for environments in self.by_author.values()]
        return [len(self.pack) // self.settings.sets] * self.settings.sets

    @property
    def steps(self) -> int:
        """Every copy trains alike, or a larger set would gain for its size. An epoch is the smallest set's."""
        return steps_for(self.setup.settings, min(self._sizes) * self.setup.settings.seeds)

    def pair(self, name: str, environments: Sequence[Environment]) -> tuple[Suite, Suite]:
        """The same instances without and with the hint. Each `name` has seeds of its own."""
        seeds, salt = self.settings.seeds, (name, self.setup.config.seed)
        return (
            of_environments(f"{name}/plain", environments, seeds, salt),
            of_environments(f"{name}/hinted", environments, seeds, salt, hinted=True),
        )

    def plan(self, name: str, environments: Sequence[Environment], copy: int) -> Plan:
        seed = derive_seed("copy", self.setup.config.seed, name, copy)
        taught = material.from_pack(environments, self.setup.settings.seeds, seed)
        folder = self.setup.folder / "sets" / slug(name) / f"copy-{copy}"
        return Plan(self.setup, folder, seed, taught, self.steps, self.suites)

    @property
    def work(self) -> dict[str, int]:
        """What the whole study takes."""
        copies, trained = len(self._sizes) * self.settings.repeats, self.setup.settings
        rounds = 1 if self.settings.by == "author" else 2
        return {
            "sets": len(self._sizes),
            "lift_plays": 2 * rounds * len(self.pack) * self.settings.seeds,
            "steps": copies * self.steps,
            "training_plays": copies * self.steps * trained.batch * trained.group,
            "evaluation_plays": (1 + copies) * sum(len(suite.tasks) for suite in self.suites),
        }


def design_study(order: Arguments) -> Study:
    setup, table = read_order(order)
    table = ({"repeats": 1} if setup.settings.preset == "published" else {}) | table
    settings, origin = schema.convert(table, TeachSettings, setup.origin, "teach"), setup.origin
    if taken := setup.settings.sources:
        raise InputError(f"{origin}: train.{taken[0]}: a study trains on teach.environments. Remove this key.")
    if not (count := setup.settings.evaluate.count):
        raise InputError(f"{origin}: train.evaluate.count: a study needs held-out tasks to measure a gain on.")
    setup.environments += (pack := _read_packs(listed(settings.environments), setup))
    if settings.by == "author" and len({environment.author for environment in pack}) < 2:
        advice = 'Add another author\'s pack, or set by = "environment"'
        raise InputError(f"{origin}: teach.environments: all are by '{pack[0].author}'. {advice}.")
    if settings.by == "environment" and settings.sets > len(pack):
        raise InputError(f"{origin}: teach.sets: {count_of(len(pack), 'environment')} cannot fill {settings.sets}.")
    if not (suites := list(held_out_suites(setup, pack))):
        suites = [new_seeds(pack, count, setup.config.seed)]
        setup.warnings.append(_NOTHING_ELSE)
    pins = {f"teach.{key}": getattr(settings, key) for key in ("by", "sets", "seeds")}
    environments = [material.pack_digest(pack, hinted=True), [environment.author for environment in pack]]
    setup.pin({**pins, "the environments": environments, **suite_pins(suites)})
    return Study(setup, settings, pack, suites)


def _read_packs(names: Sequence[str], setup: Setup) -> list[Environment]:
    """Two authors' packs may use one name, so with several packs each name gets its pack's number."""
    found: dict[str, Environment] = {}
    for number, name in enumerate(names, 1):
        for environment in material.read_pack(name, setup.base):
            named = replace(environment, name=f"{number}/{environment.name}") if len(names) > 1 else environment
            if (first := found.setdefault(named.version(True) + named.author, named)) is not named:
                raise InputError(f"{setup.origin}: teach.environments: '{first.name}' and '{named.name}' are the same.")
    return list(found.values())
