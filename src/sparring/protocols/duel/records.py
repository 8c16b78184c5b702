"""What a duel freezes in the journal. Stored runs hold these: only ever add fields, with defaults."""

from typing import Literal

import msgspec

from sparring.play.checks import Problem, Verdict
from sparring.play.environment import Environment
from sparring.protocols.duel.settings import Defaults
from sparring.steps.episode import Ending

Condition = Literal["plain", "hinted", "placebo"]


class Sources(msgspec.Struct):
    """What the user's files held, and the defaults that the run began with."""

    brief: str = ""
    pack: list[Environment] = []
    pack_name: str | None = None
    defaults: Defaults | None = None


class Checked(msgspec.Struct):
    """The checks' verdict on a draft, and an example of play for its reviewers."""

    verdict: Verdict
    example: str = ""


class Draft(msgspec.Struct):
    """One implementation of a design."""

    source: str
    policy: str | None
    problems: list[Problem]
    naive: str | None = None
    levels: int = 0


class Review(msgspec.Struct):
    """`valid` is None where the reviewer gave no verdict.

    An objection is `set_aside` if its reviewer also failed the control, or if other models won the trial unhinted.
    """

    model: str
    valid: bool | None
    reasons: str
    set_aside: Literal["control", "trial"] | None = None


class Panel(msgspec.Struct):
    """Models chosen for a task, so that one added later does not take it over."""

    models: list[str]


class Design(msgspec.Struct):
    """A plan, and what became of it. `scouted` has the level of each scouting play, and whether it was won."""

    fate: Literal["admitted", "no_plan", "duplicate", "failed_checks", "rejected", "password", "unreviewed", "easy"]
    plan: str = ""
    hint: str = ""
    feasibility: str = ""
    drafts: list[Draft] = []
    reviews: list[Review] = []
    reason: str = ""
    level: int = 1
    scouted: list[tuple[int, bool]] = []
    transcripts: list[str] = []  # of the wins that showed it to be too easy

    @property
    def scouting(self) -> str:
        return ", ".join(f"{'won' if won else 'lost'} at level {level}" for level, won in self.scouted)


class Slot(msgspec.Struct, frozen=True):
    """An environment to be written. Its planner is told of the slots in `after`."""

    name: str
    author: str
    domain: str
    after: tuple[str, ...] = ()

    def environment(self, design: Design, draft: Draft, max_turns: int) -> Environment:
        texts = self.name, self.author, self.domain, draft.source, design.hint, draft.policy
        return Environment(*texts, max_turns, naive=draft.naive, levels=draft.levels).at(design.level)


class Entry(msgspec.Struct):
    """All the designs that were tried for one slot."""

    slot: Slot
    max_turns: int
    designs: list[Design]

    @property
    def environment(self) -> Environment | None:
        """None if the slot was dropped."""
        last = self.designs[-1]
        return self.slot.environment(last, last.drafts[-1], self.max_turns) if last.fate == "admitted" else None


class Kept(msgspec.Struct):
    """Whether an admitted environment joined a written pack, or repeats one that had."""

    repeats: str | None


class Proof(msgspec.Struct):
    """Whether the policy wins a seed that solvers are to play."""

    won: bool


class PolicyCommands(msgspec.Struct):
    """What the policy does on a seed. Baseline players follow it."""

    commands: list[str]


class Play(msgspec.Struct, array_like=True):
    """One episode. An array, because a run holds so many."""

    solver: str
    seed: int
    condition: Condition
    version: str
    ending: Ending
    actions: list[str | None]
    call: int | None
    level: int | None = None

    @property
    def passed(self) -> bool:
        return self.ending == "won"


class Crash(msgspec.Struct):
    """The first failure of an environment in play."""

    solver: str
    seed: int
    commands: list[str]
    error: str
    level: int | None = None


class Scouting(msgspec.Struct):
    """The solver of each scouting seed, so that one added later does not take its place."""

    solvers: list[str]


class Growth(msgspec.Struct):
    """The environments that each author was to have at the next look at the precision."""

    per_author: int


class Feedback(msgspec.Struct):
    """What an author was shown before a countermove."""

    text: str


class Revision(msgspec.Struct):
    """A countermove. `proposed` stands only if the fate is `revised`."""

    fate: Literal["revised", "unchanged", "no_revision", "failed_checks", "rejected", "password", "unreviewed"]
    analysis: str
    proposed: Environment | None = None
    reason: str = ""
    reviews: list[Review] = []

    def standing(self, before: Environment) -> Environment:
        return self.proposed if self.proposed and self.fate == "revised" else before


class Opinion(msgspec.Struct):
    """One auditor's view of an instance, and what its commands did when replayed."""

    review: Review
    commands: list[str]
    won: bool


class Audit(msgspec.Struct):
    """The white-box audit of one flagged instance."""

    opinions: list[Opinion]

    @property
    def verdict(self) -> Literal["upheld", "rejected", "undecided"]:
        """A replayable win does not clear an instance that hides needed facts or misstates its rules."""
        given = [opinion for opinion in self.opinions if opinion.review.valid is not None]
        if not given:
            return "undecided"
        fair = all(opinion.review.valid for opinion in given)
        return "upheld" if fair and any(opinion.won for opinion in given) else "rejected"
