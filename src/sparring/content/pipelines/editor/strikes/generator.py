"""Texts with runs and repeats, in most of which some strikes win and some do not."""

import random
from typing import Any

import drawing  # type: ignore[import-not-found]
import strikes  # type: ignore[import-not-found]


def generate(seed: int, count: int) -> Any:
    return drawing.tests(_arguments, strikes.winning_strikes, seed, count)


def _arguments(rng: random.Random, longest: int) -> list[Any]:
    length = rng.randint(6, 16) if longest == drawing.SHORT else rng.randint(100, 200)
    while True:
        runs = [rng.choice(("a", "b", "ba", "bba", "bbaa")) * rng.choice((1, 1, 1, 2, 3, 12)) for _ in range(length)]
        text = "".join(runs)[:length]
        if 0 < len(strikes.winning_strikes(text)) < text.count("ba") + text.count("bba") or rng.random() < 0.02:
            return [text]
