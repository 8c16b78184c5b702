"""How each model's calls ended in each stage, read from the journal."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from sparring.engine.accounts import SUPERSEDED, missing_calls
from sparring.engine.journal import PREFLIGHT, Journal
from sparring.models.types import Outcome


class Example(NamedTuple):
    """The texts of one call. `detail` is what the service said of it."""

    content: str
    reasoning: str
    detail: str


@dataclass
class Outcomes:
    """One model's calls in one stage. `error` counts the calls that still have no reply, and not their tries."""

    counts: Counter[Outcome] = field(default_factory=Counter)
    first_calls: dict[Outcome, int] = field(default_factory=dict)
    last_error: str = ""

    def example(self, journal: Journal, outcome: Outcome) -> Example:
        if outcome == Outcome.ERROR:
            return Example("", "", self.last_error)
        query = "SELECT content, reasoning, detail FROM calls WHERE id = ?"
        return Example(*map(journal.text, journal.db.execute(query, (self.first_calls[outcome],)).fetchone()))


def outcomes_by_stage(journal: Journal) -> dict[str, dict[str, Outcomes]]:
    """By model, and then by stage."""
    found: defaultdict[str, defaultdict[str, Outcomes]] = defaultdict(lambda: defaultdict(Outcomes))
    query = """SELECT model, stage, outcome, count(*), min(calls.id) FROM calls JOIN kinds ON kinds.id = kind
               WHERE content IS NOT NULL AND stage != ? GROUP BY 1, 2, 3"""
    for model, stage, outcome, count, first in journal.db.execute(query, (PREFLIGHT,)):
        found[model][stage].counts[Outcome(outcome)] = count
        found[model][stage].first_calls[Outcome(outcome)] = first
    for model, stage, count, error in missing_calls(journal):
        found[model][stage].counts[Outcome.ERROR] = count
        found[model][stage].last_error = error
    return {model: dict(stages) for model, stages in found.items()}


def failed_tries(journal: Journal) -> dict[str, tuple[int, str]]:
    """By model, the tries that got an error or an empty response, and the last one's error. A 429 is not one."""
    query = """SELECT model, count(*), detail, max(calls.id) FROM calls JOIN kinds ON kinds.id = kind
               WHERE content IS NULL AND finish = 'transient' AND stage != ? AND calls.id > ? GROUP BY model"""
    rows = journal.db.execute(query, (PREFLIGHT, journal.meta(SUPERSEDED, int) or 0)).fetchall()
    return {model: (count, journal.text(detail)) for model, count, detail, _ in rows}
