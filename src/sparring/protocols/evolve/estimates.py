"""The calls, tokens and precision that a run can be expected to have. These are assumptions, not measurements."""

from collections.abc import Collection, Iterator, Mapping
from statistics import fmean
from typing import ClassVar, NamedTuple

import msgspec

from sparring.protocols.base import Load, Scenario
from sparring.protocols.evolve.inputs import sound_problems
from sparring.protocols.evolve.lineage import EvolveConfig
from sparring.protocols.evolve.records import Problem
from sparring.protocols.evolve.selection import most_rounds
from sparring.protocols.evolve.settings import Roles
from sparring.protocols.scale import GAP, ItemScale, Sizes
from sparring.stats.power import Sampling, Spread


class _Habits(NamedTuple):
    candidate_share: float  # of the further candidates allowed, that a generation needs
    repair_share: float
    triangulated: float
    screened: float  # of those triangulated, that go on to be confirmed
    confirming: float  # of the attempts that a confirmation may take
    evolved: float
    writing: int  # tokens of a mutation or of a solution to an evolved problem, reasoning included
    text: int  # tokens of a solution or a statement


_HABITS: dict[Scenario, _Habits] = {
    "low": _Habits(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 100, 50),
    "typical": _Habits(0.7, 0.3, 0.7, 0.5, 0.55, 0.5, 5000, 600),
    "high": _Habits(1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 16000, 2000),
}
_INSTRUCTION_TOKENS, _SOLVING_TOKENS = 1000, 100


def _first_problems(config: EvolveConfig) -> list[Problem]:
    """Those that a `limit` in a config would take, so that a plan and the config that it writes agree."""
    return sound_problems(msgspec.structs.replace(config.sources, draw=[]), config.settings)


def expected_calls(config: EvolveConfig, scenario: Scenario) -> Iterator[Load]:
    settings, roles, habits = config.settings, Roles.of(config), _HABITS[scenario]
    problems = _first_problems(config)
    given = _SOLVING_TOKENS + fmean(len(problem.statement) for problem in problems) / 4
    evolved, tries = _SOLVING_TOKENS + habits.text, len(problems) * settings.attempts
    for model in roles.solvers:
        yield Load(model, "evolve.solve", tries, given, habits.writing / 4)
    if not settings.generations:
        return
    candidates = len(problems) * settings.generations * (1 + habits.candidate_share * (settings.candidates - 1))
    repairs = habits.repair_share * settings.repairs
    steps = {"mutate": 1, "generator": 1, "statement": 1, "repair": repairs}
    for model in roles.mutators:
        for turn, (step, calls) in enumerate(steps.items()):
            context = _INSTRUCTION_TOKENS + given + habits.text * (2 * turn + calls)
            yield Load(model, f"evolve.{step}", candidates * calls / len(roles.mutators), context, habits.writing)
    for model in roles.oracles:
        for step in ("brute", "oracle"):
            yield Load(
                model, f"evolve.{step}", candidates * (1 + repairs) / len(roles.oracles), evolved, habits.writing
            )
    rounds = settings.confirm * habits.confirming * most_rounds(settings, len(roles.panel))
    screens = candidates * habits.triangulated
    # The children of one parent share its attempts. A parent of a later generation is an evolved problem.
    confirmed = min(1.0, habits.screened * screens / len(problems) / settings.generations)
    later_parents = len(problems) * (settings.generations - 1) * habits.evolved * confirmed
    for model in roles.panel:
        yield Load(model, "evolve.solve", tries * (1 + rounds * confirmed), given, habits.writing / 4)
        evolved_rounds = screens + rounds * (screens * habits.screened + later_parents)
        yield Load(model, "evolve.solve", evolved_rounds * settings.attempts, evolved, habits.writing)
    for model in roles.solvers:
        yield Load(model, "evolve.solve", tries * habits.evolved, evolved, habits.writing)


class EvolveScale(ItemScale):
    """Only the number of problems can be sized, since the attempts decide what is accepted."""

    keys = ("limit",)
    meanings: ClassVar = {"limit": "problems, from the first"}
    units = "problems"
    labels: ClassVar = {"score": "a model's pass rate", GAP: "the gap between two models"}
    rank_only: ClassVar = {"generations": 0}
    lean: ClassVar = {"attempts": 1}
    score, gap = Spread(0.12, 0.09), Spread(0.06, 0.18)

    def ranges(self, config: EvolveConfig) -> dict[str, range]:
        """A limit is refused if too many of the problems within it are faulty, so none below that is offered."""
        most = self.sizes(config)["limit"]
        sound, faulty, least = {each.name for each in _first_problems(config)}, 0, min(2, most)
        for count, problem in enumerate(config.sources.problems[: most - 1], start=1):
            faulty += problem.name not in sound
            if faulty > config.settings.max_faulty * count or faulty == count:
                least = count + 1
        return {"limit": range(least, most + 1)}

    def sizes(self, config: EvolveConfig) -> Sizes:
        return {"limit": len(config.sources.problems[: config.settings.limit])}

    def sampling(self, config: EvolveConfig) -> dict[str, Sampling]:
        problems = len(_first_problems(config))
        return self.measured_on(len(Roles.of(config).solvers), problems, config.settings.attempts)

    def live_stages(self, config: EvolveConfig) -> Collection[str]:
        return [f"evolve.{step}" for step in ("mutate", "generator", "statement", "repair")]

    def chain(self, config: EvolveConfig, seats: int) -> Mapping[str, float]:
        tries = config.settings.generations * config.settings.candidates
        steps = ("mutate", "generator", "statement", "oracle", "repair")
        rounds = config.settings.confirm * most_rounds(config.settings, len(Roles.of(config).panel))
        return {f"evolve.{step}": tries for step in steps} | {"evolve.solve": tries * (1 + rounds / 4) + 2}
