"""Attempts at coding problems, whether they were made to select a problem or to score on it."""

from collections.abc import Iterator

from sparring.engine.journal import Journal
from sparring.export.rollouts import Reader
from sparring.protocols.evolve.history import histories
from sparring.protocols.evolve.layout import EvolveJob, home, problem_scope
from sparring.protocols.evolve.records import Attempt
from sparring.results.rollouts import Group, passed_or_not


def groups(journal: Journal, job: EvolveJob) -> Iterator[Group]:
    """A problem's task is its first ancestor, so that a whole line is held out together."""
    for story in histories(journal, job):
        problems = [story.given, *(candidate.problem for _, candidate in story.candidates if candidate.problem)]
        for scope in dict.fromkeys(map(problem_scope, problems)):
            attempts = journal.records(Attempt, (*home(story.given), *scope))
            yield Group(story.given.seed, scope[-1], [passed_or_not(each.call, not each.failure) for each in attempts])


READER = Reader(groups, lambda stage: stage == "evolve.solve")
