"""Sums of multiples of small lost drafts. Such a sum is lost too, or only just fails to be."""

import itertools
import random
from typing import Any

import cuts  # type: ignore[import-not-found]
import drawing  # type: ignore[import-not-found]

_SMALL = [draft for draft in itertools.product(range(3), repeat=7) if cuts.is_lost(draft)]


def generate(seed: int, count: int) -> Any:
    return drawing.tests(_arguments, cuts.first_wins, seed, count)


def _arguments(rng: random.Random, longest: int) -> list[Any]:
    if longest == drawing.SHORT:
        return [[_draft(rng, rng.random() < 0.5, 2, 1) for _ in range(6)]]
    return [[_draft(rng, rng.random() < 0.5, rng.randint(2, 4), longest // 8) for _ in range(20)]]


def _draft(rng: random.Random, is_lost: bool, parts: int, largest: int) -> list[int]:
    while True:
        draft = [0] * 7
        for small in rng.sample(_SMALL, parts):
            times = rng.randint(1, largest)
            draft = [length + times * more for length, more in zip(draft, small, strict=True)]
        if cuts.is_lost(draft) == is_lost:
            return draft
