"""How long does `sparring rate` take on a million simulated matches among 200 models, from file to JSON?

Run: python -m benchmarks.ratings_speed
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.ratings_coverage import Design, simulate

WINNERS = {1.0: "model_a", 0.5: "tie", 0.0: "model_b"}
RECORD = '{{"model_a": "model {0}", "model_b": "model {1}", "winner": "{2}"'
# The start of each file, the form of a row, what comes between rows, and the end.
FILES = {
    "plain.csv": ("model_a,model_b,winner\n", "model {0},model {1},{2}", "\n", "\n"),
    "with-items.csv": ("id,item,model_a,model_b,winner,note\n", "{3},q{4},model {0},model {1},{2},", "\n", "\n"),
    "plain.jsonl": ("", RECORD + "}}", "\n", "\n"),
    "with-items.jsonl": ("", RECORD + ', "item": "q{4}"}}', "\n", "\n"),
    "with-items.json": ("[", RECORD + ', "item": "q{4}"}}', ",\n", "]"),
}


def timed(command):
    """The command's output, with its CPU and wall seconds."""
    before, start = os.times(), time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return output, cpu, time.perf_counter() - start


if __name__ == "__main__":
    truth, matches = simulate(Design(200, 150, ties=0.2, random_matches=1_000_000), np.random.default_rng(0))
    rows = list(zip(matches.first.tolist(), matches.second.tolist(), map(WINNERS.get, matches.scores), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        for name, (start, line, between, end) in FILES.items():
            path = Path(folder, name)
            body = between.join(line.format(*row, n, n % 50_000) for n, row in enumerate(rows))
            path.write_text(start + body + end, "utf-8")
            output, cpu, wall = timed([sys.executable, "-m", "sparring", "rate", path, "--json"])
            found = [json.loads(output)["ratings"][f"model {n}"] for n in range(len(truth))]
            covered = np.mean([r["low"] <= t <= r["high"] for r, t in zip(found, truth - truth.mean(), strict=True)])
            print(f"{name:16} {cpu:.1f} s of CPU, {wall:.1f} s in all; {covered:.0%} of true ratings in their interval")
