"""Learning curves on which the same seeds are played at every checkpoint. The seed is the sampling unit.

A rise must pass two tests, since each alone cries wolf. An interval over seeds does so on skewed or 0/1 scores,
where a few starts often miss the rare high score. Shuffling each seed's plays does so where later checkpoints
move together, as when any memory at all changes how a seed is played, for better or worse.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.stats import means
from sparring.stats.intervals import Estimate, Floats

FEWEST_SEEDS = 4  # below this, no spread between seeds can be trusted
_SHUFFLES = 1999
_TAIL = (_SHUFFLES + 1) // 40  # the shuffles in one tail of a 95% interval


def positive_area(places: ArrayLike, gains: ArrayLike) -> Floats:
    """The exact area above 0 and under the line through the gains, which lie along the last axis."""
    heights = np.asarray(gains, dtype=float)
    left, right = heights[..., :-1], heights[..., 1:]
    above = np.maximum(left, 0) + np.maximum(right, 0)
    spanned = np.abs(left) + np.abs(right)
    # above / spanned is the share of a segment's width that lies above 0, also where it crosses.
    widths = np.diff(places) * above / np.where(spanned, spanned, 1)
    return np.asarray((widths * above / 2).sum(axis=-1))


def direction(change: Estimate | None) -> int:
    """1 or -1 where a change is clearly up or down, and 0 where the data cannot tell."""
    if change is None or change.n < FEWEST_SEEDS:
        return 0
    return (change.low > 0) - (change.high < 0)


def level_among(intervals: int) -> float:
    """Bonferroni's level for each of so many intervals, if all are to hold together 95% of the time."""
    return 1 - 0.05 / intervals


@lru_cache(maxsize=128)
def _orders(row: int, plays: int) -> NDArray[np.int16]:
    """RandomState's stream never changes, so that a later NumPy verifies a stored result."""
    return np.random.RandomState(row).random_sample((_SHUFFLES, plays)).argsort(axis=1).astype(np.int16)


def _by_place(plays: Floats, starts: int) -> Floats:
    return np.hstack([plays[:, :starts].mean(axis=1, keepdims=True), plays[:, starts:]])


class _Shuffled(NamedTuple):
    """For each shuffle and column: the mean score, and the share of its plays that came from after the start."""

    scores: Floats
    from_later: Floats


@dataclass(frozen=True)
class Curve:
    """Scores with one row a seed. `starts` has a column for each play at place 0, and `later` one for each other place.

    `reach` stands in for the range of scores, where the data give no interval.
    """

    places: Floats
    starts: Floats
    later: Floats
    reach: float

    @property
    def seeds(self) -> int:
        return len(self.starts)

    @cached_property
    def scores(self) -> Floats:
        """One row a seed, and one column a place."""
        return _by_place(np.hstack([self.starts, self.later]), self.starts.shape[1])

    @cached_property
    def grain(self) -> float:
        """A step by which a score could well have differed."""
        return means.grain_of(np.hstack([self.starts, self.later]))

    @property
    def area_grain(self) -> float:
        """What such a step at the last checkpoint adds to the area."""
        return self.grain * float(self.places[-1] - self.places[-2]) / 2

    @property
    def replays_its_start(self) -> bool:
        """Whether every seed scored the same at every play."""
        return not np.ptp(np.hstack([self.starts, self.later]), axis=1).any()

    @cached_property
    def points(self) -> list[Estimate]:
        return [means.mean(column, self.grain) for column in self.scores.T]

    def average(self) -> Estimate:
        return means.mean(self.scores.mean(axis=1), self.grain)

    def best(self) -> Estimate:
        """The highest point. Picking it flatters it, so the interval also holds that of the average's low end."""
        top = max(self.points, key=lambda point: point.value)
        low = min(top.low, self.average().low)
        return Estimate(top.value, low, max(point.high for point in self.points), self.seeds)

    @cached_property
    def area(self) -> Estimate:
        """The signed area between the curve and its start. Its interval holds those of both tests."""
        return self.area_among(1)

    def area_among(self, curves: int) -> Estimate:
        """The signed area, with an interval wide enough that those of so many curves all hold 95% of the time."""
        if not self.later.size:
            return Estimate(0.0, 0.0, 0.0, self.seeds)
        widest = self.reach * float(self.places[-1])
        by_seed = means.mean(self.areas(self.scores), self.area_grain, level=level_among(curves))
        low, high = self._unrefuted_areas(by_seed.value, widest, max(1, _TAIL // curves))
        return Estimate(by_seed.value, min(low, by_seed.low), max(high, by_seed.high), self.seeds)

    def areas(self, curves: Floats) -> Floats:
        """The signed area of each row."""
        gains = curves - curves[..., :1]
        return np.asarray((gains[..., :-1] + gains[..., 1:]) @ np.diff(self.places) / 2)

    def positive_areas(self, curves: Floats) -> Floats:
        """The AUC+ of each row."""
        return positive_area(self.places, curves - curves[..., :1])

    @cached_property
    def auc_plus(self) -> Estimate:
        """That of the mean curve. The truth lies between the signed area and the area under the gains' highs."""
        value = float(self.positive_areas(self.scores.mean(axis=0)))
        highs = [means.mean(column - self.scores[:, 0], self.grain).high for column in self.later.T]
        high = max(value, self.area.high, float(positive_area(self.places, [0, *highs])))
        return Estimate(value, min(value, max(0.0, self.area.low)), high, self.seeds)

    def auc_plus_noise(self) -> Estimate:
        """The AUC+ of these same plays in random order: its mean, and the range that holds 95% of shuffles."""
        return self._spread(self.positive_areas(self._shuffled.scores))

    def best_noise(self) -> Estimate:
        """The same for the highest point."""
        return self._spread(self._shuffled.scores.max(axis=1))

    def _spread(self, values: Floats) -> Estimate:
        value, (low, high) = float(values.mean()), map(float, np.quantile(values, [0.025, 0.975]))
        return Estimate(value, min(low, value), max(high, value), self.seeds)

    @cached_property
    def _shuffled(self) -> _Shuffled:
        # Starts that never differ are copies, as a greedy model's are. Counting each would hide the start's noise.
        starts = self.starts.shape[1] if np.ptp(self.starts, axis=1).any() else 1
        plays = np.hstack([self.starts[:, :starts], self.later])
        scores, from_later = np.zeros((2, _SHUFFLES, plays.shape[1]))
        for row, own in enumerate(plays):
            orders = _orders(row, len(own))
            scores += own[orders]
            from_later += orders >= starts
        return _Shuffled(_by_place(scores / self.seeds, starts), _by_place(from_later / self.seeds, starts))

    def _unrefuted_areas(self, observed: float, widest: float, tail: int) -> tuple[float, float]:
        """The shuffling test, inverted: the lifts of all later plays that it does not reject, as areas.

        Take a lift off the later plays, and each shuffle's area passes the observed one at a single lift.
        """
        full = float(self.areas(np.minimum(np.arange(len(self.places), dtype=float), 1)))
        undone = 1 - self.areas(self._shuffled.from_later) / full
        moved = undone > 1e-9
        gaps = (observed - self.areas(self._shuffled.scores))[moved]
        crossings = np.sort(np.where(np.abs(gaps) > 1e-9 * widest, gaps, 0) / undone[moved])
        # A shuffle that leaves every start in place refutes no lift, so it fills both tails.
        tail -= int((~moved).sum())
        if tail < 1:
            return observed - widest, observed + widest
        return float(crossings[tail - 1]), float(crossings[-tail])
