"""Prose with short paragraphs, with endless ones, and with endless words."""

import random
from typing import Any

import drawing  # type: ignore[import-not-found]
import layout  # type: ignore[import-not-found]

_WORDS = ("a", "ab ", "b a", "aab", "Ab ", "1", " ", "-", "a-b", ". ", ". A", ", ", "\t")
_KINDS = ((*_WORDS, *_WORDS, "\n", "\r", "\r\n"), (*_WORDS, "\n"), _WORDS, drawing.PROSE, ("a", "ba", "1-", "-", "A "))


def generate(seed: int, count: int) -> Any:
    return drawing.tests(_arguments, layout.typeset, seed, count)


def _arguments(rng: random.Random, longest: int) -> list[Any]:
    script = drawing.Script(rng, rng.choice(_KINDS), longest).definitions
    page = [rng.randint(4, rng.choice((12, 30))), rng.randint(3, 9)]
    return [script, *page, drawing.windows(rng, layout.typeset(script, *page, [])["length"])]
