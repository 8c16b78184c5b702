"""How soon `sparring trend` catches a drop, and how often it raises a false alarm, on simulated nights.

python benchmarks/trend.py [SIMULATIONS] [ITEMS]
"""

import sys

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from sparring.stats import drift

ITEMS, NIGHTS = int(sys.argv[2]) if sys.argv[2:] else 100, 30
UNITS = np.arange(ITEMS)
SLIDE, FLAT = np.linspace(0.92, 0.70, NIGHTS), np.full(NIGHTS, 0.92)
SUDDEN = np.where(np.arange(NIGHTS) < 20, 0.92, 0.77)


def alike(rng, rates):
    """Every item has the same chance, so pairing gains nothing."""
    return rng.random((len(rates), ITEMS)) < rates[:, None]


def varied(rng, rates):
    ease = rng.normal(0, 2, ITEMS)
    skill = {rate: brentq(lambda x, rate=rate: expit(x + ease).mean() - rate, -20, 20) for rate in set(rates)}
    return rng.random((len(rates), ITEMS)) < expit(np.array([[skill[rate]] for rate in rates]) + ease)


def deterministic(rng, rates):
    return (rng.permutation(ITEMS) + rng.random()) / ITEMS < rates[:, None]


def churning(rng, rates):
    """A deterministic model, of which each checkpoint draws a tenth of its answers afresh."""
    luck = rng.random((len(rates), ITEMS))
    for night in range(1, len(rates)):
        luck[night] = np.where(rng.random(ITEMS) < 0.1, luck[night], luck[night - 1])
    return luck < rates[:, None]


def first_alarm(scores):
    """The first night on which the verdict is `regressed`. It cannot be so until the bets have paid off."""
    scores = scores.astype(float)
    paid = np.flatnonzero(np.logical_or(*(drift._alarms(scores, UNITS, way, 0.95) for way in (drift.FALL, drift.RISE))))
    nights = range(paid[0] + 1, len(scores) + 1) if paid.size else ()
    return next((n for n in nights if drift.drift(scores[:n], UNITS).direction == drift.FALL), np.inf)


def tuned_to_churn(rng, count):
    """How often a test of each night against the first catches the slide, at 5% false alarms on this model."""

    def leans(rates):
        scores = np.array([churning(rng, rates) for _ in range(count)], dtype=np.int8)
        fallen = scores[:, :1] - scores
        return fallen.sum(axis=2) / np.sqrt(np.maximum(np.abs(fallen).sum(axis=2), 1))

    flat, slide = leans(FLAT), leans(SLIDE[:18])
    nightly, once = np.quantile(flat.max(axis=1), 0.95), np.quantile(flat[:, 17], 0.95)
    return f"nightly {np.mean(slide.max(axis=1) > nightly):.0%}, on night 18 alone {np.mean(slide[:, 17] > once):.0%}"


def main(count):
    rng = np.random.default_rng(0)

    def alarms(model, rates, count):
        return np.array([first_alarm(model(rng, rates)) for _ in range(count)])

    for model, series in ((alike, count), (varied, count // 2), (churning, count), (deterministic, count // 10)):
        slide, sudden = alarms(model, SLIDE[:18], series), alarms(model, SUDDEN[:22], series // 4)
        print(
            f"{model.__name__}: slide by night 18 {np.mean(slide <= 18):.1%} (median {np.median(slide):g}),",
            f"15 points at once {np.mean(sudden <= 21):.0%}, by the next night {np.mean(sudden <= 22):.0%},",
            f"false alarms {np.mean(alarms(model, FLAT, series) <= NIGHTS):.1%}",
            flush=True,
        )
    print(f"a test tuned to churning: {tuned_to_churn(rng, 3 * count)}")
    for model in (alike, churning):
        share = np.mean(alarms(model, np.full(NIGHTS, 0.5), count // 2) <= NIGHTS)
        print(f"{model.__name__}: false alarms at 50% {share:.1%}")
    print(f"false alarms in 180 nights: {np.mean(alarms(alike, np.full(180, 0.92), count // 5) <= 180):.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
