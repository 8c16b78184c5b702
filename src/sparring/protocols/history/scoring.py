"""From marks to estimates. The sample is the sampling unit, however often it was answered."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from sparring.models.types import Outcome
from sparring.protocols.history import layout
from sparring.protocols.history.board import Board, Mark
from sparring.protocols.history.simulator.mistakes import CLASSES
from sparring.stats.agreement import fleiss_kappa
from sparring.stats.intervals import Estimate, Share, difference, share
from sparring.stats.ranks import ranking
from sparring.stats.rates import rate

Units = Sequence[Sequence[Mark]]
UNEXPLAINED = "unexplained"
_LOSSES = (Outcome.TOO_LONG, Outcome.TRUNCATED, Outcome.REFUSED, Outcome.EMPTY, Outcome.UNPARSED)


def score(board: Board) -> dict[str, Any]:
    settings, names = board.job.settings, board.job.config.names
    groups = {
        "tiers": _places(str(slot.tier) for slot in board.slots),
        "families": _places(facts.family if facts else None for facts in board.facts),
        "worlds": _places(facts.world if facts else None for facts in board.facts),
    }
    classified = [place for place, slot in enumerate(board.slots) if layout.is_classified(slot, settings)]

    def model(units: Units) -> dict[str, Any]:
        parts = {
            by: {name: _tally([units[place] for place in places], settings.repeats) for name, places in group.items()}
            for by, group in groups.items()
        }
        failures = _failures([units[place] for place in classified])
        return {**_tally(units, settings.repeats), **parts, "failures": failures}

    return {
        "scoring": settings.scoring,
        "repeats": settings.repeats,
        "samples": {tier: len(places) for tier, places in groups["tiers"].items()},
        "models": {names[player]: model(units) for player, units in board.marks.items()},
        **_standings({names[player]: units for player, units in board.marks.items() if any(units)}),
        "judging": _judging(board) if settings.judged else None,
    }


def _places(labels: Iterable[str | None]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, label in enumerate(labels):
        if label is not None:
            places[label].append(place)
    return dict(sorted(places.items()))


def _average(units: Units) -> Share:
    means = [fmean(mark.correct for mark in unit) if unit else math.nan for unit in units]
    return Share.of_units(means, sum(map(len, units)))


def _rate(units: Units, holds: Callable[[Mark], object]) -> Estimate | None:
    return rate((bool(holds(mark)) for mark in unit) for unit in units)


def _tally(units: Units, repeats: int) -> dict[str, Any]:
    """`pass` needs all of a sample's repeats. `bounds` hold whatever the missing answers turn out to be."""
    marks, planned = [mark for unit in units for mark in unit], len(units) * repeats
    correct, outcomes = sum(mark.correct for mark in marks), Counter(mark.attempt.outcome for mark in marks)
    passes = [float(any(mark.correct for mark in unit)) for unit in units if len(unit) == repeats]
    fitting = [[mark for mark in unit if mark.attempt.outcome != Outcome.TOO_LONG] for unit in units]
    return {
        "avg": share(_average(units)),
        "pass": share(Share.of_units(passes, len(passes))),
        "avg_fitting": share(_average(fitting)),
        "scored": len(marks),
        "planned": planned,
        "bounds": [correct / planned, (correct + planned - len(marks)) / planned],
        "correct": correct,
        "wrong": outcomes[Outcome.ANSWERED] - correct,
        **{outcome.value: outcomes[outcome] for outcome in _LOSSES},
    }


def _standings(players: dict[str, Units]) -> dict[str, Any]:
    """Models are compared only on the samples that all of them have answered."""
    shared = [place for place, units in enumerate(zip(*players.values(), strict=True)) if all(units)]
    shares = {name: _average([units[place] for place in shared]) for name, units in players.items() if shared}
    places = ranking(
        {name: each.mean for name, each in shares.items()}, lambda a, b, level: difference(shares[a], shares[b], level)
    )
    gaps = [
        {"first": a.name, "second": b.name, "gap": difference(shares[a.name], shares[b.name])}
        for a, b in itertools.combinations(places, 2)
    ]
    return {"ranking": places, "gaps": gaps, "shared_samples": len(shared)}


def _executed(mark: Mark) -> str | None:
    return mark.cause.failure if mark.cause else None


def class_of(mark: Mark) -> str:
    return _executed(mark) or (mark.ruling and mark.ruling.failure) or UNEXPLAINED


def is_examined(mark: Mark) -> bool:
    """Whether it is a wrong answer that has a class. One that only the judges find wrong needs no replay."""
    return not mark.correct and bool(mark.cause or mark.attempt.correct)


def _failures(units: Units) -> dict[str, Any]:
    """Shares of the wrong answers that were examined."""
    wrong = [list(filter(is_examined, unit)) for unit in units]
    mistakes = Counter(mark.cause.mistake for unit in wrong for mark in unit if mark.cause and mark.cause.mistake)

    def of_class(name: str) -> Estimate | None:
        return _rate(wrong, lambda mark: class_of(mark) == name)

    return {
        "examined": sum(map(len, wrong)),
        "classes": {name: of_class(name) for name in (*CLASSES, UNEXPLAINED)},
        "by_execution": _rate(wrong, _executed),
        "by_chance": _rate(wrong, lambda mark: mark.cause and mark.cause.decoy_matched),
        "by_checklist": _rate(wrong, lambda mark: not _executed(mark) and class_of(mark) != UNEXPLAINED),
        "mistakes": dict(sorted(mistakes.items(), key=lambda pair: (-pair[1], pair[0]))),
    }


def _judging(board: Board) -> dict[str, Any]:
    """The judges against each other, and against scoring by value."""
    names, panels = board.job.config.names, layout.panels(board.job)
    samples = zip(*board.marks.values(), strict=True)
    units = [[mark for unit in each for mark in unit if mark.ruling] for each in samples]
    ballots = [(place, m.ruling.votes) for place, unit in enumerate(units) for m in unit if m.ruling]

    def record(judge: str) -> dict[str, Any]:
        """The judge's votes, taken as if it had decided alone."""
        return _against_value(
            [
                [
                    mark._replace(correct=vote.verdict == "CORRECT")
                    for mark in unit
                    for vote in (mark.ruling.votes if mark.ruling else ())
                    if vote.judge == judge
                ]
                for unit in units
            ]
        )

    verdicts = [[vote.verdict for vote in votes] for _, votes in ballots]
    return {
        **_against_value(units),
        "fleiss_kappa": fleiss_kappa(verdicts, [place for place, _ in ballots]) if ballots else None,
        "judges": {names[judge]: record(judge) for judge in layout.judges(board.job)},
        "panels": {names[player]: [names[judge] for judge in panel] for player, panel in panels.items()},
        "self_judged": [names[player] for player, panel in panels.items() if player in panel],
        "avg_by_value": {
            names[player]: share(_average([[m._replace(correct=m.attempt.correct) for m in unit] for unit in each]))
            for player, each in board.marks.items()
        },
    }


def _against_value(units: Units) -> dict[str, Any]:
    right, wrong = ([[m for m in unit if m.attempt.correct == side] for unit in units] for side in (True, False))
    return {
        "verdicts": sum(map(len, units)),
        "agrees_with_value": _rate(units, lambda mark: mark.correct == mark.attempt.correct),
        "passes_wrong_values": _rate(wrong, lambda mark: mark.correct),
        "fails_right_values": _rate(right, lambda mark: not mark.correct),
    }
