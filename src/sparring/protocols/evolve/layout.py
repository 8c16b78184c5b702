"""Where each piece of work lies in the journal, and what every step needs to know."""

from typing import NamedTuple, Self

from sparring.engine.journal import Scope
from sparring.protocols.base import Job
from sparring.protocols.evolve.records import Problem, Purpose, Sources
from sparring.protocols.evolve.settings import EvolveSettings, Roles

EvolveJob = Job[EvolveSettings, Sources]
PROBLEMS = "problems"


class Layout(NamedTuple):
    """`programs` holds the baseline's name for each player that is one."""

    settings: EvolveSettings
    roles: Roles
    seed: int
    programs: dict[str, str]

    @classmethod
    def of(cls, job: EvolveJob) -> Self:
        config = job.config
        programs = {player: config.models[config.names[player]].remote_name for player in config.programs}
        return cls(job.settings, Roles.of(config, job.settings), config.seed, programs)


def home(given: Problem) -> Scope:
    """The scope of a given problem and its descendants. Those below are relative to it."""
    return PROBLEMS, given.name


def candidate_scope(generation: int, number: int) -> Scope:
    return f"generation {generation}", f"candidate {number}"


def problem_scope(problem: Problem) -> Scope:
    return "attempts", f"{problem.name}@{problem.version}"


def attempt_scope(purpose: Purpose, model: str, number: int) -> Scope:
    """Relative to the problem's scope."""
    return purpose, model, str(number)
