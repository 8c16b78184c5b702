"""Patterns that match a few times, and not everywhere."""

import random
from typing import Any

import drawing  # type: ignore[import-not-found]
import patterns  # type: ignore[import-not-found]


def generate(seed: int, count: int) -> Any:
    return drawing.tests(_arguments, patterns.find, seed, count)


def _arguments(rng: random.Random, longest: int) -> list[Any]:
    text = "".join(rng.choices(drawing.PROSE, k=12 if longest == drawing.SHORT else 100))
    while True:
        pattern = drawing.pattern(rng, rng.randint(2, 4))
        if len(pattern) <= 200 and sum(start < stop for start, stop in patterns.find(pattern, text[:40])) > 1:
            return [pattern, text]
