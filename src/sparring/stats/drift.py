"""Whether scores on the same items have moved over a series of runs, however often one looks.

Scores lie between 0 and 1, with a row for each run and a column for each item. NaN marks one that is missing.
docs/statistics.md explains the test.
"""

import bisect
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.stats.distributions import normal_quantile
from sparring.stats.intervals import Estimate, Floats, paired_change
from sparring.stats.means import scaled

FALL, RISE = -1, 1
Units = NDArray[np.intp]  # the number of each item's sampling unit

# The stakes that a bet on one run may take, in log odds. Each is 1.4 times the one before.
_STAKES = 2 ** np.arange(-6, 4.1, 0.5)
# The sizes of a sudden change in log odds, and the weight of each. A slide takes `_SLIDE_RUNS` to move as far.
_SIZES, _SIZE_WEIGHTS = 2.0 ** np.arange(-3, 4), np.array([1, 2, 4, 6, 4, 2, 1]) / 20
_SLIDE_RUNS = 16
# Fair bets multiply their money by k with a chance of at most 1 / k.
# For these bets, benchmarks/trend.py finds it to be below `_LUCK` / k.
_LUCK = 0.6
# The looks that share the error of each confirming test. Later ones overlap so much that they need no share.
_LOOKS_AT_FIT, _LOOKS_AT_ENDS = 15, 5
_TRIALS, _POWER = 20, 0.8
_PLANTED = np.geomspace(0.002, 1, 127)


class Move(NamedTuple):
    """A change that begins at the run `start`. `before` and `after` are the levels in the first and the last run."""

    start: int
    slides: bool
    before: float
    after: float
    change: Estimate


class Drift(NamedTuple):
    """How the last run stands to the first. `direction` is FALL, RISE, or 0 where noise could explain `move`.

    Each of the `excursions` is a change that was undone: its direction, its first run, and the run after its last.
    """

    direction: int
    move: Move | None
    excursions: list[tuple[int, int, int]]


def drift(scores: Floats, units: Units, level: float = 0.95) -> Drift:
    """Where nothing changes, the chance that any night's call gives FALL is at most about 1 - `level`."""
    rows, excursions = np.arange(len(scores)), []
    while True:
        kept = scores[rows]
        shown = {way: _alarms(kept, units, way, level) for way in (FALL, RISE)}
        if not (found := _excursion(kept, units, shown, level)):
            break
        way, start, end = found
        excursions.append((way, int(rows[start]), int(rows[end])))
        rows = np.delete(rows, slice(start, end))
    for way, alarms in shown.items():
        if alarms[-1] and (move := _confirmed(kept, way, level, len(scores) - len(kept))):
            start = int(rows[move.start])
            while excursions and excursions[-1][::2] == (way, start):  # it was only partly undone
                start = excursions.pop()[1]
            return Drift(way, move._replace(start=start), excursions)
    last = len(rows) - 1
    return Drift(0, _move(kept, last, False, level) if last else None, excursions)


def _excursion(
    scores: Floats, units: Units, shown: dict[int, NDArray[np.bool_]], level: float
) -> tuple[int, int, int] | None:
    """The first change to raise an alarm, if the scores later turned back."""
    if not (firsts := [(int(alarms.argmax()), way) for way, alarms in shown.items() if alarms.any()]):
        return None
    seen, way = min(firsts)
    start, _ = _best_shape(scores[: seen + 1], way)
    back = _alarms(scores[start:], units, -way, level)
    if not back.any():
        return None
    return way, start, start + _best_shape(scores[start : start + int(back.argmax()) + 1], -way)[0]


def _alarms(scores: Floats, units: Units, way: int, level: float) -> NDArray[np.bool_]:
    """After each run, whether bets on a change this way have won more than luck would."""
    runs = len(scores)
    if runs < 2:
        return np.zeros(runs, dtype=bool)
    gains = _gains(way * scores) / _design_effect(scores, units)
    starts, wealth = np.arange(1, runs), []
    # Slides, and some sudden changes, are expected to begin early. The rest may come on any night.
    sudden, gradual = 0.2 * _spread(starts, 1) + 0.4 * _spread(starts, 20), 0.4 * _spread(starts, 2)
    for slides, shares in ((False, sudden), (True, gradual)):
        shapes = _shape(runs, starts[:, None], slides)
        # The best stake on a run is how far the change would take it from the mean of those before it.
        leads = shapes[:, 1:] - shapes.cumsum(axis=1)[:, :-1] / starts
        stakes = np.multiply.outer(_SIZES / (_SLIDE_RUNS if slides else 1), leads)
        nearest = np.searchsorted(np.sqrt(_STAKES[1:] * _STAKES[:-1]), stakes)
        won = np.where(stakes > 0, gains[starts, nearest], 0).cumsum(axis=2)
        weights = np.outer(_SIZE_WEIGHTS, shares)
        begun = starts[:, None] <= starts
        wealth.append(np.logaddexp.reduce(won + np.log(weights)[:, :, None], axis=(0, 1), where=begun))
    return np.append(False, np.logaddexp(*wealth) >= np.log(_LUCK / (1 - level)))


def _spread(starts: NDArray[np.intp], half_by: int) -> Floats:
    """Shares that add up to 1 over all the runs to come, half of it within the first `half_by`."""
    return np.asarray(half_by / (starts + half_by - 1) / (starts + half_by))


def _gains(scores: Floats) -> Floats:
    """For each run and stake, the log of what a bet pays that its scores are high.

    The bet is fair: if nothing has changed, an item's newest score is as likely to be any of those that it has had.
    """
    seen, gains = ~np.isnan(scores), []
    counts, filled = seen.cumsum(axis=0), np.nan_to_num(scores)
    for stake in _STAKES:
        paid = np.exp(stake * filled) * seen
        ratios = np.divide(paid * counts, paid.cumsum(axis=0), out=np.ones_like(paid), where=seen)
        gains.append(np.log(ratios).sum(axis=1))
    return np.stack(gains, axis=1)


def _design_effect(scores: Floats, units: Units) -> float:
    """How much noisier a run is because the items of a unit move together. The largest step may be real, so it goes."""
    steps = np.nan_to_num(np.diff(scores, axis=0))
    steps = np.delete(steps, np.abs(steps.sum(axis=1)).argmax(), axis=0)
    together, apart = sum((np.bincount(units, step) ** 2).sum() for step in steps), (steps**2).sum()
    return max(1.0, float(together / apart)) if apart else 1.0


def _shape(runs: int, start: int | NDArray[np.intp], slides: bool) -> Floats:
    """How far a change has gone in each run: by one step, or by a step a run."""
    return np.clip(np.arange(runs) - start + 1.0, 0, None if slides else 1)


def _levels(scores: Floats) -> Floats:
    """Each run's mean, as it would be if it had all the items."""
    seen = ~np.isnan(scores)
    levels = np.nanmean(scores, axis=1)
    for _ in range(0 if seen.all() else 30):
        ease = np.nansum(scores - levels[:, None], axis=0) / np.maximum(seen.sum(axis=0), 1)
        levels = np.nanmean(scores - ease, axis=1)
    return np.asarray(levels)


def _best_shape(scores: Floats, way: int) -> tuple[int, bool]:
    """The first run of the change that fits best by least squares, and whether it is a slide."""
    runs, levels, weights = len(scores), _levels(scores), (~np.isnan(scores)).sum(axis=1)
    shapes = np.vstack([_shape(runs, np.arange(1, runs)[:, None], slides) for slides in (False, True)])
    shapes -= np.average(shapes, axis=1, weights=weights)[:, None]
    fits = way * shapes @ (weights * levels) / np.sqrt(shapes**2 @ weights)
    slides, start = divmod(int(fits.round(9).argmax()), runs - 1)
    return start + 1, bool(slides)


def _confirmed(scores: Floats, way: int, level: float, runs_set_aside: int = 0) -> Move | None:
    """The change, if it also shows across items. A few that flip for good are no sign of a worse model.

    Two tests share the error. One fits all the runs, and suits noise that is fresh each night. The other sets the last
    run against the first, and suits runs that mostly repeat the one before.
    """
    looks = runs_set_aside + int(np.nan_to_num(np.diff(scores, axis=0)).any(axis=1).sum())

    def is_clear(leans: Floats, most_looks: int) -> bool:
        error = (1 - level) / 2 / min(max(looks, 1), most_looks)
        return bool(way * leans.sum() > normal_quantile(1 - error) * np.linalg.norm(leans))

    start, slides = _best_shape(scores, way)
    fitted = _shape(len(scores), start, slides) @ np.nan_to_num(scores - item_means(scores, np.ones(len(scores))))
    if not (is_clear(fitted, _LOOKS_AT_FIT) or is_clear(np.nan_to_num(scores[-1] - scores[0]), _LOOKS_AT_ENDS)):
        return None
    move = _move(scores, start, slides, level)
    return move if move and min(way * move.change.low, way * move.change.high) > 0 else None


def _move(scores: Floats, start: int, slides: bool, level: float) -> Move | None:
    """Pairs each item's late runs with its early ones. None if no item has both."""
    shape = _shape(len(scores), start, slides)
    shape /= shape[-1]
    early, late = np.maximum(shape.mean() - shape, 0), np.maximum(shape - shape.mean(), 0)
    before, after = item_means(scores, early), item_means(scores, late)
    if (change := paired_change(before, after, level)) is None:
        return None
    gone = np.average(shape, weights=early)
    change = scaled(change, float(1 / (np.average(shape, weights=late) - gone)))
    first = before[~np.isnan(after - before)].mean() - gone * change.value
    first, last = np.clip([first, first + change.value], 0, 1).tolist()
    return Move(start, slides, first, last, change)


def item_means(scores: Floats, weights: Floats) -> Floats:
    """Each item's mean, with a weight for each run. NaN for an item that none of those runs has."""
    total = weights @ ~np.isnan(scores)
    return np.asarray(weights @ np.nan_to_num(scores) / np.where(total > 0, total, np.nan))


def detectable(scores: Floats, units: Units, slides: bool, level: float = 0.95) -> float | None:
    """The smallest drop that is caught four times in five, when planted in these runs with their trend taken out.

    It comes in the last run, or else as a slide over all of them. None if no drop would be caught so often.
    """
    runs, rng = len(scores), np.random.default_rng(0)
    shape = _shape(runs, 1 if slides else runs - 1, slides)[:, None]
    passes = np.isin(scores[~np.isnan(scores)], (0, 1)).all()

    def least() -> float:
        calm, luck = _half_reversed(scores, units, rng), rng.random(scores.shape[1])  # a broken item stays broken

        def caught(share: float) -> bool:
            lost = share * shape / shape[-1]
            planted = calm * (luck >= lost if passes else 1 - lost)
            return bool(_alarms(planted, units, FALL, level)[-1] and _confirmed(planted, FALL, level))

        place = bisect.bisect_left(_PLANTED, True, key=caught)
        return float(_PLANTED[place] * np.nanmean(scores)) if place < len(_PLANTED) else np.inf

    found = sorted(least() for _ in range(_TRIALS))[round(_POWER * _TRIALS)]
    return found if np.isfinite(found) else None


def _half_reversed(scores: Floats, units: Units, rng: np.random.Generator) -> Floats:
    """The runs of a random half of the units, backwards. Gaps stay where they are.

    That loses any trend and keeps the noise. A shuffle would also lose how much each run repeats the one before.
    """
    moved = np.where((rng.random(units.max() + 1) < 0.5)[units], scores[::-1], scores)
    return np.where(np.isnan(moved + scores), scores, moved)
