"""Programs, with what the interpreter prints for them and the instructions that the reference's code executes."""

import random
from typing import Any

import backend  # type: ignore[import-not-found]
import cases  # type: ignore[import-not-found]
import machines  # type: ignore[import-not-found]


def generate(seed: int, count: int) -> Any:
    return cases.mostly(_timed, seed, count)


def _timed(rng: random.Random) -> Any:
    test = cases.running(rng, 5)
    code, expected = backend.generate(test["input"][0]), test["expected"]
    expected["target"] = machines.executed(machines.load_machine, code, expected["runs"])
    return test
