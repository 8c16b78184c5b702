"""CPU for each model call: Sparring, with its sandbox and journal on, beside a bare loop and its peers.

    python -m benchmarks.calls.cpu [--inspect PYTHON] [--verifiers PYTHON]

Each peer is installed in an environment of its own. Every client plays 100 episodes of 24 turns at concurrency 64, and
then 1 episode, whose CPU is subtracted as start-up. CPU is user and system time of the client's whole process tree.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.calls.rig import HERE, calls_served, duel_command, instant_server

TURNS, CONCURRENCY = 24, 64
QUIET = {"DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1", "OPENBLAS_NUM_THREADS": "1"}


def script(python, name, _folder, url, episodes):
    return [python, HERE / name, url, str(episodes), str(CONCURRENCY)]


def sparring(folder, url, episodes):
    return duel_command(folder, url, models=1, environments=1, concurrency=CONCURRENCY, seeds=episodes, hinted=False)


def cpu_seconds(client, url, episodes):
    with tempfile.TemporaryDirectory() as folder:
        command = client(Path(folder), url, episodes)
        served, before = calls_served(url), resource.getrusage(resource.RUSAGE_CHILDREN)
        ended = subprocess.run(command, cwd=folder, env=os.environ | QUIET, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert ended.returncode == 0, ended.stderr
    assert calls_served(url) - served - TURNS * episodes in (0, 1), "every turn is a call, and one may be a preflight"
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", help="the Python that has Inspect AI")
    parser.add_argument("--verifiers", help="the Python that has verifiers")
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    asked = parser.parse_args()
    clients = {"bare": partial(script, sys.executable, "bare.py"), "sparring": sparring}
    for peer in ("inspect", "verifiers"):
        if python := getattr(asked, peer):
            clients[peer] = partial(script, python, f"with_{peer}.py")
    millis = {name: [] for name in clients}
    with instant_server() as url:
        for client in clients.values():
            cpu_seconds(client, url, 1)  # warms caches
        for _ in range(asked.rounds):
            for name, client in clients.items():
                spent = cpu_seconds(client, url, asked.episodes) - cpu_seconds(client, url, 1)
                millis[name].append(1000 * spent / (TURNS * (asked.episodes - 1)))
    medians = {name: statistics.median(each) for name, each in millis.items()}
    for name, each in millis.items():
        ratios = f"{medians[name] / medians['bare']:5.1f} x bare, {medians[name] / medians['sparring']:5.1f} x sparring"
        print(f"{name:10} {medians[name]:6.2f} ms a call ({min(each):.2f} to {max(each):.2f}), {ratios}")


if __name__ == "__main__":
    main()
