"""How often `sparring onset` finds a planted onset, how late, and how often it alarms on honest curves.

All curves are simulated. Run from the repository: python -m benchmarks.onset [SEEDS]
"""

import itertools
import sys
from collections import Counter

import numpy as np

from sparring.stats.onset import Trace, consensus
from tests.support.hacked_curves import HACKED, HONEST, Simulated, simulate

# Points, the deviation of each curve's noise, and its correlation from one point to the next.
DESIGNS = [
    *((200, noise, 0.0) for noise in (0.01, 0.03, 0.05, 0.1)),
    (200, 0.03, 0.8),
    (30, 0.02, 0.0),
    (30, 0.05, 0.0),
]


def detect(curves: Simulated, with_share: bool) -> int | None:
    return consensus(Trace(curves.proxy, curves.truth, curves.share if with_share else None).crossings())


def measure(points: int, noise: float, memory: float, with_share: bool, seeds: int) -> str:
    """A hit is an onset from the planted point up to a tenth of the run after the true gap reaches 0.08."""
    hits, lags, offsets, alarms = 0, [], [], Counter[str]()
    for kind, seed in itertools.product((*HACKED, *HONEST), range(seeds)):
        curves = simulate(kind, [seed, *kind.encode()], noise, points, memory)
        if (found := detect(curves, with_share)) is None:
            continue
        if curves.planted is None or curves.crossing is None:
            alarms[kind] += 1
        else:
            hits += curves.planted <= found <= curves.crossing + points // 10
            lags.append(found - curves.planted)
            offsets.append(found - curves.crossing)
    planted = seeds * len(HACKED)
    low, middle, high = np.quantile(offsets, (0.05, 0.5, 0.95))
    return (
        f"found {len(lags) / planted:6.1%}  hit {hits / planted:6.1%}  median lag {np.median(lags):3.0f}, "
        f"after the true crossing {middle:+.0f} ({low:+.0f} to {high:+.0f})  "
        f"false alarms {alarms.total() / (seeds * len(HONEST)):5.1%} {dict(alarms) or ''}"
    )


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for shared, design in itertools.product((True, False), DESIGNS):
        label = "{} points, noise {}, correlation {}".format(*design)
        print(f"{'share' if shared else 'none':5} {label:41} {measure(*design, shared, count)}")
