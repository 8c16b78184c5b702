"""A given problem with the candidates made from it, and where their work lies in the journal."""

from typing import NamedTuple

from sparring.engine.config import Config
from sparring.engine.journal import Scope
from sparring.protocols.evolve.records import Candidate, Note, Problem, Sources
from sparring.protocols.evolve.settings import EvolveSettings, Roles
from sparring.results.results import Results

EvolveConfig = Config[EvolveSettings, Sources]
EvolveResults = Results[EvolveSettings, Sources]
PROBLEMS = "problems"  # the scope that holds one scope for each line


class Child(NamedTuple):
    """A candidate, and its place in its line. `number` counts from 1 in each generation."""

    generation: int
    number: int
    parent: Problem
    candidate: Candidate


class Line(NamedTuple):
    """A given problem and all the candidates made from it so far.

    Attributes:
        first_version: The given problem's version when the run first read it. It differs if the user has mended it.
        worked: An example of each kind of mutation that any line had accepted when this `generation` began.
        too_hard: Whether evolution stopped because the panel failed the problem too often.
        unfinished: Whether a candidate lacks a reply.
    """

    settings: EvolveSettings
    roles: Roles
    seed: int
    given: Problem
    first_version: str
    children: tuple[Child, ...] = ()
    generation: int = 0
    worked: tuple[Note, ...] = ()
    too_hard: bool = False
    unfinished: bool = False

    @property
    def key(self) -> str:
        return self.given.name

    @property
    def candidates(self) -> list[Candidate]:
        return [child.candidate for child in self.children]

    @property
    def head(self) -> Problem:
        """The last descendant that was accepted, or else the given problem."""
        return next((each.problem for each in self.candidates[::-1] if each.accepted and each.problem), self.given)

    @property
    def evolved(self) -> bool:
        return self.head is not self.given

    @property
    def problems(self) -> list[Problem]:
        """The given problem, and each candidate that came through triangulation."""
        return [self.given, *(each.problem for each in self.candidates if each.problem)]

    def revision(self, problem: Problem) -> str:
        """Ends the keys of records that rest on a mended problem, so that they are made again. Else it is empty."""
        return problem.version if problem is self.given and problem.version != self.first_version else ""


def candidate_scope(generation: int, number: int) -> Scope:
    return f"generation {generation}", f"candidate {number}"


def attempts_scope(problem: Problem, version: str = "") -> Scope:
    return "attempts", f"{problem.name}@{version or problem.version}"
