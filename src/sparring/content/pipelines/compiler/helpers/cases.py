"""Tests that several stages share: programs with their behaviour, and programs with one mistake."""

import random
from collections.abc import Callable
from typing import Any

import interpreter  # type: ignore[import-not-found]
import printing  # type: ignore[import-not-found]
import trees  # type: ignore[import-not-found]

Test = dict[str, Any]
BAD_NUMBERS = ("007", "1__0", "12_", "0x", "0x_1", "0b102", "9lives", "2147483648", "0x80000000", "0X1F", "0_1")
_FUEL, _RUNS, _BROKEN_EVERY = 2500, 3, 8


def broken(rng: random.Random, kind: str) -> Test:
    """A program with one mistake of this kind, whose place is known from how it was made."""
    tree = trees.program(rng, rng.randint(1, 3))
    culprit = _misuse(tree, rng) if kind == "check" else None
    words = printing.words(tree, rng)
    if kind == "check":
        index = next(index for index, word in enumerate(words) if word.node is culprit)
    elif kind == "parse":
        index = _garble(words, rng)
    else:
        index = rng.randrange(len(words))
        text = rng.choice([rng.choice(BAD_NUMBERS), rng.choice('&|$#@."[\u00e9\u0663'), "/* /* */ "])
        words.insert(index, printing.Word(text))
        del words[index + 1 : len(words) if text.startswith("/*") else 0]
    # From the IR on, these are the only positions tested, so each rests on every rule of lines and columns.
    gap = "\r\n" + " " * rng.choice([4, 8]) + "\t/* \u00e9 */\t" + " " * rng.randint(0, 3)
    words[index : index + 1] = [word._replace(gap=gap) for word in words[index : index + 1]]
    source, places = printing.write(words, rng, oddness=0.06)
    return {"input": [source], "expected": {"error": kind, "line": places[index][0], "column": places[index][1]}}


def _garble(words: list[Any], rng: random.Random) -> int:
    """Make the tokens wrong from one index on, and return it."""
    texts = [word.text for word in words]
    how = rng.choice(["cut", "semicolon", "operand", "stray"])
    if how == "semicolon":
        index = rng.choice([i for i, text in enumerate(texts) if text == ";" and texts[i + 1] in ("}", "let", "print")])
        del words[index]
    elif how == "operand":
        index = 1 + rng.choice([i for i, text in enumerate(texts) if text in ("=", ",", "+", "<", "&&", "let", "fn")])
        words.insert(index, printing.Word(rng.choice([")", "*", ";", "=", "{", "while"])))
    else:
        index = 1 + rng.choice([i for i, text in enumerate(texts) if text != "}"])
        words[index : len(words) if how == "cut" else index] = [printing.Word("else")] * (how == "stray")
    return index


def _misuse(tree: list[Any], rng: random.Random) -> object:
    """Add a statement that breaks a rule of names or loops, and return the node at fault."""
    variable, assignment = ["variable", "gone"], ["assign", "gone", ["number", 1]]
    call = rng.choice([["call", "gone", []], ["call", "main", [["number", 1]]]])
    leave, never = [rng.choice(["break", "continue"])], ["number", 0]
    culprit, statements = rng.choice(
        [
            (variable, [["if", never, [["let", "gone", ["number", 1]]], []], ["print", variable]]),
            (variable, [["let", "gone", variable]]),
            (assignment, [assignment]),
            (call, [["while", never, [["expression", call]]]]),
            (leave, [["while", never, []], ["if", never, [leave], []]]),
        ]
    )
    body = rng.choice(tree)[3]
    place = rng.randint(0, len(body))
    body[place:place] = statements
    return culprit


def running(rng: random.Random, size: int) -> Test:
    """A program with several inputs, and what it prints on each. No two of them give the same output."""
    while True:
        tree = trees.program(rng, size)
        inputs = [[_input(rng) for _ in range(rng.randint(4, 9))] for _ in range(_RUNS)]
        try:
            outputs = [interpreter.interpret(tree, given, _FUEL) for given in inputs]
        except TimeoutError:
            continue
        if len(set(map(tuple, outputs))) == _RUNS:
            runs = [{"input": given, "output": output} for given, output in zip(inputs, outputs, strict=True)]
            return {"input": [printing.write(printing.words(tree, rng), rng)[0]], "expected": {"runs": runs}}


def _input(rng: random.Random) -> int:
    return rng.choice(
        [rng.randint(-9, 9), rng.randint(-999, 999), rng.randint(-999, 999), rng.randrange(-(2**31), 2**31)]
    )


def mostly(sound: Callable[[random.Random], Test], seed: int, count: int) -> list[Test]:
    """Tests of a late stage. A few are broken programs, since errors must still come through."""
    rng = random.Random(seed)
    return [
        broken(rng, rng.choice(["check", "check", "parse", "lex"])) if index % _BROKEN_EVERY == 3 else sound(rng)
        for index in range(count)
    ]
