"""All that has happened to one environment. The method fills it in as it goes, and the report reads it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, Self, get_args

import msgspec

from sparring.play.checks import Problem, Verdict
from sparring.play.environment import Environment
from sparring.protocols.duel.records import Audit, Condition, Crash, Entry, Play, Review, Revision

# An instance is one seed of an environment. A pair holds one solver's plays of it: unhinted, hinted and any placebo.
Pair = dict[Condition, Play]
Pairs = dict[tuple[str, int], Pair]  # by solver and seed


class Round(msgspec.Struct):
    """One version of an environment. `unproven` are the seeds that its policy loses, which nobody plays."""

    environment: Environment
    versions: dict[Condition, str]
    unproven: list[int] = []

    @classmethod
    def of(cls, environment: Environment, number: int, reuse: bool) -> Self:
        """Rounds with equal versions share their plays, which is how a revision reuses them."""
        suffix = "" if reuse else f"/{number}"
        return cls(environment, {each: environment.version(each == "hinted") + suffix for each in get_args(Condition)})

    def pairs(self, plays: Iterable[Play]) -> Pairs:
        """Those of the plays that hold for this version."""
        found = defaultdict[tuple[str, int], Pair](dict)
        for play in plays:
            if play.version == self.versions[play.condition] and play.seed not in self.unproven:
                found[play.solver, play.seed][play.condition] = play
        return dict(found)

    def flagged(self, plays: Iterable[Play], solvers: Sequence[str]) -> list[int]:
        """The seeds that all of these solvers failed in one condition."""
        failed = defaultdict[tuple[int, str], set[str]](set)
        for (solver, seed), pair in self.pairs(plays).items():
            for condition in (each for each, play in pair.items() if not play.passed and each != "placebo"):
                failed[seed, condition].add(solver)
        return sorted({seed for (seed, _), losers in failed.items() if losers.issuperset(solvers)})


class Story(msgspec.Struct):
    """One environment, or one slot that is to hold one.

    Attributes:
        author: The name that results use.
        environment: The latest version, if there is one.
        entry: How it was written. One from a pack has the checks' `verdict` instead.
        repeats: The earlier environment of a written pack that this one is a copy of.
        samples: The scouts' plays. `plays` are those on the seeds that are scored.
        flaws: What is wrong with each level that adaptive play had to pass up.
        scouted: How many of its rounds are played by scouts alone.
        standing: The index of the round that its scores come from.
        held_back: Whether it is left unscored until slower authors catch up.
        evidence: The plays behind each of its scores, by the score's position.
    """

    name: str
    author: str
    domain: str
    status: Literal["pending", "dropped", "rejected", "void", "admitted"] = "pending"
    environment: Environment | None = None
    entry: Entry | None = None
    verdict: Verdict | None = None
    repeats: str | None = None
    crash: Crash | None = None
    rounds: list[Round] = []
    revisions: list[Revision] = []
    samples: list[Play] = []
    plays: list[Play] = []
    audits: dict[int, Audit] = {}
    flaws: dict[int, Problem] = {}
    scouted: int = 0
    standing: int = 0
    held_back: bool = False
    evidence: list[Pair] = []

    @property
    def fate(self) -> str:
        return f"repeats {self.repeats}" if self.repeats else self.status

    @property
    def level(self) -> int | None:
        """That of the latest version, if it takes one."""
        return self.environment.level if self.environment and self.environment.levels else None

    @property
    def highest_sound_level(self) -> float:
        """As far as is known. Without a policy, no level above those that were checked could be proven."""
        environment = self.rounds[-1].environment
        return min([math.inf if environment.policy else environment.levels, *(level - 1 for level in self.flaws)])

    @property
    def reviews(self) -> list[Review]:
        """Those of the latest version. One from a pack has none."""
        revised = [revision.reviews for revision in self.revisions if revision.fate == "revised"]
        return revised[-1] if revised else self.entry.designs[-1].reviews if self.entry else []

    @property
    def reason(self) -> str | None:
        """Why it is not scored."""
        if crash := self.crash:
            seed = f"seed {crash.seed}" + f" at level {crash.level}" * bool(crash.level)
            return f"It crashed on {seed} after the commands {crash.commands!r:.600}: {crash.error}"
        if self.status == "rejected" and self.verdict:
            return " ".join(problem.detail for problem in self.verdict.problems)
        if self.entry and not self.entry.environment:
            return f"Its designs ended: {', '.join(each.fate.replace('_', ' ') for each in self.entry.designs)}."
        return None
