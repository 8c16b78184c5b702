"""The expected tree is the one that the text was printed from."""

import random
from typing import Any

import cases  # type: ignore[import-not-found]
import printing  # type: ignore[import-not-found]
import trees  # type: ignore[import-not-found]


def generate(seed: int, count: int) -> list[dict[str, Any]]:
    rng = random.Random(seed)
    return [
        cases.broken(rng, "lex" if index % 16 == 5 else "parse") if index % 4 == 1 else _sound(rng, 1 + index % 5)
        for index in range(count)
    ]


def _sound(rng: random.Random, size: int) -> dict[str, Any]:
    tree = trees.program(rng, size)
    return {"input": [printing.write(printing.words(tree, rng), rng)[0]], "expected": tree}
