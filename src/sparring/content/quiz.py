"""Small questions that programs can write and solve: one family for each dimension of peer probing."""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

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


class Family(NamedTuple):
    """`source` is an expression of `items`, which does what `solve` does."""

    wording: str
    draw: Callable[[random.Random], object]
    solve: Callable[[list[str]], object]
    source: str

    def question(self, items: list[str]) -> str:
        return f"{self.wording}: {' '.join(items)}?"

    def program(self, items: list[str]) -> str:
        return f"items = {items}\nprint({self.source})"


FAMILIES = {
    "quantitative": Family(
        "What is the product, modulo 997, of",
        lambda rng: rng.randint(11, 996),
        lambda items: math.prod(map(int, items)) % 997,
        "__import__('math').prod(map(int, items)) % 997",
    ),
    "code": Family(
        "Read the low three bits of each as one octal digit. What integer is spelled by",
        lambda rng: rng.randint(8, 255),
        lambda items: int("".join(str(int(item) & 7) for item in items), 8),
        "sum(int(item) % 8 * 8**place for place, item in enumerate(reversed(items)))",
    ),
    "science": Family(
        "In whole daltons, what is the mass of these atoms",
        lambda rng: f"{rng.randint(2, 19)}x{rng.choice(list(_MASSES))}",
        lambda items: sum(int(count) * _MASSES[atom] for count, atom in (item.split("x") for item in items)),
        f"sum(int(item.split('x')[0]) * {_MASSES}[item.split('x')[1]] for item in items)",
    ),
    "humanities": Family(
        "In Arabic figures, what is the sum of the Roman numerals",
        lambda rng: rng.choice(list(_NUMERALS)),
        lambda items: sum(_NUMERALS[item] for item in items),
        f"sum(map({_NUMERALS}.get, items))",
    ),
    "language": Family(
        "Which string is spelled by the last letters of",
        lambda rng: rng.choice(_WORDS),
        lambda items: "".join(item[-1] for item in items),
        "''.join(item[::-1][0] for item in items)",
    ),
    "logic": Family(
        "Each number toggles its lamp. From all off, how many are on after",
        lambda rng: rng.randint(1, 30),
        lambda items: sum(items.count(lamp) % 2 for lamp in set(items)),
        "len([lamp for lamp in set(items) if items.count(lamp) & 1])",
    ),
}


def read(question: str) -> tuple[str, Family, list[str]] | None:
    """A question's dimension, family and items, from its text."""
    wording, _, listed = question.removesuffix("?").rpartition(": ")
    items = listed.split()
    for dimension, family in FAMILIES.items():
        if family.wording == wording:
            try:
                family.solve(items)
            except (ValueError, KeyError):
                return None
            return dimension, family, items
    return None
