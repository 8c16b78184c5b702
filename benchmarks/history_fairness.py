"""Reader agreement, invalid share, sensitivity and guessing, by world, tier and family.

python -m benchmarks.history_fairness [SAMPLES] [WORLD]...    (10,000 samples of all worlds by default)

Sensitivity is over tiers 2 and up, except in the row for tier 1.
"""

import asyncio
import sys
from itertools import islice

from sparring import Sandbox
from sparring.protocols.history.fairness import fairness, read_samples
from sparring.protocols.history.samples import make_samples
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.sources import find_worlds, installed

BATCH = 50


async def measure(count, names):
    worlds = find_worlds(names or installed())
    orders = list(islice(schedule([world.name for world in worlds], min_depth=0), count))
    readings = []
    async with Sandbox() as box:
        for world in worlds:
            own = [order for order in orders if order.world == world.name]
            for start in range(0, len(own), BATCH):
                samples = await make_samples(box, world, own[start : start + BATCH], measured=False)
                readings += await read_samples(box, world, samples)
    return readings


def show(label, readings):
    found = fairness(readings)
    sensitivity = fairness([reading for reading in readings if reading.tier > 1] or readings).sensitivity
    shares = (found.agreement, found.invalid_share, sensitivity, found.commonest_guess, found.candidate_guess)
    print(f"{label:24}{found.samples:8}" + "".join(f"{share:12.2%}" for share in shares))


if __name__ == "__main__":
    readings = asyncio.run(measure(int(sys.argv[1]) if sys.argv[1:] else 10_000, sys.argv[2:]))
    titles = ("agreement", "invalid", "sensitive", "commonest", "candidates")
    print(f"{'samples':>32}" + "".join(f"{title:>12}" for title in titles))
    show("all", readings)
    for key in ("world", "tier", "family"):
        for value in sorted({getattr(reading, key) for reading in readings}):
            show(f"{key} {value}", [reading for reading in readings if getattr(reading, key) == value])
    sys.exit(any(reading.read_answer != reading.answer or not reading.same_checklist for reading in readings))
