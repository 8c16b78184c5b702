"""Do probe's ratings cover the truth, and whom do they separate? Simulated rounds, no models.

A questioner's chance of a hit depends on the two players, and rounds of a match rise and fall together in one of
three ways. Coverage is of the gap between the first two players. Separated is how often their rank ranges are apart,
and any is how often some range leaves out a rank. Before is how often they were apart
when only whole matchups are rated.
Run: python -m benchmarks.probe_ratings
"""

import itertools
import sys
from typing import NamedTuple

import numpy as np

from sparring.protocols.probe.records import DIMENSIONS, Round
from sparring.protocols.probe.settings import ProbeSettings
from sparring.protocols.probe.standings import Played, rate_players, round_games
from sparring.stats.ratings import Ratings
from sparring.steps.marking import Attempt
from sparring.steps.questions import Question

SETTINGS, PUBLISHED = ProbeSettings(), ProbeSettings(preset="published")
_ATTEMPT = Attempt("", None, "", 0, False)
_ROUNDS = {
    (number, hit, dimension): Round(
        number + 1, 0, "hit" if hit else "right", question=Question("", "", "", name, "judged"), attempt=_ATTEMPT
    )
    for number in range(SETTINGS.rounds)
    for hit in (False, True)
    for dimension, name in enumerate(DIMENSIONS)
}


class Design(NamedTuple):
    players: int
    first: float  # the first player's chance of a hit
    others: float
    dependence: str
    matchups: int = 4


def match(chance, dependence, rng):
    """`exploits`: after a first hit, the questioner stays in that dimension and hits four times in five."""
    draws, dimensions = rng.random(SETTINGS.rounds), rng.integers(len(DIMENSIONS), size=SETTINGS.rounds)
    hits = draws < chance
    if dependence == "exploits" and hits.any():
        found = hits.argmax()
        hits[found + 1 :], dimensions[found:] = draws[found + 1 :] < max(0.8, chance), dimensions[found]
    elif dependence == "all or none":
        hits[:], dimensions = hits[0], np.arange(SETTINGS.rounds) % len(DIMENSIONS)
    return [_ROUNDS[number, *each] for number, each in enumerate(zip(hits.tolist(), dimensions.tolist(), strict=True))]


def simulate(design, rng, matchups=None):
    chances = [design.first, *[design.others] * (design.players - 1)]
    return [
        Played(str(a), str(b), number, *(match(chances[each], design.dependence, rng) for each in (a, b)))
        for number in range(matchups or design.matchups)
        for a, b in itertools.combinations(range(design.players), 2)
    ]


def measure(design, trials, seed=0):
    rng, truth = np.random.default_rng(seed), 0.0
    if design.first != design.others:
        truth = Ratings(round_games(simulate(design._replace(players=2), rng, 4000), SETTINGS)).gap("0", "1").value
    found = []
    for _ in range(trials):
        played = simulate(design, rng)
        gap = Ratings(round_games(played, SETTINGS)).gap("0", "1")
        now, before = ({p.name: p for p in rate_players(played, each).places} for each in (SETTINGS, PUBLISHED))
        apart = [each["0"].high < each["1"].low or each["1"].high < each["0"].low for each in (now, before)]
        narrowed = any((place.low, place.high) != (1, design.players) for place in now.values())
        found.append([gap.low <= truth <= gap.high, *apart, narrowed])
    return dict(zip(["coverage", "separated", "before", "any"], np.mean(found, axis=0).tolist(), strict=True))


DESIGNS = [
    *(
        Design(players, first, others, dependence)
        for players in (2, 3, 10)
        for dependence in ("independent", "exploits", "all or none")
        for first, others in [(0.1, 0.1), (0.5, 0.5), (0.5, 0.1), (0.975, 0.0)]
    ),
    *(
        Design(2, first, others, dependence, matchups)
        for matchups in (2, 3)
        for dependence in ("exploits", "all or none")
        for first, others in [(0.1, 0.1), (0.5, 0.5), (0.975, 0.0)]
    ),
]

if __name__ == "__main__":
    for design in DESIGNS:
        shares = measure(design, trials=int(sys.argv[1] if sys.argv[1:] else 2000) // design.players)
        name = "{} players, hits {} against {}, {}, {} matchups".format(*design)
        print(f"{name:62}", *(f"{key} {share:6.1%}" for key, share in shares.items()), flush=True)
