import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.optimize import minimize
from statsmodels.emplike.descriptive import DescStat
from statsmodels.stats.proportion import proportion_confint

from sparring.stats.intervals import Estimate, Share, contrast, difference, paired_change, share
from sparring.stats.likelihood import lower_bound
from sparring.stats.likeness import centred, tfidf_cosines
from sparring.stats.means import mean


def lowest_mean(values, counts, quantile):
    """The lowest mean within the likelihood bound, found by a general optimiser."""
    shares = np.divide(counts, sum(counts))
    limits = [
        {"type": "eq", "fun": lambda p: p.sum() - 1},
        {"type": "ineq", "fun": lambda p: quantile**2 / 2 + np.dot(counts, np.log(p / shares))},
    ]
    return minimize(lambda p: p @ values, shares, constraints=limits, bounds=[(1e-9, 1)] * len(values), tol=1e-12).fun


def test_the_bound_is_the_lowest_mean_of_any_plausible_reweighting():
    values = np.array([0.1, 0.25, 0.3, 0.6, 0.65, 0.9, 1.0])
    found = lower_bound(values, np.ones(7), far=0.0, quantile=2.0, unseen=0.0, far_count=0.5)
    assert found == pytest.approx(lowest_mean(np.r_[values, 0], [1] * 7 + [0.5], 2.0), abs=1e-5)


def test_the_bound_of_a_pooled_rate_is_that_of_statsmodels_for_its_estimating_equation():
    rng = np.random.default_rng(0)
    trials = rng.integers(1, 9, 40).astype(float)
    hits = rng.binomial(trials.astype(int), rng.random(40))
    bound = lower_bound(hits / trials, trials, far=0.5, quantile=2.0, unseen=0.0)
    assert DescStat(hits - bound * trials).test_mean(0, return_weights=True)[0] == pytest.approx(4, abs=1e-3)


@pytest.mark.parametrize(("passes", "items"), [(100, 100), (99, 100), (50, 100), (3, 20), (0, 30)])
def test_single_passes_get_about_the_exact_binomial_interval(passes, items):
    found = share(Share.of_units([1] * passes + [0] * (items - passes), items))
    assert (found.low, found.high) == pytest.approx(proportion_confint(passes, items, method="beta"), abs=0.7 / items)


@pytest.mark.parametrize(("units", "plays"), [(10, 4), (24, 36), (100, 1000)])
def test_passes_everywhere_leave_room_for_units_that_would_fail_every_play(units, plays):
    exact = stats.binomtest(units, units, alternative="greater").proportion_ci().low
    assert share(Share.of_units([1] * units, units * plays)).low == pytest.approx(exact, abs=0.01)


def test_with_many_environments_it_is_the_t_interval():
    values = np.random.default_rng(1).beta(2, 3, 4000)
    found = share(Share.of_units(values, plays=10**6))
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=1e-4)


def test_a_hint_that_breaks_nothing_has_a_surer_lift_than_one_that_breaks_plays():
    plain, hinted = np.tile([0.0, 1, 1, 1], (12, 1)), np.ones((12, 4))
    clean = paired_change(plain, hinted)
    hinted[:3, 1] = 0
    assert clean.value == 0.25 and clean.low > paired_change(plain, hinted).low > 0


@pytest.mark.parametrize("units", [8, 10, 12, 40])
def test_a_perfect_solver_is_clear_of_one_that_loses_in_every_environment(units):
    assert difference(*(Share.of_units([rate] * units, 4 * units) for rate in (1, 0.75))).low > 0


def test_a_rate_on_two_units_gains_no_precision_from_its_partners_hundred():
    few, many = Share.of_units([1, 1] + [np.nan] * 98, 2), Share.of_units([0.5] * 100, 400)
    assert difference(few, many).low < 0


def by_unit(plays):
    count = (~np.isnan(plays)).sum(axis=1)
    return Share.of_units(np.nansum(plays, axis=1) / np.where(count, count, np.nan), int(count.sum()))


def pooled(plays):
    return Share.pooled(np.nansum(plays, axis=1), (~np.isnan(plays)).sum(axis=1))


@pytest.mark.parametrize(
    "estimate",
    [
        lambda ours, theirs: share(by_unit(ours)),
        lambda ours, theirs: share(pooled(ours)),
        lambda ours, theirs: difference(by_unit(ours), by_unit(theirs)),
        lambda ours, theirs: difference(pooled(ours), pooled(theirs)),
        lambda ours, theirs: contrast(share(by_unit(ours)), share(by_unit(theirs))),
        lambda ours, theirs: paired_change(theirs, ours),
        lambda ours, theirs: mean(np.nan_to_num(ours).mean(axis=1), grain=0.1),
    ],
)
def test_with_ten_units_a_better_play_lowers_no_lower_bound(estimate):
    rng = np.random.default_rng(0)
    for _ in range(250):
        rates = rng.choice([0.0, 0.05, 0.5, 0.95, 1.0], (2, 1, 1))
        ours, theirs = both = 1.0 * (rng.random((2, rng.integers(10, 16), rng.choice([1, 2, 4, 18]))) < rates)
        if rng.random() < 0.5:  # units that agree are the hardest case
            both[:] = both[:, :1]
        both[rng.random(both.shape) < rng.choice([0, 0.1])] = np.nan
        play = tuple(rng.integers(ours.shape))
        ours[play] = 0
        before = estimate(ours, theirs)
        ours[play] = 1
        assert estimate(ours, theirs).low >= before.low - 0.002


def test_a_paired_difference_tends_to_the_paired_t_interval():
    rng = np.random.default_rng(2)
    hardness = rng.uniform(0.1, 0.8, 3000)
    first, second = hardness + rng.uniform(0, 0.2, 3000), hardness + rng.uniform(0, 0.1, 3000)
    a, b = Share.of_units(first, 10**6), Share.of_units(second, 10**6)
    paired, apart = difference(a, b), contrast(share(a), share(b))
    assert (paired.low, paired.high) == pytest.approx(stats.ttest_rel(first, second).confidence_interval(), abs=1e-4)
    assert (apart.low, apart.high) == pytest.approx(stats.ttest_ind(first, second).confidence_interval(), abs=1e-4)


def test_one_unit_gives_the_whole_range_and_none_gives_nothing():
    assert share(Share.of_units([0.25, np.nan], 4)) == Estimate(0.25, 0, 1, 1)
    assert paired_change(np.array([[0.0, 1]]), np.array([[1.0, 1]])) == Estimate(0.5, -1, 1, 1)
    assert share(Share.pooled([0, 0], [0, 0])) is None
    assert paired_change(np.empty((0, 4)), np.empty((0, 4))) is None


plays = st.integers(1, 12).flatmap(lambda k: arrays(float, (2, k, 4), elements=st.sampled_from([0, 1, np.nan])))


@given(plays)
def test_an_interval_is_never_empty_and_holds_its_value(both):
    change = paired_change(*both)
    rate = share(Share.pooled(np.nansum(both[0], axis=1), (~np.isnan(both[0])).sum(axis=1)))
    assert change is None or (-1 <= change.low <= change.value <= change.high <= 1 and change.low < change.high)
    assert rate is None or (0 <= rate.low <= rate.value <= rate.high <= 1 and rate.low < rate.high)
    if change:
        back = paired_change(both[1], both[0])
        assert (back.low, back.high) == pytest.approx((-change.high, -change.low))


def test_likeness_by_hand():
    cosines = tfidf_cosines([["a", "b"], ["a", "c"], ["d"]])
    common, rare = 1 + np.log(4 / 3), 1 + np.log(4 / 2)
    alike = common**2 / (common**2 + rare**2)
    assert cosines[0] == pytest.approx([1, alike, 0])
    assert centred(cosines)[0, 1:] == pytest.approx([alike / 2, -alike / 4])
