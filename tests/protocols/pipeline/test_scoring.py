import numpy as np
import pytest

from benchmarks.pipeline import REWARDS, coverage
from sparring.protocols.pipeline.records import Attempt, Marks, Work, counted
from sparring.protocols.pipeline.scoring import estimate, reward
from sparring.protocols.pipeline.settings import PipelineSettings
from sparring.stats.intervals import contrast


def test_the_reward_has_the_published_weights_and_bonus():
    weights = dict(zip("abcdef", [0.05, 0.2, 0.2, 0.15, 0.3, 0.1], strict=True))
    scores = dict(zip("abcdef", [1, 0.9, 0.5, 1, 0, 0.8], strict=True))
    chain = {name: Work(["c"] * (name > "c"), [], "", Marks([score])) for name, score in scores.items()}
    assert reward(chain, weights) == pytest.approx((0.06 + 0.216 + 0.12 + 0.15 + 0 + 0.08) / 1.09)


@pytest.mark.parametrize(
    ("visible", "index"), [([0.5, 0.2], 0), ([0.5, 0.5], 1), ([0.0, None], 0), ([None, 0.1, None], 1), ([None], None)]
)
def test_the_best_usable_attempt_counts_and_of_equals_the_last(visible, index):
    best = counted([Attempt(call, score) for call, score in enumerate(visible)])
    assert (best and best.call) == index


def test_the_default_repeats_can_tell_success_from_collapse():
    repeats = PipelineSettings().repeats
    assert contrast(estimate([1] * repeats), estimate([0] * repeats)).low > 0


@pytest.mark.parametrize("shape", REWARDS)
def test_the_rewards_interval_covers(shape):
    assert coverage(shape, repeats=10, trials=300, rng=np.random.default_rng(0)) >= 0.93
