"""Programs, with what the interpreter prints for them."""

from typing import Any

import cases  # type: ignore[import-not-found]


def generate(seed: int, count: int) -> Any:
    return cases.mostly(lambda rng: cases.running(rng, rng.randint(3, 6)), seed, count)
