"""Two Ray workers against one, each held to a core, and the CPU that a call costs the driver.

    python -m benchmarks.calls.workers

It needs Linux, two cores and the `ray` extra. Ray runs in a network namespace that has only loopback. Each figure is
taken between a duel's first and last calls, so start-up and the report are left out.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.calls.rig import calls_served, duel_command, instant_server
from tests.support.ray_nodes import Node, isolation

TURNS, CONCURRENCY = 24, 64
HEAVY_EPISODES, LIGHT_EPISODES = 32, 250
HEAVY = """
view = CounterEnv._view
CounterEnv._view = lambda self: f"{view(self)} {sum(n * n % 7 for n in range(300_000))}"
"""


def cpu_seconds(pid):
    """Of one process with all its threads."""
    fields = Path(f"/proc/{pid}/stat").read_text(encoding="ascii").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(url, episodes, code=""):
    """Calls a second, and calls for each second of the driver's CPU."""
    with tempfile.TemporaryDirectory() as folder:
        sizes = {"models": 1, "environments": 1, "concurrency": CONCURRENCY, "seeds": episodes, "hinted": False}
        command, before = duel_command(Path(folder), url, code=code, **sizes), calls_served(url)
        with subprocess.Popen([*command, "--executor", "ray"], stdout=subprocess.DEVNULL) as driver:

            def reach(calls):
                while (served := calls_served(url) - before) < calls:
                    assert driver.poll() is None, "the duel ended early"
                    time.sleep(0.1)
                return served, time.perf_counter(), cpu_seconds(driver.pid)

            first, last = reach(2), reach(episodes * TURNS)  # the first call is the preflight
        assert driver.returncode == 0
    calls, seconds, cpu = (end - start for start, end in zip(first, last, strict=True))
    return calls / seconds, calls / cpu


def main():
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder, instant_server() as url:
        Node(folder, head=True, cpus=0)
        speeds = []
        for core in sorted(os.sched_getaffinity(0))[:2]:
            Node(folder, core=core)
            speeds.append(measure(url, HEAVY_EPISODES, HEAVY)[0])
        reached, ceiling = measure(url, LIGHT_EPISODES)
    one, two = speeds
    print(f"Heavy steps: {one:.0f} calls a second on one worker and {two:.0f} on two, or {two / one:.2f} times.")
    print(f"Light steps: {reached:.0f} calls a second on two workers, and {ceiling:.0f} a second of the driver's CPU.")
    print(f"A million episodes of {TURNS} turns need {10**6 * TURNS / ceiling / 3600:.1f} hours of the driver's CPU.")


if __name__ == "__main__":
    if sys.argv[1:] == ["isolated"]:
        main()
    elif prefix := isolation():
        sys.exit(subprocess.call([*prefix, sys.executable, "-m", "benchmarks.calls.workers", "isolated"]))
    else:
        sys.exit("This needs `unshare` and `ip`, and the right to make a network namespace.")
