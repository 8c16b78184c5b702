"""The time, tokens and dollars that one piece of work took, read from the journal."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from sparring.engine.journal import Journal


class Effort(NamedTuple):
    """A sum is None if any of its calls left it unknown."""

    seconds: float
    tokens: int | None
    cost: float | None


def effort_of(journal: Journal, calls: Iterable[int]) -> Effort:
    """The sums over these calls alone, so without the tries that the plumbing lost."""
    query = """SELECT millis, input_tokens + output_tokens, cost FROM calls
               WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"""
    rows = journal.db.execute(query, (json.dumps(list(calls)),)).fetchall()
    millis, tokens, costs = ([row[column] for row in rows] for column in range(3))
    return Effort(sum(millis) / 1000, None if None in tokens else sum(tokens), None if None in costs else sum(costs))
