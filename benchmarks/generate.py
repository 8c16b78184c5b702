"""The time and memory that `sparring generate` takes, and how each world's cost grows with a history's length.

python -m benchmarks.generate [SAMPLES]    (the published 35,100 by default, on two workers; Linux)
"""

import asyncio
import contextlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from sparring.protocols.history.samples import make_samples
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.sources import installed

SIZES, EVENTS_A_SIZE = (1200, 4000, 12_000), 84_000


def resident_mb(pid):
    """A process and all below it. Pages that they share count once for each."""
    with contextlib.suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text(encoding="ascii").split()[1])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for path in lists for child in path.read_text(encoding="ascii").split()]
        return pages * resource.getpagesize() / 2**20 + sum(map(resident_mb, children))
    return 0


def volume(count):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "samples.jsonl")
        command = [sys.executable, "-m", "sparring", "generate", f"--count={count}", f"--out={out}", "--workers=2"]
        started, peak = time.perf_counter(), 0
        with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
            while process.poll() is None:
                peak = max(peak, resident_mb(process.pid))
                time.sleep(0.1)
            events = json.load(process.stdout)["events"]
        wall, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{count:,} samples, {events:,} events, {out.stat().st_size / 2**20:,.0f} MB written in {wall:.0f} s")
    cost = (usage.ru_utime + usage.ru_stime) / events
    print(f"{cost * 1e6:.1f} us of CPU an event; at most {peak:.0f} MB resident, over all processes")


def cost_an_event(world, size):
    orders = list(islice(schedule([world.name], events=size), EVENTS_A_SIZE // size))
    started = time.process_time()
    for order in orders:
        asyncio.run(make_samples(None, world, [order]))
    return (time.process_time() - started) / (size * len(orders))


if __name__ == "__main__":
    volume(int(sys.argv[1]) if sys.argv[1:] else 35_100)
    print(f"us of CPU an event at {SIZES} events, and the last over the first")
    for world in installed().values():
        costs = [cost_an_event(world, size) for size in SIZES]
        print(f"{world.name:16}" + "".join(f"{cost * 1e6:8.1f}" for cost in costs) + f"{costs[-1] / costs[0]:8.2f}")
