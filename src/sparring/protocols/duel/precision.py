"""How precise a duel is and will be, and when one that adds environments may stop."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from sparring.protocols.duel.grid import Grid, Mask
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


def expected(settings: DuelSettings, solvers: int, environments: float, each: float | None) -> dict[str, Sampling]:
    """How each score will be measured. `each` is an author's environments, or None in a pack."""

    def over(players: int, variances: tuple[float, float, float], units: float) -> Sampling:
        environment, fit, play = variances
        return Sampling(Spread(environment + fit / players, play / players), units, settings.seeds)

    found = {"solve": over(1, _PASSING, environments)}
    if solvers > 1:
        found["gap"] = Sampling(_GAP, environments, settings.seeds)
    if each is not None and settings.hinted:
        others = solvers if settings.is_published else max(1, solvers - 1)
        found |= {"difficulty": over(others, _PASSING, each), "lift": over(others, _LIFT, each)}
    return found


def expected_end(settings: DuelSettings, solvers: int, authors: int) -> int:
    """The environments of each author at which a duel can be expected to stop."""
    size = settings.written
    while settings.precision:
        each = size * ASSUMED_YIELD
        widths = [sampling.half_width for sampling in expected(settings, solvers, each * authors, each).values()]
        if (more := next_size(settings, size, max(widths))) is None:
            break
        size = more
    return size


def widest(grid: Grid, authors: Sequence[str], hinted: bool, counted: Mask | None = None) -> float | None:
    """The largest half-width of solvers' rates and gaps, and with hints of authors' difficulty and lift.

    `authors` names the author of each row, and `counted` marks the plays that count for them: by default, all.
    A score with one environment or none is left out, since an author that cannot write would keep the run going
    for ever.
    """
    for_authors = grid if counted is None else grid.where(counted)

    def estimates() -> Iterator[Estimate | None]:
        solvers = [grid.only(solvers=[column]) for column in range(grid.plain.shape[1])]
        yield from (solver.solve() for solver in solvers)
        yield from (first.lead_over(second) for first, second in itertools.combinations(solvers, 2))
        for author in set(authors) if hinted else ():
            own = for_authors.only(np.array(authors) == author)
            yield from (own.difficulty(), own.lift())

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
