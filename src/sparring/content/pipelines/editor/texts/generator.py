"""Queries at random places, and at positions near theirs."""

import random
from typing import Any

import drawing  # type: ignore[import-not-found]
import texts  # type: ignore[import-not-found]


def generate(seed: int, count: int) -> Any:
    return drawing.tests(_arguments, texts.inspect, seed, count)


def _arguments(rng: random.Random, longest: int) -> list[Any]:
    script = drawing.Script(rng, rng.choice((drawing.PROSE, ("a", "\t", "\r", "\n"), ("a", "ab", "\t"))), longest)
    length = script.lengths[-1]
    places = [["position", offset] for offset in (rng.randint(0, length), rng.randint(0, length), length)]
    near = [
        ["offset", line, column + rng.choice((0, 1, 9))] for line, column in texts.inspect(script.definitions, places)
    ]
    return [script.definitions, [["length"], ["read", *rng.choice(drawing.windows(rng, length))], *places, *near]]
