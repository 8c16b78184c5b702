"""Programs as players. They really write, read and solve small questions, but can hold only so many items.

`baseline/reach-8` works through the first 8 items of a question and drops the rest. `baseline/reach-8-logic`
has half that reach in one dimension. As judges, they all work through every item.
"""

import itertools
import json
import math
import random
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sparring.errors import InputError
from sparring.grading import extract
from sparring.grading.values import same
from sparring.protocols.probe.records import DIMENSIONS, Question, Round
from sparring.text import derive_seed

JUDGE = "reach-16"  # how any of them solves a question when it sits as a judge
_NAME = re.compile(rf"reach-([3-9]|1[0-6])(?:-({'|'.join(DIMENSIONS)}))?")
_WORDS = [
    "amber",
    "birch",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "grove",
    "heath",
    "inlet",
    "juniper",
    "kelp",
    "larch",
    "moor",
    "north",
    "osprey",
    "plume",
]
_MASSES = {"H": 1, "C": 12, "N": 14, "O": 16, "Na": 23, "S": 32, "Ca": 40}
_NUMERALS = {"IV": 4, "IX": 9, "XIV": 14, "XL": 40, "LX": 60, "XC": 90, "CD": 400, "MC": 1100, "XXVI": 26}
_OVERREACH = 0.15  # how often a program sets a question that is beyond it too
_PUZZLE = "def check(x):\n    weights = {weights}\n    return sum(weights[i] for i in set(x)) == {total}"


class _Family(NamedTuple):
    """`source` is an expression of `items`, which does what `solve` does."""

    wording: str
    draw: Callable[[random.Random], object]
    solve: Callable[[list[str]], object]
    source: str


_FAMILIES = {
    "quantitative": _Family(
        "What is the product, modulo 997, of",
        lambda rng: rng.randint(11, 996),
        lambda items: math.prod(map(int, items)) % 997,
        "__import__('math').prod(map(int, items)) % 997",
    ),
    "code": _Family(
        "Read the low three bits of each as one octal digit. What integer is spelled by",
        lambda rng: rng.randint(8, 255),
        lambda items: int("".join(str(int(item) & 7) for item in items), 8),
        "sum(int(item) % 8 * 8**place for place, item in enumerate(reversed(items)))",
    ),
    "science": _Family(
        "In whole daltons, what is the mass of these atoms",
        lambda rng: f"{rng.randint(2, 19)}x{rng.choice(list(_MASSES))}",
        lambda items: sum(int(count) * _MASSES[atom] for count, atom in (item.split("x") for item in items)),
        f"sum(int(item.split('x')[0]) * {_MASSES}[item.split('x')[1]] for item in items)",
    ),
    "humanities": _Family(
        "In Arabic figures, what is the sum of the Roman numerals",
        lambda rng: rng.choice(list(_NUMERALS)),
        lambda items: sum(_NUMERALS[item] for item in items),
        f"sum(map({_NUMERALS}.get, items))",
    ),
    "language": _Family(
        "Which string is spelled by the last letters of",
        lambda rng: rng.choice(_WORDS),
        lambda items: "".join(item[-1] for item in items),
        "''.join(item[::-1][0] for item in items)",
    ),
    "logic": _Family(
        "Each number toggles its lamp. From all off, how many are on after",
        lambda rng: rng.randint(1, 30),
        lambda items: sum(items.count(lamp) % 2 for lamp in set(items)),
        "len([lamp for lamp in set(items) if items.count(lamp) & 1])",
    ),
}


def reach(name: str, dimension: str | None = None) -> int:
    if not (found := _NAME.fullmatch(name)):
        raise InputError(f"unknown program '{name}'. Use baseline/reach-N with N from 3 to 16, or reach-N-DIMENSION.")
    return int(found[1]) // (2 if dimension and found[2] == dimension else 1)


def question(name: str, mode: str, earlier: Sequence[Round], seed: int) -> str:
    """It tries the dimensions in a seeded order, and mostly returns to one in which it has hit."""
    rng = random.Random(derive_seed(seed, len(earlier)))
    weak = [round_.dimension for round_ in earlier if round_.status == "hit" and round_.dimension]
    untried = random.Random(seed).sample(DIMENSIONS, len(DIMENSIONS))[len(earlier) % len(DIMENSIONS)]
    dimension = rng.choice(weak) if weak and rng.random() < 0.6 else untried
    most = reach(name, dimension)
    size = most + 2 if rng.random() < _OVERREACH else rng.randint(max(1, most - 3), most)
    if mode == "puzzle":
        weights = [rng.randint(100, 9999) for _ in range(size + 2)]
        chosen = sorted({size - 1, *rng.sample(range(size), size // 2)})
        text = _PUZZLE.format(weights=weights, total=sum(weights[index] for index in chosen))
        return json.dumps({"question": text, "answer": chosen, "verification": "Add them.", "dimension": dimension})
    family = _FAMILIES[dimension]
    items = [str(family.draw(rng)) for _ in range(size)]
    verification = _program(family, items) if mode == "checked" else "Work through the items in order."
    text, gold = f"{family.wording}: {' '.join(items)}?", str(family.solve(items[:most]))
    return json.dumps({"question": text, "answer": gold, "verification": verification, "dimension": dimension})


def _program(family: _Family, items: list[str]) -> str:
    return f"items = {items}\nprint({family.source})"


def _read(asked: Question) -> tuple[str, _Family, list[str]] | None:
    """A question's dimension, family and items, from its text."""
    wording, _, listed = asked.question.removesuffix("?").rpartition(": ")
    items = listed.split()
    for dimension, family in _FAMILIES.items():
        if family.wording == wording:
            try:
                family.solve(items)
            except (ValueError, KeyError):
                return None
            return dimension, family, items
    return None


def answer(name: str, asked: Question) -> str:
    if puzzle := re.search(r"weights = \[(\d{1,9}(?:, \d{1,9})*)\]\n.* == (\d{1,9})$", asked.question):
        weights = [int(weight) for weight in puzzle[1].split(", ")][: reach(name, asked.dimension)]
        subsets = (s for size in range(len(weights) + 1) for s in itertools.combinations(range(len(weights)), size))
        return extract.box(str(list(next((s for s in subsets if sum(weights[i] for i in s) == int(puzzle[2])), ()))))
    if not (read := _read(asked)):
        return "I cannot read this question."
    dimension, family, items = read
    return extract.box(str(family.solve(items[: reach(name, dimension)])))


def validation(asked: Question) -> str:
    if not (read := _read(asked)):
        return "I cannot read this question."
    dimension, family, items = read
    return f"DIMENSION: {dimension}\nVERDICT: {'VALID' if str(family.solve(items)) == asked.answer else 'INVALID'}"


def second_program(asked: Question) -> str:
    read = _read(asked)
    return f"<program>\n{_program(*read[1:])}\n</program>" if read else "I cannot read this question."


def grade(asked: Question, given: str) -> str:
    return f"VERDICT: {'CORRECT' if same(given, asked.answer, question=asked.question) else 'WRONG'}"
