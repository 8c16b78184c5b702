"""Assemble a machine on a bench that has only just enough room."""

import random
from collections.abc import Callable
from typing import NamedTuple

NAMES = "ABCDEFGHJKLMNPQRSTUVWXYZ"
MAX_PARTS = 18
USAGE = "make <part letter>"


class Part(NamedTuple):
    size: int
    ingredients: list[str]


def draw_parts(rng: random.Random) -> dict[str, Part]:
    """A tree of parts, the finished machine first."""
    names = rng.sample(NAMES, MAX_PARTS)
    parts = {names.pop(): Part(1, [])}
    waiting = list(parts)
    while len(names) >= 3:
        ingredients = parts[waiting.pop(0)].ingredients
        ingredients += [names.pop() for _ in range(3 if len(parts) == 1 else rng.randint(2, 3))]
        parts |= {name: Part(rng.randint(1, 9), []) for name in ingredients}
        waiting += ingredients
    return parts


def space_needed(parts: dict[str, Part], priority: Callable[[int, int], int]) -> int:
    """The bench that it takes to finish ingredients one by one, highest priority(peak, size) first."""
    peaks: dict[str, int] = {}
    for name, part in reversed(parts.items()):
        held = peak = 0
        for ingredient in sorted(part.ingredients, key=lambda each: -priority(peaks[each], parts[each].size)):
            peak = max(peak, held + peaks[ingredient])
            held += parts[ingredient].size
        peaks[name] = max(peak, held + part.size)
    return max(peaks.values())


def draw_puzzle(rng: random.Random) -> tuple[dict[str, Part], int]:
    """Parts and a bench on which neither "hungriest first" nor "smallest first" fits."""
    while True:
        parts = draw_parts(rng)
        space = space_needed(parts, lambda peak, size: peak - size)
        if space < space_needed(parts, lambda peak, _: peak) and space < space_needed(parts, lambda _, size: -size):
            return parts, space


class CrampedBenchEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.parts, self.space = draw_puzzle(random.Random(seed))
        self.machine = next(iter(self.parts))
        self.bench: list[str] = []
        self.turns_left = self.max_turns
        recipes = "\n".join(
            f"{name} (size {size}): {' '.join(ingredients) or 'nothing'}"
            for name, (size, ingredients) in self.parts.items()
        )
        return (
            f"Goal: make part {self.machine} within {self.max_turns} turns, "
            f"on a bench with {self.space} units of space. It starts empty.\n"
            "To make a part, its ingredients must be on the bench. The new part must fit beside everything "
            "there, its ingredients included; only then are they used up and their space freed. "
            "If it does not fit, you lose. Nothing else ever leaves the bench.\n"
            f"Command: {USAGE}\n"
            "A bad command, such as one for a part that lacks an ingredient or is already on the bench, "
            "costs a turn and changes nothing.\n"
            f"Parts and their ingredients:\n{recipes}"
        ), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.turns_left -= 1
        verb, _, name = " ".join(action.upper().split()).partition(" ")
        if verb != "MAKE" or name not in self.parts:
            report = f"Use {USAGE}, with a part from the list."
        elif name in self.bench:
            report = f"{name} is already on the bench."
        elif missing := [each for each in self.parts[name].ingredients if each not in self.bench]:
            report = f"{name} still needs {' '.join(missing)}."
        elif (needed := self._used() + self.parts[name].size) > self.space:
            return f"Making {name} takes {needed} units of {self.space}. You lose.", 0.0, True, False, {}
        elif name == self.machine:
            return f"{name} is finished. You win.", 1.0, True, False, {}
        else:
            self.bench = [each for each in self.bench if each not in self.parts[name].ingredients] + [name]
            report = f"Made {name}."
        status = f"Bench: {' '.join(self.bench) or 'empty'} ({self._used()} of {self.space} units)."
        return f"{report} {status} Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}

    def _used(self) -> int:
        return sum(self.parts[name].size for name in self.bench)
