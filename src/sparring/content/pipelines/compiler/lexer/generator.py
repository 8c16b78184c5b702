"""Programs, jumbles of tokens, and texts with one lexical error."""

import random
from typing import Any

import cases  # type: ignore[import-not-found]
import printing  # type: ignore[import-not-found]
import trees  # type: ignore[import-not-found]

_JUMBLE = (*printing.KEYWORDS, *printing.PAIRS, *"+-*/%<>=!(){},;<>=!", "iff", "_", "x0", "Let", "0", "0xfF", "1_0")


def generate(seed: int, count: int) -> list[dict[str, Any]]:
    rng = random.Random(seed)
    return [cases.broken(rng, "lex") if index % 4 == 1 else _sound(rng, index % 4 == 0) for index in range(count)]


def _sound(rng: random.Random, jumbled: bool) -> dict[str, Any]:
    if jumbled:
        words = [printing.Word(text) for text in rng.choices(_JUMBLE, k=rng.randint(5, 30))]
    else:
        words = printing.words(trees.program(rng, rng.randint(1, 3)), rng)
    source, places = printing.write(words, rng, oddness=0.2 if jumbled else 0.03)
    texts = [*(word.text for word in words), ""]
    return {"input": [source], "expected": [[*_token(text), *at] for text, at in zip(texts, places, strict=True)]}


def _token(text: str) -> tuple[str, object]:
    if text[:1].isdigit():
        return "number", int(text, 0)
    if text.isidentifier():
        return "keyword" if text in printing.KEYWORDS else "name", text
    return "symbol" if text else "end", text
