"""Assemble a machine on a bench that has only just enough room.

From level 2, the bench is full, and the parts must be put in order by two jigs that each move all of them.
"""

import math
import random
import re
from collections.abc import Callable
from typing import NamedTuple

NAMES = "ABCDEFGHJKLMNPQRSTUVWXYZ"
MAX_PARTS = 18
USAGE = "make <part letter>"
JIG_USAGE = "use <one or more jigs, each 1 or 2, in order, separated by spaces>"

Step = tuple[str, float, bool, bool, dict[str, object]]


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


class Assembly:
    def __init__(self, max_turns: int) -> None:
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

    def step(self, action: str) -> Step:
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


def draw_jig(rng: random.Random, places: int) -> list[int]:
    """The place from which each place is filled. All lie on one cycle, so that no short run of a jig undoes itself."""
    cycle = rng.sample(range(places), places)
    return [cycle[cycle.index(place) - 1] for place in range(places)]


class Rearrangement:
    def __init__(self, turns: int, level: int) -> None:
        self.turns_left, self.bench = turns, list(NAMES[: 8 + level])
        # A search from both ends doubles with every two moves, so its work grows as the fifth power of the level.
        self.moves_left = round(10 * math.log2(level))

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.jigs = {name: draw_jig(rng, len(self.bench)) for name in "12"}
        self.wanted = self.bench
        for jig in rng.choices("12", k=self.moves_left):
            self.wanted = self._moved(self.wanted, jig)
        jigs = "\n".join(f"Jig {name}: {' '.join(str(place + 1) for place in jig)}" for name, jig in self.jigs.items())
        return (
            f"A bench is full: it has {len(self.bench)} places in a row, counted from 1, with a part in each. "
            "The parts can be moved only by two jigs, each of which rearranges all of them at once.\n"
            "A jig is listed as the places that it takes from: the part in the first place listed goes to place 1, "
            "the part in the second place listed goes to place 2, and so on. "
            "For example, a jig 3 1 2 would turn A B C into C A B.\n"
            f"Goal: put the parts in the wanted order in at most {self.moves_left} moves, which can be done. "
            "A move is one use of either jig.\n"
            f"Command: {JIG_USAGE}, such as: use 2 2 1\n"
            "The whole list takes one turn. A bad command costs a turn and changes nothing.\n"
            f"{jigs}\n"
            f"Wanted: {' '.join(self.wanted)}\n"
            f"{self._status()}"
        ), {}

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        command = re.fullmatch(r"use([12]+)", re.sub(r"[\s,]", "", action.lower()))
        if not command:
            return f"Say {JIG_USAGE}. {self._status()}", 0.0, False, self.turns_left <= 0, {}
        for jig in command[1]:
            self.bench = self._moved(self.bench, jig)
            self.moves_left -= 1
            if self.bench == self.wanted:
                return "The parts are in the wanted order. You win.", 1.0, True, False, {}
            if not self.moves_left:
                return f"{self._status()} You lose.", 0.0, True, False, {}
        return self._status(), 0.0, False, self.turns_left <= 0, {}

    def _moved(self, parts: list[str], jig: str) -> list[str]:
        return [parts[place] for place in self.jigs[jig]]

    def _status(self) -> str:
        return f"Bench: {' '.join(self.bench)}. Moves left: {self.moves_left}. Turns left: {self.turns_left}."


class CrampedBenchEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.game = Assembly(self.max_turns) if self.level == 1 else Rearrangement(self.max_turns, self.level)
        return self.game.reset(seed)

    def step(self, action: str) -> Step:
        return self.game.step(action)
