import numpy as np
import pytest

from sparring.protocols.practice.figures import noise_reach
from sparring.stats.curves import Curve

PLACES = np.arange(4.0)


def curve(plays, starts=2):
    return Curve(PLACES, plays[:, :starts], plays[:, starts:], 10)


@pytest.mark.parametrize("starts", [1, 2])
def test_the_noise_band_holds_19_checkpoints_in_20_where_nothing_is_learnt(starts):
    rng, inside = np.random.default_rng(0), []
    for _ in range(600):
        flat = curve(rng.normal(size=(6, starts + 3)) + rng.normal(0, 3, (6, 1)), starts)
        means = flat.scores.mean(axis=0)
        inside += list(abs(means[1:] - means[0]) <= noise_reach(flat))
    assert np.mean(inside) == pytest.approx(0.95, abs=0.02)


def test_learning_does_not_widen_the_band_and_one_seed_has_none():
    plays = np.random.default_rng(1).normal(size=(6, 5))
    assert noise_reach(curve(plays + np.array([0, 0, 5, 10, 15]))) == pytest.approx(noise_reach(curve(plays)))
    assert noise_reach(curve(plays[:1])) is None
