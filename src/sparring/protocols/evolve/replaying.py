"""Runs the recorded code again, and works out again what was decided from it."""

from collections.abc import AsyncIterator, Iterator

from sparring.engine.journal import Journal
from sparring.engine.offline import Misreading
from sparring.protocols.evolve.completion import completed
from sparring.protocols.evolve.history import History, attempts, histories
from sparring.protocols.evolve.layout import EvolveJob, home, problem_scope
from sparring.protocols.evolve.marking import mark
from sparring.protocols.evolve.records import Attempt, Candidate, Marked, Problem, Purpose
from sparring.protocols.evolve.replies import Check
from sparring.protocols.evolve.selection import confirmation_of, contest_of, fate_of, parents_purpose
from sparring.protocols.evolve.triangulation import triangulate
from sparring.sandbox import Sandbox


async def replay(journal: Journal, job: EvolveJob, box: Sandbox) -> tuple[int, list[str]]:
    findings = [finding for story in histories(journal, job) async for finding in _replay(journal, job, box, story)]
    return len(findings), [finding for finding in findings if finding]


async def _replay(journal: Journal, job: EvolveJob, box: Sandbox, story: History) -> AsyncIterator[str]:
    """For each thing that is tried again, what is wrong with it, or nothing."""
    cpu, parent = job.settings.cpu_seconds, story.given
    for problem in [story.given, *(candidate.problem for _, candidate in story.candidates if candidate.problem)]:
        verdict = await mark(box, problem, problem.solution, cpu)
        yield f"{problem.name}: its own solution fails: {verdict.detail}." if verdict.failure else ""
        async for finding in _replay_attempts(journal, box, story.given, problem, cpu):
            yield finding
    for _, candidate in story.candidates:
        if child := candidate.problem:
            checks = {checker: Check(code) for checker, code in candidate.checkers.items()}
            fault = await triangulate(box, child, checks, cpu)
            yield f"{child.name}: it fails triangulation, with the blame on: {fault.blame}." if fault else ""
            yield " ".join(_reselect(journal, job, story.given, parent, child, candidate))
            parent = child if candidate.accepted else parent


async def _replay_attempts(
    journal: Journal, box: Sandbox, given: Problem, problem: Problem, cpu: float
) -> AsyncIterator[str]:
    scope, failures = (*home(given), *problem_scope(problem)), dict[str, str | None]()
    for attempt in journal.records(Attempt, scope):
        place, marked = f"{problem.name}, call {attempt.call}", journal.record(Marked, scope, attempt.marked or "")
        if attempt.marked is None or marked is None:
            yield f"{place}: it is recorded as a pass, but has no code." if attempt.failure is None else ""
            continue
        if attempt.marked not in failures:
            failures[attempt.marked] = (await mark(box, problem, completed(problem, marked.code), cpu)).failure
        was, now = attempt.failure or "passed", failures[attempt.marked] or "passed"
        differs = (was == "passed") != (now == "passed")
        fault = f"{place}: it is recorded as '{was}', but running its code gives '{now}'."
        # Leaving out a demonstration can only turn a failure into a pass.
        yield (fault if attempt.failure is None else Misreading(fault)) if differs else ""


def _reselect(
    journal: Journal, job: EvolveJob, given: Problem, parent: Problem, child: Problem, candidate: Candidate
) -> Iterator[str]:
    def passes(problem: Problem, purpose: Purpose, count: int | None) -> list[bool]:
        scope = (*home(given), *problem_scope(problem))
        made = (attempts(journal, job, scope, purpose, model, count) for model in candidate.panel)
        return [attempt.failure is None for each in made for attempt in each]

    for purpose, contest in candidate.contests.items():
        test = candidate.confirmation if purpose == "confirm" else None
        count = test.pairs // len(candidate.panel) if test else None
        sides = (
            passes(child, purpose, count),
            passes(parent, parents_purpose(given, parent) if test else purpose, count),
        )
        if contest_of(*sides) != contest or (test and confirmation_of(*sides, test.needed) != test):
            yield f"{child.name}: its attempts do not give the pass rates recorded for '{purpose}'."
    if (fate := fate_of(job.settings, candidate.contests, candidate.margin, candidate.confirmation)) != candidate.fate:
        yield f"{child.name}: it is recorded as '{candidate.fate}', but its pass rates make it '{fate}'."
