"""What an evolve run stores. Fields may be added, with defaults, and never changed."""

from typing import Literal

import msgspec

from sparring.engine.offline import Misreading
from sparring.results.tables import spaced
from sparring.text import fingerprint

EXAMPLE = "example"  # the tier of the tests that a statement shows
PARENT_TOO_HARD = "parent too hard"  # the fate of a candidate that was never asked for
Checker = Literal["brute", "oracle"]
# Attempts of the first three kinds select problems. Only the last is reported.
Purpose = Literal["screen", "confirm", "control", "score"]
Blame = Literal["reference", "statement", "generator", "weak tests", "brute", "oracle"]


class Case(msgspec.Struct, frozen=True):
    """A test: standard input and output, or a function's arguments and result as Python literals."""

    input: str
    output: str
    tier: str = ""


class Step(msgspec.Struct, frozen=True):
    """One mutation in a problem's lineage."""

    parent: str
    kind: str = ""
    idea: str = ""
    mutator: str = ""


class Problem(msgspec.Struct, frozen=True):
    """A function to write, or a program if there is no `entry_point`.

    It is tested by `tests`, or else by `asserts`, a script. `preamble` goes before a solver's code.
    """

    name: str
    statement: str
    solution: str
    entry_point: str | None = None
    tests: tuple[Case, ...] = ()
    asserts: str = ""
    preamble: str = ""
    lineage: tuple[Step, ...] = ()

    @property
    def version(self) -> str:
        """Equal only for problems that are asked and marked alike."""
        tests = [(case.input, case.output) for case in self.tests]
        return fingerprint(self.statement, self.solution, self.entry_point, tests, self.asserts, self.preamble)

    @property
    def task(self) -> str:
        """The statement as its author wrote it, without the signature and the test that are added in MBPP's layout."""
        added = self.asserts and not self.preamble
        return self.statement.partition(f"\n\ndef {self.entry_point}(")[0] if added else self.statement

    @property
    def seed(self) -> str:
        """The name of its first ancestor."""
        return self.lineage[0].parent if self.lineage else self.name


class Sources(msgspec.Struct):
    """The problems as given. `faults` holds what trying each found, by name and version: nothing, if it is sound.

    `first_versions` holds the version that the run first had of each problem, by name.
    `draw` holds the places of the problems in the order in which a growing run takes them. Older runs have none.
    """

    file: str | None
    problems: list[Problem]
    faults: dict[str, str] = {}
    warnings: list[str] = []
    first_versions: dict[str, str] = {}
    draw: list[int] = []

    def within(self, limit: int | None) -> list[Problem]:
        """The problems of a run of this size, in the file's order."""
        return [self.problems[place] for place in sorted(self.draw[:limit])] or self.problems[:limit]


class Fault(msgspec.Struct, frozen=True):
    """Why a draft cannot stand. Two checkers that went wrong in the same way have the same `signature`."""

    blame: Blame
    detail: str
    checker: Checker | None = None
    signature: str = ""
    if_repeated: Blame | None = None


class Suite(msgspec.Struct):
    """The tests that running a draft gave."""

    tests: tuple[Case, ...] = ()
    fault: Fault | None = None


class Miss(msgspec.Struct, frozen=True):
    """A test that some code failed, as text."""

    input: str
    expected: str
    actual: str


class Verdict(msgspec.Struct, frozen=True):
    """How some code did on a problem's tests. It passed if there is no `failure`."""

    failure: str | None = None
    detail: str = ""
    miss: Miss | None = None


class Marked(msgspec.Struct):
    """Code and its verdict. Attempts that send the same code share one."""

    code: str
    verdict: Verdict

    def difference(self, again: "Marked") -> str | None:
        """How code fails may depend on timing, so only passing is compared. A newer release may pass more code."""
        if self.code != again.code:
            return "its code is not that of the reply"
        found = changed_verdict(self.verdict.failure, again.verdict.failure)
        return Misreading(found) if found and self.verdict.failure else found


def changed_verdict(stored: str | None, again: str | None) -> str | None:
    """A sentence, if only one of two failures is None."""
    if (stored is None) == (again is None):
        return None
    return f"it is recorded as '{stored or 'passed'}', but running its code gives '{again or 'passed'}'"


class Attempt(msgspec.Struct):
    """`marked` is the key of its code's record, if the reply held code."""

    failure: str | None
    marked: str | None
    call: int

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def outcome(self) -> str:
        return spaced(self.failure or "passed")


class Note(msgspec.Struct, frozen=True):
    """What a mutator is told of an earlier mutation."""

    kind: str
    idea: str
    fate: str


class Brief(msgspec.Struct):
    """Who works on a candidate, the memory of mutations as it stood then, and the evidence `needed` to accept it."""

    mutator: str
    oracle: str
    panel: list[str]
    suggested: str
    margins: dict[str, float]
    tried: list[Note]
    worked: list[Note]
    needed: float = 40.0
    parent: str = ""


class Contest(msgspec.Struct, frozen=True):
    """The panel's pass rates on a candidate and on its parent."""

    child: float
    parent: float


class Confirmation(msgspec.Struct, frozen=True):
    """Pairs of fresh attempts: how many, in how many only the child was failed, and in how many only the parent."""

    pairs: int
    harder: int
    easier: int
    needed: float


class Candidate(msgspec.Struct):
    """One mutation and its fate. It has a `problem`, and the checkers' code, once it is through triangulation."""

    fate: str
    kind: str = ""
    idea: str = ""
    faults: list[Fault] = []
    problem: Problem | None = None
    checkers: dict[Checker, str] = {}
    panel: list[str] = []
    margin: float = 0.0
    contests: dict[Purpose, Contest] = {}
    confirmation: Confirmation | None = None

    @property
    def accepted(self) -> bool:
        return self.fate == "accepted"
