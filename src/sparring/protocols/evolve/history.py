"""Reads back from the journal what became of each given problem."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from sparring.engine.journal import Journal, Scope
from sparring.protocols.evolve.admission import sound_problems
from sparring.protocols.evolve.layout import EvolveJob, Layout, attempt_scope, candidate_scope, home, problem_scope
from sparring.protocols.evolve.records import PARENT_TOO_HARD, Attempt, Candidate, Problem, Purpose


@dataclass
class History:
    """`before` and `after` hold each solver's scoring attempts on the given problem and on its `head`."""

    given: Problem
    head: Problem
    candidates: list[tuple[int, Candidate]]  # each with its generation
    before: dict[str, list[Attempt]]
    after: dict[str, list[Attempt]]
    too_hard: bool  # the panel failed its head too often for any child to be accepted

    @property
    def evolved(self) -> bool:
        return self.head is not self.given


def histories(journal: Journal, job: EvolveJob) -> list[History]:
    layout, found = Layout.of(job), []
    for given in sound_problems(job.sources, job.settings):
        recorded = list(_candidates(journal, job, given, layout.revision(given)))
        candidates = [(generation, each) for generation, each in recorded if each.fate != PARENT_TOO_HARD]
        head = next((c.problem for _, c in reversed(candidates) if c.accepted and c.problem), given)
        before, after = (
            {
                job.config.names[model]: attempts(journal, job, (*home(given), *problem_scope(each)), "score", model)
                for model in layout.roles.solvers
            }
            for each in (given, head)
        )
        found.append(History(given, head, candidates, before, after, len(candidates) < len(recorded)))
    return found


def _candidates(journal: Journal, job: EvolveJob, given: Problem, key: str) -> Iterator[tuple[int, Candidate]]:
    for generation in range(1, job.settings.generations + 1):
        for number in range(1, job.settings.candidates + 1):
            if candidate := journal.record(Candidate, (*home(given), *candidate_scope(generation, number)), key):
                yield generation, candidate


def attempts(
    journal: Journal, job: EvolveJob, problem: Scope, purpose: Purpose, model: str, count: int | None = None
) -> list[Attempt]:
    """The first `count` attempts, or else those of one round."""
    scopes = ((*problem, *attempt_scope(purpose, model, n + 1)) for n in range(count or job.settings.attempts))
    return [attempt for scope in scopes if (attempt := journal.record(Attempt, scope))]


def rate(made: Sequence[Attempt]) -> float | None:
    return fmean(attempt.failure is None for attempt in made) if made else None
