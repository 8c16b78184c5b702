"""What a run cost and how its calls ended, read from the journal."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from sparring.engine.journal import PREFLIGHT, Journal
from sparring.models.types import Outcome
from sparring.text import count_of

# The key of the journal's `meta` that holds the last call before an execution that did all of its work.
# A call up to there which still has no reply is one that the config no longer asks for.
SUPERSEDED = "superseded"
_MANY = 0.05
_TOKENS = ("input_tokens", "output_tokens", "cached_tokens", "cache_written_tokens", "reasoning_tokens")
_SUMS = ", ".join(f"total({column})" for column in _TOKENS)


class Spend(msgspec.Struct):
    """Dollars and tokens. `total` is None if a call's cost is unknown, and `at_most` if it has no bound."""

    total: float | None = 0.0
    known: float = 0.0
    at_most: float | None = 0.0
    calls: int = 0
    unknown_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_written_tokens: int = 0
    reasoning_tokens: int = 0

    def add(self, calls: int, known: float, unknown: int, bounded: int, held: float, *tokens: float) -> None:
        self.calls += calls
        self.known += known
        self.unknown_calls += unknown
        self.total = None if self.unknown_calls else self.known
        self.at_most = None if self.at_most is None or bounded < unknown else self.at_most + known + held
        for name, count in zip(_TOKENS, tokens, strict=False):
            setattr(self, name, getattr(self, name) + int(count))

    def include(self, other: "Spend") -> None:
        """Add the spending of another run."""
        bounded, held = (0, 0.0) if other.at_most is None else (other.unknown_calls, other.at_most - other.known)
        tokens = [getattr(other, name) for name in _TOKENS]
        self.add(other.calls, other.known, other.unknown_calls, bounded, held, *tokens)


class Cost(Spend):
    """The whole run's spending, over all its executions."""

    by_model: dict[str, Spend] = {}
    by_stage: dict[str, Spend] = {}


class Accounts(msgspec.Struct):
    """`outcomes` counts each model's calls by kind: `error` are still missing, `retried` failed tries."""

    cost: Cost
    outcomes: dict[str, dict[str, int]]
    served: dict[str, list[str]]
    caps: dict[str, list[int]]
    warnings: list[str]


class Outlay(NamedTuple):
    """What one model's replies took. `dollars` is None if any has no price."""

    dollars: float | None = 0.0
    tokens: int = 0
    calls: int = 0


def spent_so_far(journal: Journal, guesses: Mapping[str, float]) -> float:
    """What counts against the budget. A call with neither a cost nor a bound counts as its model's guess."""
    rows = journal.db.execute(
        """SELECT model, total(dollars), total(dollars IS NULL) FROM (
               SELECT model, coalesce(cost, held) AS dollars FROM calls JOIN kinds ON kinds.id = kind
               UNION ALL SELECT model, held FROM reservations)
           GROUP BY model"""
    )
    return float(sum(dollars + unbounded * guesses.get(model, 0.0) for model, dollars, unbounded in rows))


def mean_usage(journal: Journal) -> list[tuple[str, str, int, float, float, float, float, float | None]]:
    """For each model and stage: its replies, their mean tokens in, out, cached and written to cache, and seconds."""
    query = """SELECT model, stage, count(*), avg(input_tokens), avg(output_tokens), avg(cached_tokens),
                      avg(cache_written_tokens), avg(iif(batched, NULL, millis)) / 1000
               FROM calls JOIN kinds ON kinds.id = kind WHERE content IS NOT NULL GROUP BY 1, 2"""
    return journal.db.execute(query).fetchall()


def overruns(journal: Journal) -> dict[str, float]:
    """By how much each model's calls have passed their bound."""
    query = """SELECT model, total(cost - held) FROM calls JOIN kinds ON kinds.id = kind
               WHERE cost > held GROUP BY model"""
    return dict(journal.db.execute(query))


def read_accounts(journal: Journal, names: Mapping[str, str]) -> Accounts:
    """`names` gives the name of each id. Models that have left the run still count in its cost."""
    cost = Cost()
    rows = journal.db.execute(
        f"""SELECT model, stage, count(content), total(cost), count(*) - count(cost),
                   total(cost IS NULL AND held IS NOT NULL), total(iif(cost IS NULL, held, 0)), {_SUMS}
            FROM calls JOIN kinds ON kinds.id = kind GROUP BY 1, 2
            UNION ALL SELECT model, stage, 0, 0, count(*), count(held), total(held), 0, 0, 0, 0, 0
            FROM reservations GROUP BY 1, 2 ORDER BY 1, 2"""
    )
    for model, stage, *amounts in rows:
        name = names.get(model, f"{model} (earlier)")
        for spend in (
            cost,
            cost.by_model.setdefault(name, Spend()),
            cost.by_stage.setdefault(stage, Spend()),
        ):
            spend.add(*amounts)

    outcomes = {name: dict.fromkeys([*map(str, Outcome), "retried"], 0) for name in names.values()}
    served: dict[str, list[str]] = {name: [] for name in names.values()}
    caps: dict[str, list[int]] = {name: [] for name in names.values()}
    noted: defaultdict[tuple[str, str], int] = defaultdict(int)
    query = "SELECT model, outcome, served, cap, warning, count(*) FROM calls JOIN kinds ON kinds.id = kind"
    for model, outcome, by, cap, warning, count in journal.db.execute(
        f"{query} WHERE stage != ? GROUP BY kind", (PREFLIGHT,)
    ):
        if model in names:
            name = names[model]
            outcomes[name]["retried" if outcome == Outcome.ERROR else outcome] += count
            served[name] = sorted({*served[name], "" if outcome == Outcome.ERROR else by} - {""})
            caps[name] = sorted({*caps[name], cap} - {0})
            noted[name, warning] += count

    warnings = [f"{name}: {count_of(n, 'call')} {text}." for (name, text), n in sorted(noted.items()) if text]
    last_errors = {}
    for model, _, count, detail in missing_calls(journal):
        if model in names:
            outcomes[names[model]]["error"] += count
            last_errors[names[model]] = detail
    for name, detail in sorted(last_errors.items()):
        failed = count_of(outcomes[name]["error"], "call")
        warnings.append(f"{name}: {failed} failed and count as missing. Last error: {detail}")
    for name, counts in outcomes.items():
        warnings += _doubts(name, counts, served[name], caps[name])
    for model in overruns(journal):
        warnings.append(
            f"{names.get(model, model)}: a call cost more than was reserved. The server may ignore caps, or be dearer."
        )
    return Accounts(cost, outcomes, served, caps, warnings)


def read_outlays(
    journal: Journal, names: Mapping[str, str], stages: Sequence[str], only: Sequence[int] | None
) -> dict[str, Outlay]:
    """By name, what each model's replies took in some stages, or else in all. `only` narrows that to these calls."""
    chosen = f"IN ({', '.join('?' * len(stages))})" if stages else "!= ?"
    chosen += "" if only is None else f" AND calls.id IN ({', '.join(map(str, only))})"
    rows = journal.db.execute(
        f"""SELECT model, iif(count(cost) = count(*), total(cost), NULL),
                   total(input_tokens) + total(output_tokens), count(*)
            FROM calls JOIN kinds ON kinds.id = kind WHERE content IS NOT NULL AND stage {chosen} GROUP BY model""",
        stages or [PREFLIGHT],
    )
    return {names[model]: Outlay(cost, int(tokens), calls) for model, cost, tokens, calls in rows if model in names}


def conversation_outlays(journal: Journal, lasts: Iterable[int]) -> dict[int, dict[str, float | None]]:
    """The `dollars` and `tokens` of the conversations that end in these calls. Either is None if a reply lacks it.

    A call that is part of several conversations counts in the earliest alone.
    """
    query = """WITH RECURSIVE chain(last, id) AS (
                   SELECT value, value FROM json_each(?)
                   UNION SELECT last, parent FROM chain JOIN calls USING (id) WHERE parent IS NOT NULL)
               SELECT last, iif(count(cost) = count(*), total(cost), NULL),
                      iif(count(tokens) = count(*), total(tokens), NULL)
               FROM (SELECT min(last) AS last, cost, nullif(input_tokens + output_tokens, 0) AS tokens
                     FROM chain JOIN calls USING (id) GROUP BY id)
               GROUP BY last"""
    rows = journal.db.execute(query, (json.dumps(list(lasts)),))
    return {last: {"dollars": dollars, "tokens": tokens} for last, dollars, tokens in rows}


def missing_calls(journal: Journal) -> list[tuple[str, str, int, str]]:
    """For each model and stage: the calls that failed and still need a reply, and their last error. Latest last."""
    rows = journal.db.execute(
        """SELECT model, stage, count(*), detail, max(last) FROM (
               SELECT model, stage, detail, max(lost.id) AS last FROM calls AS lost JOIN kinds ON kinds.id = kind
               WHERE content IS NULL AND stage != ? AND lost.id > ? AND NOT EXISTS (
                   SELECT 1 FROM calls WHERE scope = lost.scope AND position = lost.position
                   AND digest = lost.digest AND content IS NOT NULL)
               GROUP BY scope, position, digest)
           GROUP BY model, stage ORDER BY max(last)""",
        (PREFLIGHT, journal.meta(SUPERSEDED, int) or 0),
    )
    return [(model, stage, count, journal.text(detail)) for model, stage, count, detail, _ in rows.fetchall()]


def _doubts(name: str, counts: Mapping[str, int], served: list[str], caps: list[int]) -> list[str]:
    replies = sum(counts[outcome] for outcome in Outcome if outcome != Outcome.ERROR)
    doubts = []
    if counts[Outcome.TRUNCATED] > _MANY * replies:
        cap = f"the output cap of {caps[-1]:,} tokens" if caps else "the server's output cap"
        cut = f"{counts[Outcome.TRUNCATED] / replies:.0%} of its replies"
        doubts.append(f"{name}: {cap} cut off {cut}, which lowers its scores. Try a higher max_tokens.")
    if counts[Outcome.REFUSED] > _MANY * replies:
        doubts.append(
            f"{name}: {counts[Outcome.REFUSED] / replies:.0%} of its calls were refused, and count against it."
        )
    if counts[Outcome.TOO_LONG]:
        doubts.append(f"{name}: {count_of(counts[Outcome.TOO_LONG], 'prompt')} did not fit its context, and lost.")
    if len(served) > 1:
        doubts.append(f"{name}: more than one model answered under this name: {', '.join(served)}.")
    return doubts
