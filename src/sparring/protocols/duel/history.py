"""Reads back, from records alone, what has happened to each environment."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from sparring.engine.journal import Journal
from sparring.play.checks import Verdict
from sparring.play.environment import Environment
from sparring.protocols.duel.layout import (
    AUTHORING,
    CHECK,
    CRASH,
    GROWTH,
    PLAYS,
    PROOFS,
    SCOUTS,
    DuelJob,
    Layout,
    audit_scope,
    countermove_scope,
    home,
    in_turn,
    proof_key,
    scouting_seeds,
    slots,
)
from sparring.protocols.duel.records import Audit, Condition, Crash, Entry, Growth, Play, Proof, Review, Revision, Slot
from sparring.stats.intervals import Floats
from sparring.stats.likeness import tfidf_cosines

Status = Literal["pending", "dropped", "rejected", "void", "admitted"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)


@dataclass
class Round:
    """One version's plays, as arrays over condition, solver and seed. NaN marks one that is not there."""

    environment: Environment
    passed: Floats
    turns: Floats
    unproven: list[int]
    flagged: list[int]
    trajectories: Floats | None  # how alike the solvers' unhinted commands were


@dataclass
class History:
    """One environment or slot. `author` is the name that results use."""

    name: str
    author: str
    domain: str
    status: Status = "pending"
    entry: Entry | None = None
    verdict: Verdict | None = None
    crash: Crash | None = None
    rounds: list[Round] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    unwritten: bool = False
    awaits_countermove: bool = False
    audits: dict[int, Audit] = field(default_factory=dict)
    # The first version's passes in a sampled feedback round, by condition, solver and scouting seed.
    scouted: Floats | None = None

    @property
    def environment(self) -> Environment:
        """The version that stands."""
        return self.rounds[-1].environment

    @property
    def reviews(self) -> list[Review]:
        """Those of the version that stands. One from a pack has none."""
        revised = [revision.reviews for revision in self.revisions if revision.fate == "revised"]
        return revised[-1] if revised else self.entry.designs[-1].reviews if self.entry else []


def histories(journal: Journal, job: DuelJob) -> Iterator[History]:
    layout = Layout.of(job)
    for start in in_turn(job.sources.pack) or slots(layout, written_by_each(journal, layout)):
        author = job.config.names[start.author] if isinstance(start, Slot) else start.author
        history = History(start.name, author, start.domain)
        if environment := _admission(journal, layout, start, history):
            _follow(journal, layout, environment, history)
        yield history


def written_by_each(journal: Journal, layout: Layout) -> int:
    """The environments of each author, with those that the run has decided to add."""
    size = layout.settings.written
    while layout.settings.precision and (growth := journal.record(Growth, (GROWTH,), str(size))):
        size = growth.per_author
    return size


def _admission(journal: Journal, layout: Layout, start: Slot | Environment, history: History) -> Environment | None:
    if isinstance(start, Slot):
        history.entry = journal.record(Entry, (*home(start.name), AUTHORING))
        history.status = "dropped" if history.entry else "pending"
        history.unwritten = history.entry is None
        return history.entry.environment if history.entry else None
    if not layout.settings.check:
        return start
    history.verdict = journal.record(Verdict, (*home(start.name), CHECK), layout.check_key(start))
    history.status = "rejected" if history.verdict else "pending"
    return start if history.verdict and history.verdict.ok else None


def _follow(journal: Journal, layout: Layout, environment: Environment, history: History) -> None:
    scope, rounds = home(environment.name), layout.rounds(environment)
    plays = list(journal.records(Play, (*scope, PLAYS)))
    history.status = "admitted"
    if rounds and layout.scouts:
        history.scouted = _scouted(journal, layout, environment)
    for round_ in range(rounds + 1):
        history.rounds.append(_round(journal, layout, environment, round_, plays))
        if crash := journal.record(Crash, (*scope, CRASH), environment.version(False)):
            history.status, history.crash = "void", crash
            return
        if round_ < rounds:
            revision = journal.record(Revision, (*scope, countermove_scope(round_)))
            if revision is None:
                history.awaits_countermove = True
                return
            history.revisions.append(revision)
            environment = revision.standing(environment)
    for seed in history.rounds[-1].flagged if layout.settings.audit else ():
        if audit := journal.record(Audit, (*scope, *audit_scope(environment, seed))):
            history.audits[seed] = audit


def _scouted(journal: Journal, layout: Layout, environment: Environment) -> Floats:
    plays = [
        play
        for play in journal.records(Play, (*home(environment.name), SCOUTS))
        if play.version == layout.version(environment, play.condition, 0)
        and play.solver in layout.solvers
        and play.condition in layout.conditions
    ]
    (first,) = scouting_seeds(layout.run_seed, 1)
    count = max((play.seed - first + 1 for play in plays), default=0)
    passed = np.full((len(CONDITIONS), len(layout.solvers), count), np.nan)
    for play in plays:
        passed[CONDITIONS.index(play.condition), layout.solvers.index(play.solver), play.seed - first] = play.passed
    return passed


def _round(journal: Journal, layout: Layout, environment: Environment, round_: int, plays: list[Play]) -> Round:
    def unproven(seed: int) -> bool:
        proof = journal.record(Proof, (*home(environment.name), PROOFS), proof_key(environment, seed))
        return proof is not None and not proof.won

    left_out = [seed for seed in layout.seeds if unproven(seed)] if layout.needs_proof(environment) else []
    solvers = {solver: index for index, solver in enumerate(layout.solvers)}
    seeds = {seed: index for index, seed in enumerate(layout.seeds) if seed not in left_out}
    versions = {condition: layout.version(environment, condition, round_) for condition in CONDITIONS}
    wanted = dict.fromkeys(layout.conditions, seeds.keys()) | {"placebo": seeds.keys() & layout.placebo_seeds}
    own = [
        play
        for play in plays
        if play.version == versions[play.condition]
        and play.solver in solvers
        and play.seed in wanted.get(play.condition, ())
    ]
    passed, turns = np.full((2, len(CONDITIONS), len(solvers), len(layout.seeds)), np.nan)
    moves: list[list[str]] = [[] for _ in solvers]
    for play in own:
        at = CONDITIONS.index(play.condition), solvers[play.solver], seeds[play.seed]
        passed[at], turns[at] = play.passed, len(play.actions)
        if play.condition == "plain":
            said = [(action or "").casefold() for action in play.actions]
            moves[at[1]] += [*said, *map("\n".join, itertools.pairwise(said))]
    alike = tfidf_cosines([sorted(each) for each in moves]) if all(moves) else None
    return Round(environment, passed, turns, left_out, layout.flagged(own), alike)
