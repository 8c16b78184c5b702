"""How soon `sparring trend` catches a drop, and how often it raises a false alarm, on simulated nights.

python benchmarks/trend.py [SIMULATIONS]
"""

import sys

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from sparring.stats import drift

ITEMS, NIGHTS = 100, 30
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


def main(count):
    rng = np.random.default_rng(0)

    def alarms(model, rates, count):
        return np.array([first_alarm(model(rng, rates)) for _ in range(count)])

    for model, series in ((alike, count), (varied, count // 2), (churning, count // 5), (deterministic, count // 10)):
        slide, sudden = alarms(model, SLIDE[:18], series), alarms(model, SUDDEN[:22], series // 4)
        print(
            f"{model.__name__}: slide by night 18 {np.mean(slide <= 18):.1%} (median {np.median(slide):g}),",
            f"15 points at once {np.mean(sudden <= 21):.0%}, by the next night {np.mean(sudden <= 22):.0%},",
            f"false alarms {np.mean(alarms(model, FLAT, series) <= NIGHTS):.1%}",
            flush=True,
        )
    print(f"false alarms at 50%: {np.mean(alarms(alike, np.full(NIGHTS, 0.5), count // 2) <= NIGHTS):.1%}")
    print(f"false alarms in 180 nights: {np.mean(alarms(alike, np.full(180, 0.92), count // 5) <= 180):.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
