"""Needles that are cut from the haystack, or are a part that it was built from, or miss one by a character."""

import random
from typing import Any

import drawing  # type: ignore[import-not-found]
import needles  # type: ignore[import-not-found]


def generate(seed: int, count: int) -> Any:
    return drawing.tests(_arguments, needles.count, seed, count)


def _arguments(rng: random.Random, longest: int) -> list[Any]:
    script = drawing.Script(rng, ("a", "b", "ab", "a"), longest if longest == drawing.SHORT else longest // 1000)
    haystack, length = len(script.lengths) - 1, script.lengths[-1]
    size = 2 + int(length ** rng.uniform(0.4, 0.9))
    start = rng.randint(0, length - size)
    cut = script.slice(haystack, start, start + size)
    if parts := [number for number in range(haystack) if length**0.4 < script.lengths[number] < length / 2]:
        other = script.join(*rng.choices(parts, k=2)) if rng.random() < 0.3 else rng.choice(parts)
    if not parts or rng.random() < 0.3:
        place = rng.randrange(size)
        other = script.join(script.slice(cut, 0, place), script.add("a", 1), script.slice(cut, place + 1, size))
    return [script.definitions, [[haystack, cut], [haystack, other]]]
