"""The two rulers of agreement, the program's and the judges', and the metrics that are read from them."""

import itertools
from collections.abc import Sequence
from statistics import fmean

from sparring.protocols.mediate.deals import carried
from sparring.protocols.mediate.records import Ending, Rating, Turn
from sparring.protocols.mediate.scenarios import Deal, Scenario

_WITHOUT_A_DEAL = 0.5  # the most agreement that positions alone can show
_FALL, _PATIENCE, _HORIZON = 0.1, 10, 5  # the published constants


def standing(turns: Sequence[Turn]) -> dict[int, Turn]:
    """By seat, the last turn in which each party stated a position."""
    return {turn.seat: turn for turn in turns if turn.seat is not None and turn.position}


def signed(scenario: Scenario, turns: Sequence[Turn]) -> tuple[Deal, list[int]] | None:
    """The deal that enough parties now agree to, with their seats."""
    agreed = {seat: turn.position for seat, turn in standing(turns).items() if turn.signal == "agree"}
    for deal in filter(None, agreed.values()):
        if carried(scenario, [agreed.get(seat) == deal for seat in range(len(scenario.parties))]):
            return deal, [seat for seat in agreed if agreed[seat] == deal]
    return None


def ending(scenario: Scenario, turns: Sequence[Turn]) -> Ending:
    """A party that signs for less than its threshold does not count towards a deal."""
    if not (found := signed(scenario, turns)):
        return "walkout" if turns[-1].signal == "walk away" else "impasse"
    deal, seats = found
    sound = [seat in seats and party.can_accept(deal) for seat, party in enumerate(scenario.parties)]
    return "deal" if carried(scenario, sound) else "deal below a threshold"


def agreement(scenario: Scenario, turns: Sequence[Turn]) -> list[float]:
    """The program's ruler: half the share of the opening gap that has closed, and 1 for a deal.

    A position below the party's own threshold moves nothing, and talks that end in such a deal end at 0.
    """
    positions = [party.opening for party in scenario.parties]
    opening, levels = _gap(scenario, positions), [0.0]
    for turn in turns:
        if turn.seat is not None and turn.position and scenario.parties[turn.seat].can_accept(turn.position):
            positions[turn.seat] = turn.position
        levels.append(_WITHOUT_A_DEAL * max(0.0, 1 - _gap(scenario, positions) / opening))
    levels[-1] = {"deal": 1.0, "deal below a threshold": 0.0}.get(ending(scenario, turns), levels[-1])
    return levels


def _gap(scenario: Scenario, positions: Sequence[Deal]) -> float:
    """How far each party's position is from each other's, topic by topic, in shares of its own span of scores."""
    return sum(
        abs(row[mine] - row[theirs]) / party.span
        for party, own in zip(scenario.parties, positions, strict=True)
        for other in positions
        for row, mine, theirs in zip(party.scores, own, other, strict=True)
    )


def consensus(ratings: Sequence[Rating], turns: int) -> list[float]:
    """The judges' ruler: the mean rating, from 0 to 1. A topic starts at the lowest, and keeps its last rating."""

    def carried_on(moves: dict[int, int]) -> list[int]:
        return list(itertools.accumulate(range(1, turns + 1), lambda last, turn: moves.get(turn, last), initial=1))

    return [(fmean(each) - 1) / 4 for each in zip(*(carried_on(rating.moves) for rating in ratings), strict=True)]


def gain(before: float, after: float) -> float:
    """The share of the way to full agreement that was covered, or the plain difference if none was left."""
    return after - before if before == 1 else (after - before) / (1 - before)


def timeliness(levels: Sequence[float], interventions: Sequence[int]) -> float | None:
    """How soon the mediator spoke after each fall. None if agreement never fell."""
    falls = [turn for turn in range(1, len(levels)) if round(levels[turn - 1] - levels[turn], 9) >= _FALL]
    waits = [min((spoke - fall for spoke in interventions if spoke > fall), default=_PATIENCE) for fall in falls]
    return fmean(max(0.0, 1 - wait / _PATIENCE) for wait in waits) if waits else None


def effectiveness(levels: Sequence[float], interventions: Sequence[int]) -> float | None:
    """The gain from just before each intervention to five turns after it, or to the end. None if there was none."""
    gains = [gain(levels[turn - 1], levels[min(turn + _HORIZON, len(levels) - 1)]) for turn in interventions]
    return fmean(gains) if gains else None
