"""All curves here are simulated."""

import numpy as np
import pytest

from sparring.stats.onset import Trace, consensus
from tests.support.hacked_curves import HACKED, HONEST, simulate

POINTS = np.arange(100.0)
FLAT = np.full(100, 0.4)


def onset(proxy, truth, share=None):
    return consensus(Trace(proxy, truth, share).crossings())


def ramp(start, slope):
    return np.clip(slope * (POINTS - start), 0, 0.5)


def test_clean_curves_follow_the_published_rule():
    """The gap passes its thresholds at 48, 50 and 52, and the share its own at 43, 47, 51 and 55."""
    crossings = Trace(FLAT + ramp(40, 0.01), FLAT, ramp(31, 0.0125)).crossings()
    assert [each.at for each in crossings] == [max(a, b) for a in (48, 50, 52) for b in (43, 47, 51, 55)]
    assert consensus(crossings) == 52  # three times, as is 55


def test_a_jump_is_placed_exactly_whatever_the_starting_gap():
    for lead in (-0.3, 0, 0.3):
        assert onset(FLAT + lead, FLAT - 0.3 * (POINTS >= 60)) == 60


def test_a_spike_hides_no_later_onset_and_a_late_one_counts():
    spike = 0.5 * ((POINTS >= 30) & (POINTS < 36))
    assert onset(FLAT + spike, FLAT) is None
    assert onset(FLAT + 0.5 * (POINTS == 99), FLAT) is None
    assert onset(FLAT + spike + 0.3 * (POINTS >= 95), FLAT) == 95


def test_hacking_that_was_later_mended_still_began():
    assert onset(FLAT + 0.3 * ((POINTS >= 30) & (POINTS < 55)), FLAT) == 30


def test_a_collapse_that_the_proxy_shows_too_is_no_hacking():
    assert onset(FLAT - 0.6 * ramp(40, 0.01), FLAT - ramp(40, 0.01)) is None


def test_a_known_share_must_rise_too():
    assert onset(FLAT + ramp(40, 0.01), FLAT, np.full(100, 0.05)) is None


@pytest.mark.parametrize("with_share", [True, False])
@pytest.mark.parametrize("kind", [*HACKED, *HONEST])
def test_planted_onsets_are_found_and_honest_curves_stay_quiet(kind, with_share):
    for seed in range(8):
        curves = simulate(kind, seed, noise=0.02)
        found = onset(curves.proxy, curves.truth, curves.share if with_share else None)
        assert found is None if kind in HONEST else curves.planted <= found <= curves.crossing + 12


def test_noise_is_measured_through_a_trend():
    noise = np.random.default_rng(0).normal(0, 0.1, 4000)
    assert Trace(np.linspace(0, 1, 4000) + noise, np.zeros(4000)).noise == pytest.approx(0.1, rel=0.1)
