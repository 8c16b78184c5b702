"""Where each piece of work lies in the journal, and what every step needs to know."""

from typing import NamedTuple, Self

from sparring.engine.config import Job
from sparring.engine.journal import Scope
from sparring.protocols.evolve.records import Problem, Purpose, Sources
from sparring.protocols.evolve.settings import EvolveSettings, Roles

EvolveJob = Job[EvolveSettings, Sources]
PROBLEMS = "problems"


class Layout(NamedTuple):
    """`programs` holds the baseline's name for each player that is one.

    `mended` holds the first version of each given problem that has changed since. Records belong to a version, so a
    mended problem is marked and selected again. Its calls stay where they were, so none is bought twice.
    """

    settings: EvolveSettings
    roles: Roles
    seed: int
    programs: dict[str, str]
    mended: dict[str, str]

    @classmethod
    def of(cls, job: EvolveJob) -> Self:
        config = job.config
        programs = {player: config.models[config.names[player]].remote_name for player in config.programs}
        first = job.sources.first_versions
        mended = {
            each.name: first[each.name]
            for each in job.sources.problems
            if each.name in first and first[each.name] != each.version
        }
        return cls(job.settings, Roles.of(config, job.settings), config.seed, programs, mended)

    def revision(self, problem: Problem) -> str:
        """What sets apart the keys of records that rest on a mended problem. It is empty for any other."""
        return problem.version if problem.name in self.mended else ""

    def calls_scope(self, problem: Problem) -> Scope:
        """Where the attempts on a problem are asked. They are marked under its `problem_scope`."""
        return problem_scope(problem, self.mended.get(problem.name))


def home(given: Problem) -> Scope:
    """The scope of a given problem and its descendants. Those below are relative to it."""
    return PROBLEMS, given.name


def candidate_scope(generation: int, number: int) -> Scope:
    return f"generation {generation}", f"candidate {number}"


def problem_scope(problem: Problem, version: str | None = None) -> Scope:
    return "attempts", f"{problem.name}@{version or problem.version}"


def attempt_scope(purpose: Purpose, model: str, number: int) -> Scope:
    """Relative to the problem's scope."""
    return purpose, model, str(number)
