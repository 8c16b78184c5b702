"""Positions, number literals and characters. Each expected value is known from how its case was made."""

import random
import string
from typing import Any

import cases  # type: ignore[import-not-found]
import printing  # type: ignore[import-not-found]
import trees  # type: ignore[import-not-found]

_FEWEST = 15  # on fewer, one constant for each of the three functions could pass
_CHARACTERS = {
    "letter": string.ascii_letters + "_" * 9,
    "digit": string.digits,
    "space": " \t\r\n",
    "symbol": "+-*/%<>=!&|(){},;",
    "other": "$#@.\"'[]^~?:\\\f\u00a0\u00e9\u0663\u00b2",
}


def generate(seed: int, count: int) -> list[dict[str, Any]]:
    rng, makers = random.Random(seed), (_position, _literal, _position, _character, _position)
    return [makers[index % len(makers)](rng) for index in range(max(count, _FEWEST))]


def _position(rng: random.Random) -> dict[str, Any]:
    words = [printing.Word(word.text) for word in printing.words(trees.program(rng, 1), rng)[: rng.randint(6, 24)]]
    source, places = printing.write(words, rng, oddness=0.3)
    rest = rng.choice(["", "x", "\n", "\tlet y = 2;\n"])
    return {"function": "position", "input": [source + rest, len(source)], "expected": places[-1]}


def _literal(rng: random.Random) -> dict[str, Any]:
    if rng.random() < 0.4:
        return {"function": "literal", "input": [rng.choice(cases.BAD_NUMBERS)], "expected": None}
    value = rng.choice([0, 2**31 - 1, *(rng.getrandbits(bits) for bits in (4, 9, 14, 20, 31, 32))])
    text = rng.choice(printing.spellings(value))
    return {"function": "literal", "input": [text], "expected": value if value < 2**31 else None}


def _character(rng: random.Random) -> dict[str, Any]:
    kind = rng.choice(list(_CHARACTERS))
    return {"function": "classify", "input": [rng.choice(_CHARACTERS[kind])], "expected": kind}
