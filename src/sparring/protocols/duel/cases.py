"""The evidence of a duel."""

from collections.abc import Iterator

from sparring.engine.journal import Journal
from sparring.protocols.duel.layout import DuelJob
from sparring.report.evidence import Case


def cases(journal: Journal, job: DuelJob) -> Iterator[Case]:
    yield from ()
