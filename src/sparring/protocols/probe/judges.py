"""How far a run's judges can be trusted: their agreement, their bias toward themselves, and their record."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparring.engine.scores import Vote
from sparring.protocols.probe.board import Board
from sparring.protocols.probe.judging import passes
from sparring.protocols.probe.points import tally
from sparring.protocols.probe.records import Attempt
from sparring.stats.agreement import fleiss_kappa
from sparring.stats.intervals import Estimate, contrast, paired_change
from sparring.stats.rates import rate

_FAVOURS = ("VALID", "CORRECT")


class Ballot(NamedTuple):
    """One panel's votes on `author`'s question or answer. `truth` is known only where a program decided."""

    stage: str
    author: str
    involved: tuple[str, ...]
    votes: Sequence[Vote]
    truth: bool | None


def _ballots(board: Board) -> Iterator[Ballot]:
    def graded(attempt: Attempt, involved: tuple[str, ...], kind: str) -> Ballot:
        return Ballot("grade", attempt.model, involved, attempt.votes, None if kind == "judged" else attempt.correct)

    for match, rounds in board.matches.items():
        involved = (match.questioner, match.answerer)
        for round_ in rounds:
            if round_.review and round_.question:
                truth = False if round_.status == "refuted" else None
                yield Ballot("validate", match.questioner, involved, round_.review.votes, truth)
                yield from (graded(a, involved, round_.question.kind) for a in (round_.attempt, round_.own) if a)
    for exchange in board.exchanges if board.suite else ():
        yield graded(exchange.attempt, (exchange.attempt.model,), exchange.question.kind)


def judging(board: Board, names: Mapping[str, str]) -> dict[str, Any]:
    ballots = [ballot for ballot in _ballots(board) if ballot.votes]
    stages = {stage: [ballot for ballot in ballots if ballot.stage == stage] for stage in ("validate", "grade")}
    refuted, executed = ([ballot for ballot in stages[stage] if ballot.truth is not None] for stage in stages)
    voters = sorted({vote.judge for ballot in ballots for vote in ballot.votes})
    return {
        "judges": {names.get(judge, judge): _record(judge, ballots) for judge in voters},
        "fleiss_kappa": {
            stage: fleiss_kappa([[vote.verdict for vote in ballot.votes] for ballot in given])
            for stage, given in stages.items()
        },
        "against_execution": {
            "grades": rate([passes(b.votes, board.layout.settings) != b.truth] for b in executed),
            "refuted_questions_passed": rate([all(vote.verdict == "VALID" for vote in b.votes)] for b in refuted),
        },
    }


def _record(judge: str, ballots: Sequence[Ballot]) -> dict[str, Any]:
    cast = [(ballot, vote.verdict in _FAVOURS) for ballot in ballots for vote in ballot.votes if vote.judge == judge]
    own, others = (_leniency(judge, [c for c in cast if (c[0].author == judge) == mine]) for mine in (True, False))
    return {
        "votes": len(cast),
        "votes_in_own_matches": sum(judge in ballot.involved for ballot, _ in cast),
        "veto_rate": rate([not favours] for ballot, favours in cast if ballot.stage == "validate"),
        "against_execution": rate([favours != ballot.truth] for ballot, favours in cast if ballot.truth is not None),
        "self_bias": contrast(own, others) if own and others else own,
    }


def _leniency(judge: str, cast: Sequence[tuple[Ballot, bool]]) -> Estimate | None:
    """Its vote less the other judges' on the same item, which holds the item's difficulty equal."""
    pairs = [
        (float(np.mean(rest)), float(favours))
        for ballot, favours in cast
        if (rest := [vote.verdict in _FAVOURS for vote in ballot.votes if vote.judge != judge])
    ]
    return paired_change(*np.array(pairs).T) if pairs else None


def anchors(board: Board) -> dict[str, float] | None:
    """The share of all points, won or lost, that programs decided and that judges did. A broken reply is neither."""
    amounts = {"executed": 0.0, "judged": 0.0}
    for rounds in board.matches.values():
        for round_, points in zip(rounds, tally(rounds, board.layout.settings), strict=True):
            if round_.question:
                judged = round_.status == "invalid" or (round_.question.kind == "judged" and round_.attempt)
                amounts["judged" if judged else "executed"] += abs(points.questioner) + points.answerer
    for exchange in board.exchanges if board.suite else ():
        amounts["judged" if board.is_judged(exchange) else "executed"] += 1
    total = sum(amounts.values())
    return {anchor: amount / total for anchor, amount in amounts.items()} if total else None
