"""On how many seeds does the demo call each program improved? Whole runs, with built-in programs as players.

Run: python -m benchmarks.practice_demo [SEEDS]
"""

import sys
import tempfile
import tomllib
from collections import Counter

import sparring
from sparring.protocols.practice import PROTOCOL


def verdicts(seed):
    """Each program's verdict on its history."""
    config = tomllib.loads(PROTOCOL.packaged("demo").read_text(encoding="utf-8"))
    config["practice"]["pathways"] = ["history"]  # a curve does not depend on the other pathways
    with tempfile.TemporaryDirectory() as folder:
        result = sparring.run("practice", config | {"seed": seed}, out=folder)
    return [(name, games["snake"]["history"]["verdict"]) for name, games in result["models"].items()]


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 40
    for (name, verdict), count in sorted(Counter(pair for seed in range(seeds) for pair in verdicts(seed)).items()):
        print(f"{name:10} {verdict:12} {count} of {seeds}")
