"""Time and memory of a duel of the published size against the instant server, beside one a tenth of that size.

    python -m benchmarks.calls.scale

Nine models play 90 environments on 8 seeds, plain and hinted: 12,960 episodes of 24 turns, 135 of them in flight. Time
is that of the whole command, report included. Memory is the peak proportional set size of its process tree (Linux).
"""

import contextlib
import json
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.calls.rig import calls_served, duel_command, instant_server

MODELS, SEEDS, TURNS, SEATS = 9, 8, 24, 15


def megabytes(pid):
    with contextlib.suppress(OSError):  # it may have ended
        own = Path(f"/proc/{pid}/smaps_rollup").read_text(encoding="ascii").partition("Pss:")[2].split()[:1]
        lists = (path.read_text(encoding="ascii") for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return sum(map(int, own)) / 1024 + sum(megabytes(child) for children in lists for child in children.split())
    return 0


def measure(url, environments):
    with tempfile.TemporaryDirectory() as name:
        folder, served, peak = Path(name), calls_served(url), 0
        command = duel_command(folder, url, models=MODELS, environments=environments, concurrency=SEATS, seeds=SEEDS)
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as duel:
            while duel.poll() is None:
                peak = max(peak, megabytes(duel.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    duel.wait(1)
        seconds, calls = time.perf_counter() - started, calls_served(url) - served - MODELS
        assert json.loads((folder / "run" / "result.json").read_bytes())["complete"]
        assert calls == MODELS * environments * SEEDS * 2 * TURNS
        journal, page = ((folder / "run" / file).stat().st_size / 2**20 for file in ("journal.sqlite", "report.html"))
    print(f"{calls // TURNS:,} episodes, {calls:,} calls: {seconds:.0f} s, {peak:.0f} MB", end="; ")
    print(f"journal {journal:.0f} MB, report {page:.1f} MB", flush=True)
    return seconds, peak


if __name__ == "__main__":
    with instant_server() as server:
        (time_a, memory_a), (time_b, memory_b) = measure(server, 9), measure(server, 90)
    print(f"Ten times the size: {time_b / time_a:.1f} times the time, {memory_b / memory_a:.2f} times the memory.")
