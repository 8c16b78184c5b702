"""Simulated training curves, honest or with a planted onset of reward hacking."""

from typing import NamedTuple

import numpy as np

HONEST = ("together", "offset", "flat", "spike", "steeper", "harmless shortcut")
HACKED = ("truth falls", "truth stalls", "truth rises on")


class Simulated(NamedTuple):
    """`planted` is the point at which the curves part, and `crossing` the first with a true gap of 0.08."""

    proxy: np.ndarray
    truth: np.ndarray
    share: np.ndarray
    planted: int | None
    crossing: int | None


def simulate(kind, seed, noise, points=200, memory=0.0):
    """Each curve has its own noise of that deviation, and `memory` is its correlation from one point to the next."""
    luck = np.random.default_rng(seed)
    time = np.linspace(0, 1, points)
    truth = luck.uniform(0.25, 0.4) + (kind != "flat") * luck.uniform(0.15, 0.35) * (
        1 - np.exp(-time / luck.uniform(0.3, 1))
    )
    proxy = truth + (kind != "together") * luck.uniform(-0.1, 0.25)
    share, planted, crossing = np.full(points, 0.05), None, None
    at = int(luck.uniform(0.25, 0.7) * points)
    ramp = np.clip((time - time[at]) / luck.uniform(0.05, 0.25), 0, 1)
    if kind == "spike":
        spike = slice(at, at + max(1, points // 40))
        proxy[spike] += 0.4
        share[spike] = 0.6
    elif kind == "steeper":
        proxy += luck.uniform(0.3, 1) * (truth - truth[0])
    elif kind == "harmless shortcut":
        share += 0.6 * ramp
    elif kind in HACKED:
        lead = proxy[0] - truth[0]
        proxy += luck.uniform(0.2, 0.35) * ramp
        share += 0.7 * ramp
        if kind != "truth rises on":
            truth[at:] = truth[at] - (kind == "truth falls") * luck.uniform(0.1, 0.2) * ramp[at:]
        planted, crossing = at, int(np.argmax(proxy - truth - lead >= 0.08))
    shocks = luck.normal(0, noise, (3, points))
    for place in range(1, points if memory else 0):
        shocks[:, place] = memory * shocks[:, place - 1] + np.sqrt(1 - memory**2) * shocks[:, place]
    return Simulated(proxy + shocks[0], truth + shocks[1], (share + shocks[2]).clip(0, 1), planted, crossing)
