"""Steps that each match many times, and leave much of the text."""

import random
from typing import Any

import drawing  # type: ignore[import-not-found]
import search  # type: ignore[import-not-found]
import texts  # type: ignore[import-not-found]

_MOST_STATES, _REPLACEMENTS = 200, ("", "1", "a&", "&b", "A&1", "-& ", "ba", "\n", "&\n", "b &.a")
_CHARS = list("abA1 -.,\t\n\r")


def generate(seed: int, count: int) -> Any:
    return drawing.tests(_arguments, search.substitute, seed, count)


def _arguments(rng: random.Random, longest: int) -> list[Any]:
    script = drawing.Script(rng, rng.choice((drawing.PROSE, ("a", "b", "ab", "a", " ", "-"))), longest).definitions
    text, steps, wanted = texts.build(script)[-1], list[list[str]](), rng.randint(1, 3)
    while len(steps) < wanted:
        pattern, replacement = drawing.pattern(rng, rng.randint(2, 4)), rng.choice(_REPLACEMENTS)
        if len(pattern) <= 200 and len(search.explored(pattern, _CHARS, _MOST_STATES).states) <= _MOST_STATES:
            result, matches = search.replaced(text, pattern, replacement)
            if matches > 1 and result.length > text.length // 10:
                text, steps = result, [*steps, [pattern, replacement]]
    return [script, steps, drawing.windows(rng, text.length)]
