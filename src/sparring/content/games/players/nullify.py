"""Reference players for nullify."""

import math
import random
import re
from fractions import Fraction
from functools import cache
from itertools import combinations

LARGEST, FINEST = 150, 12  # every puzzle has a solution whose numerators and denominators stay within these


def read_units(observation: str) -> list[str]:
    return re.findall(r"\[\d+\] ([^,\n]+)", observation.rpartition("Units:")[2])


def is_number(unit: str) -> bool:
    return unit[0] in "+-"


def apply(unit: str, number: Fraction) -> Fraction | None:
    match unit.split():
        case ["times", factor]:
            return number * int(factor)
        case ["divide", "by", divisor]:
            return number / int(divisor)
        case ["square"]:
            return number * number
        case ["root"]:
            root = Fraction(math.isqrt(abs(number.numerator)), math.isqrt(number.denominator))
            return root if root * root == number else None
        case ["reciprocal"]:
            return 1 / number
        case ["floor"]:
            return Fraction(math.floor(number))
        case ["ceiling"]:
            return Fraction(math.ceil(number))
        case _:
            return number + Fraction(unit)


@cache
def small_result(unit: str, top: int, bottom: int) -> tuple[int, int] | None:
    result = apply(unit, Fraction(top, bottom))
    if result is None or abs(result.numerator) > LARGEST or result.denominator > FINEST:
        return None
    return result.as_integer_ratio()


def solve(units: list[str]) -> list[str]:
    """An order in which one running number takes in every other unit, and ends at 0."""
    tried: set[tuple[tuple[int, int], tuple[str, ...]]] = set()

    def finish(number: tuple[int, int], rest: tuple[str, ...]) -> list[str] | None:
        if not number[0] or not rest:
            return None if number[0] or rest else []
        tried.add((number, rest))
        for index, unit in enumerate(rest):
            result, others = small_result(unit, *number), rest[:index] + rest[index + 1 :]
            if result and (result, others) not in tried and (order := finish(result, others)) is not None:
                return [unit, *order]
        return None

    # Only the first number of a solution is ever a fraction or large, so such a number is tried first.
    for start in sorted(filter(is_number, units), key=lambda unit: ("/" not in unit, -abs(Fraction(unit)))):
        rest = sorted(units, reverse=True)
        rest.remove(start)
        if order := finish(Fraction(start).as_integer_ratio(), tuple(rest)):
            return [start, *order]
    raise ValueError(f"no running number clears {units}")


class Policy:
    """Searches for a solution at the start, and follows it."""

    def __init__(self) -> None:
        self.order: list[str] = []

    def act(self, observation: str) -> str:
        units = read_units(observation)
        running = len(units) - 1
        if not self.order:
            self.order = solve(units)
            running = units.index(self.order.pop(0))
        units[running] = ""
        return f"{running} {units.index(self.order.pop(0))}"


class RandomPolicy:
    """Names any two units of which one is a number."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        numbers = list(map(is_number, read_units(observation)))
        pairs = combinations(range(len(numbers)), 2)
        return self.rng.choice([f"{one} {other}" for one, other in pairs if numbers[one] or numbers[other]])
