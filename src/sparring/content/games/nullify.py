"""Nullify: combine numbers and operators until nothing is left."""

import random
import re
from itertools import product
from math import gcd, isqrt

RULES = """\
NULLIFY
Clear a list of units, in up to {steps} steps. A unit is a number, such as +7 or -3/2, or an operator: times N, divide \
by N, square, root, reciprocal, floor (round down: -3/2 gives -2) or ceiling (round up: -3/2 gives -1). Arithmetic is \
exact, and the starting list can always be cleared.

Command: the indices of two different units, in either order. Example: 0 3
Indices count from 0 and stand in brackets before each unit. Two numbers are replaced by their sum. A number and an \
operator are replaced by the operator's result on that number. The result goes to the end of the list, unless it is 0, \
in which case it vanishes. The list is then numbered afresh.
These commands are invalid: two operators; root of a number that is negative or is not the square of a whole number or \
of a fraction; a result whose numerator or denominator is above {limit} in size; anything but two indices from the \
list. An invalid command uses a step and changes nothing.
The game also ends when no valid command is left.

Reward for a step: 1 if it leaves the list empty, otherwise 0.

"""
LIMIT = 1_000_000
LARGEST_BUILT, FINEST_BUILT = 150, 12  # the numerators and denominators on the way that a puzzle is built along
COMMAND = re.compile(r"[\s(\[{`\"'*]*([0-9]{1,2})[\])]?(?:[\s,]+|\s+and\s+)[\[(]?([0-9]{1,2})\W*")

Number = tuple[int, int]  # numerator and positive denominator in lowest terms, several times quicker than a Fraction
Unit = Number | str
SCALES = {f"times {n}": (n, 1) for n in range(2, 6)} | {f"divide by {n}": (1, n) for n in range(2, 6)}
OPERATORS = [*SCALES, *["square", "root", "reciprocal", "floor", "ceiling"] * 3]
TERMS = [term for term in range(-12, 13) if term]


def fraction(top: int, bottom: int) -> Number:
    divisor = gcd(top, bottom) if bottom > 0 else -gcd(top, bottom)
    return top // divisor, bottom // divisor


def apply(unit: Unit, number: Number) -> Number | None:
    """What a unit makes of a number that is not 0, if that is defined."""
    top, bottom = number
    if not isinstance(unit, str):
        return fraction(top * unit[1] + unit[0] * bottom, bottom * unit[1])
    match unit:
        case "square":
            return top * top, bottom * bottom
        case "root":
            root = isqrt(abs(top)), isqrt(bottom)
            return root if (root[0] ** 2, root[1] ** 2) == number else None
        case "reciprocal":
            return fraction(bottom, top)
        case "floor":
            return top // bottom, 1
        case "ceiling":
            return -(-top // bottom), 1
        case _:
            return fraction(top * SCALES[unit][0], bottom * SCALES[unit][1])


def combine(first: Unit, second: Unit) -> Number | None:
    """The result of naming two units, or None if that is invalid."""
    unit, number = (second, first) if isinstance(second, str) else (first, second)
    result = None if isinstance(number, str) else apply(unit, number)
    return result if result and abs(result[0]) <= LIMIT and result[1] <= LIMIT else None


def undo(unit: Unit, number: Number, rng: random.Random) -> Number | None:
    """A number that the unit turns into this one, if there is any."""
    top, bottom = number
    if not isinstance(unit, str):
        return apply((-unit[0], unit[1]), number)
    match unit:
        case "square":
            root = apply("root", number)
            return root and (rng.choice((-1, 1)) * root[0], root[1])
        case "root":
            return apply("square", number) if top > 0 else None
        case "reciprocal":
            return apply(unit, number)
        case "floor" | "ceiling":
            parts = rng.randint(2, 4)
            offset = rng.randrange(1, parts) * (1 if unit == "floor" else -1)
            return fraction(top * parts + offset, parts) if bottom == 1 else None
        case _:
            return fraction(top * SCALES[unit][1], bottom * SCALES[unit][0])


def build(steps: int, rng: random.Random) -> list[Unit]:
    """Units in an order that clears them: a number, and then each unit that it takes in on its way to 0."""
    term = rng.choice(TERMS)
    number = (-term, 1)
    units: list[Unit] = [(term, 1)]
    while len(units) < steps:
        # Sums in a row are rare, since any order suits them. They stay possible: some numbers admit no operator.
        is_sum = rng.random() < (0.7 if isinstance(units[-1], str) else 0.02)
        unit: Unit = (rng.choice(TERMS), 1) if is_sum else rng.choice(OPERATORS)
        before = undo(unit, number, rng)
        if before and before != number and 0 < abs(before[0]) <= LARGEST_BUILT and before[1] <= FINEST_BUILT:
            number = before
            units.append(unit)
    return [number, *reversed(units)]


def written(unit: Unit) -> str:
    if isinstance(unit, str):
        return unit
    return f"{unit[0]:+}" if unit[1] == 1 else f"{unit[0]:+}/{unit[1]}"


class NullifyEnv:
    """A puzzle is built in 3 to 7 steps under lenient rules, and in 5 to 10 under strict ones."""

    def __init__(self, max_turns: int = 50, strict: bool = False) -> None:
        self.max_turns, self.strict = max_turns, strict

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(f"nullify {seed}")
        self.left, self.over = self.max_turns, False
        steps = rng.randint(5, 10) if self.strict else rng.randint(3, 7)
        self.solution = build(min(steps, self.max_turns), rng)
        self.units = self.solution.copy()
        rng.shuffle(self.units)
        return RULES.format(steps=self.max_turns, limit=LIMIT) + self.render(), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        if self.over:
            return "The game is over.", 0.0, True, False, {}
        self.left -= 1
        note = self._play(action)
        ended = self._is_stuck()
        self.over = ended or self.left <= 0
        return note + self.render(), float(not self.units), ended, self.over and not ended, {}

    def render(self) -> str:
        units = ", ".join([f"[{index}] {written(unit)}" for index, unit in enumerate(self.units)])
        return f"Units: {units or 'none'}\n" + ("The game is over." if self.over else f"Steps left: {self.left}")

    def _play(self, action: str) -> str:
        if not (command := COMMAND.fullmatch(action.lower())):
            return "Invalid command.\n"
        first, second = sorted((int(command[1]), int(command[2])))
        if first == second or second >= len(self.units):
            return "Invalid command: name two different indices from the list.\n"
        if not (result := combine(self.units[first], self.units[second])):
            return "Invalid command: those two units cannot be combined.\n"
        del self.units[second], self.units[first]
        if result[0]:
            self.units.append(result)
        return ""

    def _is_stuck(self) -> bool:
        numbers = [index for index, unit in enumerate(self.units) if not isinstance(unit, str)]
        pairs = product(numbers, range(len(self.units)))
        return not any(one != other and combine(self.units[one], self.units[other]) for one, other in pairs)
