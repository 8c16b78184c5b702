"""How precise a duel is and will be, and when one that adds environments may stop."""

import itertools
from collections.abc import Iterator, Sequence

from sparring.engine.scores import Score
from sparring.protocols.duel.layout import Layout
from sparring.protocols.duel.measures import SOLVE, estimate, grouped, units
from sparring.protocols.duel.settings import DuelSettings
from sparring.stats.intervals import Estimate
from sparring.stats.power import Sampling, Spread, next_look

# Variances in a logistic population matched to the published pass rates (benchmarks/design.py): of environments,
# of how well a solver suits one, and of single plays.
_PASSING, _LIFT = (0.0329, 0.0162, 0.0948), (0.0127, 0.0078, 0.1425)
_GAP = Spread(0.0175, 0.176)  # of two solvers of like strength
ASSUMED_YIELD = 0.95
# A few environments can agree by luck, and stopping there would give intervals that cover too little.
FEWEST_TO_STOP = 10


def expected(layout: Layout, environments: float, each: float | None) -> dict[str, Sampling]:
    """How each score will be measured. `each` is an author's environments, or None in a pack."""
    settings, solvers, seeds = layout.settings, len(layout.solvers), len(layout.seeds)

    def over(players: int, variances: tuple[float, float, float], count: float) -> Sampling:
        environment, fit, play = variances
        return Sampling(Spread(environment + fit / players, play / players), count, seeds)

    found = {"solve": over(1, _PASSING, environments)}
    if solvers > 1:
        found["gap"] = Sampling(_GAP, environments, seeds)
    if each is not None and settings.hinted:
        others = solvers if settings.is_published else max(1, solvers - 1)
        found |= {"difficulty": over(others, _PASSING, each), "lift": over(others, _LIFT, each)}
    return found


def expected_end(layout: Layout) -> int:
    """The environments of each author at which a duel can be expected to stop."""
    size = layout.written
    while layout.settings.precision:
        each = size * ASSUMED_YIELD
        widths = [sampling.half_width for sampling in expected(layout, each * len(layout.models), each).values()]
        if (more := next_size(layout.settings, size, max(widths))) is None:
            break
        size = more
    return size


def widest(scored: Sequence[Score], hinted: bool) -> float | None:
    """The largest half-width of solvers' rates and gaps, and with hints of authors' difficulty and lift.

    A score on one environment is left out, since an author that cannot write would keep the run going for ever.
    """

    def estimates() -> Iterator[Estimate | None]:
        solvers = [units(own, "solve") for own in grouped(scored, "model").values()]
        yield from map(SOLVE.estimate, solvers)
        yield from itertools.starmap(SOLVE.difference, itertools.combinations(solvers, 2))
        counted = [score for score in scored if hinted and score.tags["counts_for_author"] == "yes"]
        for own in grouped(counted, "author").values():
            yield from (estimate(own, "difficulty"), estimate(own, "lift"))

    return max(((e.high - e.low) / 2 for e in estimates() if e and e.n > 1), default=None)


def next_size(settings: DuelSettings, size: int, half_width: float | None) -> int | None:
    """The environments that each author should have at the next look, or None to stop.

    All authors go on together, so that when the run stops hardly depends on any one score.
    """
    if settings.precision is None or size >= settings.max_per_author:
        return None
    if size < FEWEST_TO_STOP:
        return min(FEWEST_TO_STOP, settings.max_per_author)
    if half_width is None or half_width <= settings.precision:
        return None
    return min(next_look(size, half_width, settings.precision), settings.max_per_author)
