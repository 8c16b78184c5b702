"""Enumerates a scenario's deals: which suit whom, whether the scenario is worth playing, and how good a deal is."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from sparring.protocols.mediate.scenarios import Deal, Scenario, codes
from sparring.stats.intervals import Floats

FEW = 0.1  # the largest share of the deals that may suit everyone
_ANCHORS, _MOST_SLACK = 20, 12  # the deals that thresholds are fitted to, and how far below them, in percent


def count_deals(scenario: Scenario) -> dict[str, int]:
    """A deal is `passing` if it suits a quorum and every party with a veto, and `unanimous` if it suits all."""
    suited = _suited(scenario)
    passing, unanimous = carried(scenario, suited), suited.all(axis=1)
    return {"deals": len(suited), "passing": int(passing.sum()), "unanimous": int(unanimous.sum())}


def carried(scenario: Scenario, backing: Sequence[bool] | np.ndarray) -> np.ndarray:
    """Whether those in favour are enough for a deal. The last axis of `backing` is the parties."""
    backing, vetoes = np.asarray(backing), [party.veto for party in scenario.parties]
    return np.asarray((backing.sum(axis=-1) >= (scenario.quorum or len(vetoes))) & backing[..., vetoes].all(axis=-1))


def flaw(scenario: Scenario) -> str | None:
    """Why a scenario is not admitted, with or without its third party. None if it is."""
    (deals, _, unanimous), parties = count_deals(scenario).values(), scenario.parties

    def suits_all(deal: Deal) -> bool:
        return all(party.can_accept(deal) for party in parties)

    if not unanimous:
        return f"none of its {deals:,} deals suits every party"
    if unanimous > max(1, FEW * deals):
        return f"{unanimous:,} of its {deals:,} deals suit every party, which is over {FEW:.0%}"
    if split := next(filter(suits_all, _splits(scenario)), None):
        return f"splitting the difference, at {codes(split)}, suits every party"
    if winner := next((party for party in parties if suits_all(party.opening)), None):
        return f"the opening position of {winner.name} suits every party"
    if scenario.third_party and (wider := flaw(scenario.widened())):
        return f"with its third party, {wider}"
    return None


def with_fitted_thresholds(scenario: Scenario) -> Scenario | None:
    """The scenario with thresholds under which it is admitted, a little below one of its most even deals."""
    whole, replace = scenario.widened(), msgspec.structs.replace
    scores, spans = _scores(whole), np.array([party.span for party in whole.parties])
    evenness = ((scores - scores.min(axis=0)) / spans).min(axis=1)
    for anchor, slack in itertools.product(np.argsort(-evenness, kind="stable")[:_ANCHORS], range(_MOST_SLACK, -1, -1)):
        levels = np.ceil(scores[anchor] - spans * slack / 100).tolist()
        parties = [replace(party, threshold=level) for party, level in zip(whole.parties, levels, strict=True)]
        third = parties.pop() if scenario.third_party else None
        if not flaw(fitted := replace(scenario, parties=parties, third_party=third)):
            return fitted
    return None


def fairest(scenario: Scenario) -> Deal:
    """The deal that gives the most to the party that gets least."""
    deals = _deals(scenario, np.asarray(_suited(scenario).all(axis=1)))
    return max(deals, key=lambda deal: sorted(party.surplus(deal) for party in scenario.parties))


def efficiency(scenario: Scenario, deal: Deal) -> float:
    """The parties' total surplus, over the most that any passing deal gives."""

    def total(each: Deal) -> float:
        return sum(max(0.0, party.surplus(each)) for party in scenario.parties)

    most = max(map(total, _deals(scenario, carried(scenario, _suited(scenario)))))
    return total(deal) / most if most else 1.0


def fairness(scenario: Scenario, deal: Deal) -> float:
    """The smallest surplus over the largest."""
    surpluses = [max(0.0, party.surplus(deal)) for party in scenario.parties]
    return min(surpluses) / max(surpluses) if any(surpluses) else 1.0


def _splits(scenario: Scenario) -> Iterator[Deal]:
    """Each topic halfway between the openings of those who care about it, rounded either way."""

    def middles(topic: int) -> list[int]:
        asked = [party.opening[topic] for party in scenario.parties if len(set(party.scores[topic])) > 1] or [0]
        middle = (min(asked) + max(asked)) / 2
        return sorted({math.floor(middle), math.ceil(middle)})

    return itertools.product(*map(middles, range(len(scenario.topics))))


def _scores(scenario: Scenario) -> Floats:
    """A row for each deal, and a column for each party."""
    columns = [functools.reduce(np.add.outer, map(np.array, party.scores)).ravel() for party in scenario.parties]
    return np.column_stack(columns).round(9)


def _suited(scenario: Scenario) -> np.ndarray:
    return _scores(scenario) >= [party.threshold for party in scenario.parties]


def _deals(scenario: Scenario, chosen: np.ndarray) -> list[Deal]:
    return list(map(tuple, np.argwhere(chosen.reshape(scenario.shape)).tolist()))
