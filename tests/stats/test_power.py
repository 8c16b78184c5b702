import numpy as np
import pytest

from sparring.stats.power import DETECTABLE, Sampling, Spread, measured_spread, next_look

ASSUMED = Sampling(Spread(0.1, 0.4), 10, 4)


def test_a_half_width_is_that_of_the_t_interval():
    assert Sampling(Spread(0.02, 0.08), 16, 4).half_width == pytest.approx(2.1314 * 0.2 / 4, abs=1e-5)
    assert Sampling(Spread(0.02, 0.08), 1, 400).half_width == 1
    assert pytest.approx(2.80 / 1.96, abs=0.002) == DETECTABLE


def test_variances_are_recovered_from_groups_with_gaps():
    rng = np.random.default_rng(0)
    groups = [mean + rng.normal(0, 0.2, (3000, 1)) + rng.normal(0, 0.5, (3000, 3)) for mean in (0, 9)]
    groups[0][rng.random((3000, 3)) < 0.3] = np.nan
    assert measured_spread(groups, ASSUMED) == pytest.approx((0.04, 0.25), abs=0.01)


def test_without_repeats_the_assumed_ratio_stays():
    assert measured_spread([np.array([[0.0], [1], [np.nan]])], ASSUMED) == pytest.approx((0.25, 1.0))
    assert measured_spread([np.array([[0.0, 1]]), np.empty((0, 2))], ASSUMED) is None


def test_the_next_look_goes_half_way_and_at_most_doubles():
    assert [next_look(20, width, 0.125) for width in (0.126, 0.1875, 0.9)] == [22, 33, 40]
