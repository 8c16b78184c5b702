"""The calls and tokens that a run can be expected to take. These are assumptions, not measurements."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from sparring.protocols.base import Load, Scenario
from sparring.protocols.evolve.admission import sound_problems
from sparring.protocols.evolve.layout import EvolveJob, Layout
from sparring.protocols.evolve.selection import most_rounds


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


def evolve_loads(job: EvolveJob, scenario: Scenario) -> Iterator[Load]:
    settings, roles, habits = job.settings, Layout.of(job).roles, _HABITS[scenario]
    problems = sound_problems(job.sources, settings)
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
