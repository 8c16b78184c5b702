"""A run's scores, from its records alone."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, get_args

from sparring.protocols.probe import behaviour, judges
from sparring.protocols.probe.board import Board
from sparring.protocols.probe.points import tally
from sparring.protocols.probe.records import DIMENSIONS, Exchange, Status
from sparring.protocols.probe.standings import Played, rate_players
from sparring.stats.agreement import spearman
from sparring.stats.intervals import Share, difference, share
from sparring.stats.ranks import Place, ranking
from sparring.stats.rates import pooled, rate


def score(board: Board, names: Mapping[str, str]) -> dict[str, Any]:
    settings = board.layout.settings
    standings = rate_players(_finished(board, names), settings)
    answered = {player: [e for e in board.exchanges if e.attempt.model == player] for player in board.layout.players}
    models = {
        names[player]: {
            "rating": standings.ratings.get(names[player]),
            "tier": standings.tiers.get(names[player]),
            "elo": standings.elo.get(names[player]),
            **_points(board, player, exchanges),
            **_answering(board, player, exchanges, names),
            **behaviour.questioning(board.asked_by(player), settings),
            "asked": _statuses([r.status for rounds in board.asked_by(player) for r in rounds]),
        }
        for player, exchanges in answered.items()
    }
    compared = [name for name in settings.reference if name in standings.ratings and len(standings.groups) == 1]
    return {
        "mode": "suite" if settings.questions else settings.mode,
        "models": models,
        "ranking": _by_accuracy(board, names) if board.suite else standings.places,
        "groups": standings.groups,
        "matchups": standings.matchups,
        "matches": sum(map(board.is_finished, board.matches)),
        "rounds": sum(1 for _ in board.rounds()),
        "planned": {"matches": len(board.matches), "rounds": len(board.matches) * settings.rounds},
        "questions": len(board.suite) or len({exchange.question.key for exchange in board.exchanges}),
        "anchors": judges.anchors(board),
        **judges.judging(board, names),
        "relabelled": rate(
            [
                r.review.dimension != r.question.dimension
                for r in rounds
                if r.question and r.review and r.review.dimension
            ]
            for rounds in board.matches.values()
        ),
        "spearman": spearman([standings.ratings[n].value for n in compared], [settings.reference[n] for n in compared]),
    }


def _finished(board: Board, names: Mapping[str, str]) -> list[Played]:
    """The matchups whose two matches are both finished, in the order of Elo's updates."""
    pairs = list(board.layout.matchups())
    if board.layout.settings.elo_order == "pairs":
        order = {pair: at for at, pair in enumerate(itertools.combinations(board.layout.players, 2))}
        pairs.sort(key=lambda both: order[both[0].questioner, both[0].answerer])
    return [
        Played(
            names[there.questioner], names[back.questioner], there.matchup, board.matches[there], board.matches[back]
        )
        for there, back in pairs
        if board.is_finished(there) and board.is_finished(back)
    ]


def _points(board: Board, player: str, answered: Sequence[Exchange]) -> dict[str, float]:
    asking = sum(p.questioner for rounds in board.asked_by(player) for p in tally(rounds, board.layout.settings))
    answering = sum(exchange.attempt.correct for exchange in answered)
    return {"points": float(asking + answering), "points_asking": float(asking), "points_answering": float(answering)}


def _statuses(statuses: Sequence[Status]) -> dict[str, int]:
    return dict.fromkeys(get_args(Status), 0) | Counter(statuses)


def _accuracy(exchanges: Sequence[Exchange], dimensions: Collection[str]) -> Share:
    """Every unit keeps its place, so that two such shares are paired."""
    by_unit: dict[str, list[bool]] = {exchange.unit: [] for exchange in exchanges}
    for exchange in exchanges:
        by_unit[exchange.unit] += [exchange.attempt.correct] * (exchange.dimension in dimensions)
    return pooled(by_unit.values())


def _weakness(exchanges: Sequence[Exchange]) -> dict[str, Any]:
    """The weakest dimension is the one most surely behind the rest, allowing for its having been picked."""
    met = dict.fromkeys([*DIMENSIONS, *sorted(exchange.dimension for exchange in exchanges)])
    shares = {name: _accuracy(exchanges, [name]) for name in met}
    gaps = {
        name: difference(_accuracy(exchanges, met.keys() - {name}), shares[name], 1 - 0.05 / len(met)) for name in met
    }
    behind = {name: gap for name, gap in gaps.items() if gap and gap.value > 0}
    weakest = max(behind, key=lambda name: (behind[name].low, behind[name].value), default="")
    return {
        "accuracy": share(_accuracy(exchanges, met)),
        "dimensions": {name: share(each) for name, each in shares.items()},
        "weakest": weakest or None,
        "weakest_gap": behind.get(weakest),
    }


def _answering(board: Board, player: str, exchanges: Sequence[Exchange], names: Mapping[str, str]) -> dict[str, Any]:
    faced = [rounds for match, rounds in board.matches.items() if match.answerer == player]
    planned = len(board.suite) or len(faced) * board.layout.settings.rounds
    settled = sum(map(len, faced)) if faced else len(exchanges)
    right, at_most = sum(e.attempt.correct for e in exchanges), len(exchanges) + planned - settled
    return {
        **_weakness(exchanges),
        "coverage": {
            "planned": planned,
            "settled": settled,
            "scored": len(exchanges),
            "bounds": [right / at_most, (right + planned - settled) / at_most] if at_most else None,
        },
        "missed": [
            {
                "id": e.question.key,
                "dimension": e.dimension,
                "question": e.question.text,
                "answer": e.question.answer,
                "given": e.attempt.answer,
                "outcome": e.attempt.outcome,
                "asked_by": names.get(e.questioner or ""),
                "anchor": "judged" if board.is_judged(e) else "executed",
            }
            for e in exchanges
            if not e.attempt.correct
        ],
    }


def _by_accuracy(board: Board, names: Mapping[str, str]) -> list[Place]:
    """On the questions that all have answered."""
    marks: dict[str, dict[str, bool]] = defaultdict(dict)
    for exchange in board.exchanges:
        marks[names[exchange.attempt.model]][exchange.unit] = exchange.attempt.correct
    shared = [question.key for question in board.suite if all(question.key in each for each in marks.values())]
    shares = {name: pooled([each[key]] for key in shared) for name, each in marks.items() if shared}
    return ranking({n: s.mean for n, s in shares.items()}, lambda a, b, level: difference(shares[a], shares[b], level))
