"""The evidence of an evolve run: each given problem, each candidate, and each attempt at either."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from sparring.engine.journal import Journal
from sparring.engine.lookups import Conversations
from sparring.protocols.evolve.history import History, attempts, histories
from sparring.protocols.evolve.layout import EvolveJob, candidate_scope, home, problem_scope
from sparring.protocols.evolve.records import Attempt, Candidate, Marked, Problem, Purpose
from sparring.report.evidence import Case, Pane, Where
from sparring.report.sections import percent
from sparring.results.cases import NOBODY, diff_pane
from sparring.results.tables import spaced, yes_no
from sparring.text import count_of

SCORING: Where = {"kind": "attempt", "purpose": "score"}
_CHECKERS = {"brute": "The brute force", "oracle": "The oracle"}
_Made = Mapping[tuple[Purpose, str], Sequence[Attempt]]  # by purpose and player


class Offspring(NamedTuple):
    """A candidate in its place. `number` counts from 1 in its generation."""

    generation: int
    number: int
    parent: Problem
    candidate: Candidate


def offspring(story: History) -> Iterator[Offspring]:
    parent, last, number = story.given, 0, 0
    for generation, candidate in story.candidates:
        last, number = generation, number + 1 if generation == last else 1
        yield Offspring(generation, number, parent, candidate)
        if candidate.accepted and candidate.problem:
            parent = candidate.problem


def cases(journal: Journal, job: EvolveJob) -> Iterator[Case]:
    talks = Conversations(journal)
    found = (case for story in histories(journal, job) for case in _Line(journal, job, talks, story).cases())
    return iter(found)


class _Line:
    """A given problem and all that came of it."""

    def __init__(self, journal: Journal, job: EvolveJob, talks: Conversations, story: History) -> None:
        self.journal, self.job, self.talks, self.story = journal, job, talks, story
        self.names, self.home = job.config.names, home(story.given)

    def cases(self) -> Iterator[Case]:
        given, made = self.story.given, self.made(self.story.given)
        fate = "evolved" if self.story.evolved else "already hard" if self.story.too_hard else "not evolved"
        facets = {"kind": "problem", "model": NOBODY, "outcome": "admitted", "problem": given.name}
        yield Case("/".join(self.home), f"{given.name}, as given: {fate}", facets, [*self.problem(given, made)])
        yield from self.attempts(given, made)
        for child in offspring(self.story):
            problem = child.candidate.problem
            made = self.made(problem) if problem else {}
            yield self.candidate(child, made)
            yield from self.attempts(problem, made) if problem else ()

    def made(self, problem: Problem) -> _Made:
        scope = (*self.home, *problem_scope(problem))
        return {
            (purpose, player): attempts(
                self.journal, self.job, scope, purpose, player, len(self.journal.children((*scope, purpose, player)))
            )
            for purpose in get_args(Purpose)
            for player in self.journal.children((*scope, purpose))
        }

    def problem(self, problem: Problem, made: _Made) -> Iterator[Pane]:
        yield Pane("Statement", text=problem.statement)
        tests = count_of(len(problem.tests), "test") if problem.tests else "a script of asserts"
        yield Pane("Solution", text=problem.solution, form="code", verdict=f"marked by {tests}")
        lines = [
            f"{self.names.get(player, player)}, to {purpose}: " + ", ".join(_outcome(attempt) for attempt in each)
            for (purpose, player), each in made.items()
            if each
        ]
        if lines:
            yield Pane("Attempts", text="\n".join(lines))

    def candidate(self, child: Offspring, made: _Made) -> Case:
        generation, number, parent, candidate = child
        scope = (*self.home, *candidate_scope(generation, number))
        talks = sorted(self.talks.under(*scope), key=lambda talk: len(talk.scope))  # the mutator's comes first
        panes = [Pane("Idea and checks", text="\n\n".join(_checks(candidate)), verdict=candidate.fate)]
        if problem := candidate.problem:
            panes += [diff_pane("The solution against its parent's", parent.solution, problem.solution)]
            panes += [diff_pane("The statement against its parent's", parent.statement, problem.statement)]
            panes += self.problem(problem, made)
        for talk in talks:
            role = _CHECKERS.get(talk.stage.removeprefix("evolve."), "The mutation")
            panes.append(Pane(f"{role}, by {self.names.get(talk.model, talk.model)}", talk.call))
        mutator = problem.lineage[-1].mutator if problem else talks[0].model if talks else NOBODY
        facets = {"kind": "candidate", "model": self.names.get(mutator, mutator), "problem": self.story.given.name}
        facets |= {"generation": str(generation)}
        facets |= {"outcome": candidate.fate, "mutation": candidate.kind or "none", "triangulated": yes_no(problem)}
        facets |= {f"{fault.blame} at fault": "yes" for fault in candidate.faults}
        title = f"{self.story.given.name}, generation {generation}, candidate {number}: {candidate.fate}"
        return Case("/".join(scope), title, facets, panes)

    def attempts(self, problem: Problem, made: _Made) -> Iterator[Case]:
        story, scope = self.story, (*self.home, *problem_scope(problem))
        version = "given" if problem is story.given else "renewed" if problem is story.head else "other candidate"
        facets = {"kind": "attempt", "problem": story.given.name, "version": version, "evolved": yes_no(story.evolved)}
        for (purpose, player), each in made.items():
            name = self.names.get(player, player)
            for attempt in each:
                outcome, panes = _outcome(attempt), []
                if attempt.marked and (marked := self.journal.record(Marked, scope, attempt.marked)):
                    panes.append(Pane("Its code", None, marked.code, "code", marked.verdict.detail or outcome))
                panes += [Pane("The conversation", attempt.call, verdict=outcome)]
                panes += [Pane("The reference solution", text=problem.solution, form="code")]
                yield Case(
                    "/".join((*scope, purpose, player, f"call {attempt.call}")),
                    f"{name} on {problem.name}, to {purpose}: {outcome}",
                    {**facets, "model": name, "outcome": outcome, "purpose": purpose},
                    panes,
                )


def _outcome(attempt: Attempt) -> str:
    return spaced(attempt.failure or "passed")


def _checks(candidate: Candidate) -> Iterator[str]:
    yield f"Idea ({candidate.kind}): {candidate.idea}" if candidate.kind else "The mutator sent no usable mutation."
    yield from (f"A fault was found ({fault.blame}). {fault.detail}" for fault in candidate.faults)
    if candidate.problem:
        yield "In the end, a brute force and an oracle, written from the statement alone, agree with the solution."
    for purpose, contest in candidate.contests.items():
        yield f"To {purpose}: the panel passed {percent(contest.child)}%, and {percent(contest.parent)}% on its parent."
    if found := candidate.confirmation:
        pairs = count_of(found.pairs, "pair")
        yield f"Of {pairs} of fresh attempts, {found.harder} failed only on it, and {found.easier} only on its parent."
