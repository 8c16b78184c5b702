"""Keeps the default output cap of a run fair when it resumes with another budget or more models."""

from typing import NamedTuple

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.models.types import Outcome


class EarlierCap(NamedTuple):
    """The highest default cap of a run's stored calls, and whether it cut a reply off."""

    tokens: int
    has_cut: bool

    def next_cap(self, cap: int) -> int:
        """`cap` is what a new run would get. A run's cap never falls, and rises only until it has cut a reply."""
        return self.tokens if self.has_cut else max(self.tokens, cap)


def earlier_cap(journal: Journal, stored: Config) -> EarlierCap | None:
    """`stored` is the config of the run's last execution."""
    models = {model for model, name in stored.names.items() if not stored.models[name].max_tokens}
    kinds = journal.db.execute("SELECT model, cap, outcome FROM kinds WHERE cap > 0")
    caps = [EarlierCap(cap, outcome == Outcome.TRUNCATED) for model, cap, outcome in kinds if model in models]
    return max(caps, default=None)
