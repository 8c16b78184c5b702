"""Programs on which much can be saved. The interpreter gives the behaviour, and the reference the two counts."""

import random
from typing import Any

import cases  # type: ignore[import-not-found]
import ir  # type: ignore[import-not-found]
import machines  # type: ignore[import-not-found]
import optimiser  # type: ignore[import-not-found]

_FEWEST_INSTRUCTIONS, _LARGEST_SHARE = 200, 0.7


def generate(seed: int, count: int) -> Any:
    return cases.mostly(_wasteful, seed, count)


def _wasteful(rng: random.Random) -> Any:
    while True:
        test = cases.running(rng, 5)
        source, runs = test["input"][0], test["expected"]["runs"]
        plain = machines.executed(machines.load_ir, ir.lower(source), runs)
        if plain < _FEWEST_INSTRUCTIONS:
            continue
        target = machines.executed(machines.load_ir, optimiser.optimise(source), runs)
        if target <= _LARGEST_SHARE * plain:
            test["expected"] |= {"plain": plain, "target": target}
            return test
