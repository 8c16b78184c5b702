"""Simulated nights. benchmarks/trend.py runs many more."""

import numpy as np
import pytest

from sparring.stats.drift import FALL, RISE, detectable, drift

UNITS = np.arange(100)
SLIDE = np.linspace(0.92, 0.70, 30)


def nights(rates, seed=0):
    """Every item has the same chance, which is the hardest case."""
    return 1.0 * (np.random.default_rng(seed).random((len(rates), 100)) < np.array(rates)[:, None])


def exact(passed):
    """A deterministic model that passes so many of the items each night."""
    return 1.0 * (np.array(passed)[:, None] > UNITS)


def churning(rates, seed):
    """Each night draws a tenth of the answers afresh."""
    rng = np.random.default_rng(seed)
    luck = rng.random((len(rates), 100))
    for night in range(1, len(rates)):
        luck[night] = np.where(rng.random(100) < 0.1, luck[night], luck[night - 1])
    return 1.0 * (luck < rates[:, None])


def test_a_slide_from_92_to_70_is_caught_by_night_18():
    assert sum(drift(nights(SLIDE[:18], seed), UNITS).direction == FALL for seed in range(100)) >= 90
    assert drift(exact(np.round(100 * SLIDE[:18])), UNITS).direction == FALL


def test_the_slide_is_mostly_caught_where_nights_repeat_each_other():
    assert sum(drift(churning(SLIDE[:18], seed), UNITS).direction == FALL for seed in range(200)) >= 105


def test_looking_on_each_of_30_flat_nights_raises_few_alarms():
    series = [nights([0.92] * 30, seed) for seed in range(20)]
    assert sum(any(drift(each[:n], UNITS).direction == FALL for n in range(2, 31)) for each in series) <= 1


@pytest.mark.parametrize(
    ("passed", "direction", "start", "excursions"),
    [
        ([92] * 20 + [85], FALL, 20, []),
        ([92] * 20 + [90] * 10, 0, None, []),  # two items are no sign of a worse model
        ([70] * 4 + [90] * 4, RISE, 4, []),
        ([90] * 5 + [60] * 3 + [90], 0, None, [(FALL, 5, 8)]),
        ([90] * 5 + [50] * 3 + [70] * 3, FALL, 5, []),
        ([90] * 3 + [60] * 2 + [90] * 4 + [70], FALL, 9, [(FALL, 3, 5)]),
        ([60] * 3 + [90] * 5 + [60] * 2, 0, None, [(RISE, 3, 8)]),
        ([60] * 3 + [90] * 5 + [40], FALL, 8, [(RISE, 3, 8)]),
    ],
)
def test_the_last_run_is_judged_against_the_first(passed, direction, start, excursions):
    found = drift(exact(passed), UNITS)
    assert (found.direction, found.move.start if direction else None, found.excursions) == (
        direction,
        start,
        excursions,
    )
    assert (found.move.before, found.move.after) == pytest.approx((passed[0] / 100, passed[-1] / 100), abs=0.01)


def test_a_slide_is_told_from_a_step_and_dated():
    move = drift(exact([90] * 6 + [87, 84, 81, 78, 75, 72]), UNITS).move
    assert (move.start, move.slides, move.before, move.after) == (6, True, pytest.approx(0.9), pytest.approx(0.72))


def test_a_night_that_lacks_the_easy_items_is_no_drop():
    scores = exact([50] * 8)
    scores[-2:, :40] = np.nan
    assert drift(scores, UNITS).direction == 0


def test_items_that_fail_together_count_once():
    series = [nights([0.7] * 12, seed)[:, :10].repeat(10, axis=1) for seed in range(40)]
    alarms = [sum(drift(each, units).direction != 0 for each in series) for units in (UNITS // 10, UNITS)]
    assert alarms[0] <= 2 < alarms[1]


def test_a_drop_of_the_detectable_size_is_usually_caught_and_half_of_it_is_not():
    size = detectable(nights([0.8] * 10), UNITS, slides=False)
    whole, half = (
        sum(drift(nights([0.8] * 9 + [0.8 - drop], seed), UNITS).direction == FALL for seed in range(50))
        for drop in (size, size / 2)
    )
    assert whole >= 33 and half <= 20
    assert detectable(np.ones((3, 2)), UNITS[:2], slides=False) is None


def test_the_detectable_slide_allows_for_nights_that_repeat_each_other():
    size = detectable(churning(np.full(18, 0.92), 0), UNITS, slides=True)
    slide = np.linspace(0.92, 0.92 - size, 18)
    assert sum(drift(churning(slide, seed), UNITS).direction == FALL for seed in range(50)) >= 30
