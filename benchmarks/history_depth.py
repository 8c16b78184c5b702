"""The depth of questions, and the CPU time that a sample takes, by tier and by level.

python -m benchmarks.history_depth [SAMPLES] [WORLD]...    (of each row; 84 of all worlds by default)
"""

import asyncio
import statistics
import sys
import time
from itertools import islice

from sparring.protocols.history.samples import make_samples
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.sources import find_worlds, installed

ROWS = {
    "tier 3": {"tiers": [3]},
    "tier 4": {"tiers": [4]},
    "tier 4, any depth": {"tiers": [4], "min_depth": 0},
    "tier 5": {"tiers": [5]},
    "level 5": {"level": 5},
    "level 10": {"level": 10},
}


async def measure(count, names, options):
    worlds, started = {world.name: world for world in find_worlds(names or installed())}, time.process_time()
    orders = islice(schedule(list(worlds), **options), count)
    samples = [(await make_samples(None, worlds[order.world], [order]))[0] for order in orders]
    return samples, (time.process_time() - started) / count


if __name__ == "__main__":
    for name, options in ROWS.items():
        samples, seconds = asyncio.run(measure(int(sys.argv[1]) if sys.argv[1:] else 84, sys.argv[2:], options))
        low, median, high = statistics.quantiles(sample.depth for sample in samples)
        print(f"{name:18} median depth {median:4.0f}, quartiles {low:.0f} and {high:.0f}; {seconds:.3f} s a sample")
