"""Assemble a machine on a bench that has only just enough room.

From level 2, there are more parts, and an ingredient may be shared, so that it stays until its last use.
"""

import random
from collections.abc import Callable
from typing import NamedTuple

NAMES = "ABCDEFGHJKLMNPQRSTUVWXYZ"
MAX_PARTS = 18
LARGEST = 30
USAGE = "make <part letter>"
BATCH_USAGE = "make <one or more parts, in order, separated by spaces>"
RULES = (
    f"Command: {USAGE}\n"
    "A bad command, such as one for a part that lacks an ingredient or is already on the bench, "
    "costs a turn and changes nothing."
)
SHARING_RULES = (
    "But an ingredient that several parts list is made once and shared: it is used up only when the last of "
    "those parts is made, and takes up its space until then.\n"
    f"Command: {BATCH_USAGE}\n"
    "The whole list takes one turn. If a part lacks an ingredient or is already on the bench, the list stops there. "
    "A malformed command costs a turn and changes nothing."
)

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


def draw_shared_puzzle(rng: random.Random, steps: int) -> tuple[dict[str, Part], int]:
    """Parts that are assembled in so many steps, the machine first, and a bench that is full at nearly every step."""
    # Part n is assembled at step n. The parts after those are raw, and are made just before their first use.
    uses = [[rng.randrange(step + 1, steps)] for step in range(steps - 1)] + [[]]
    uses += [sorted({step, *rng.sample(range(steps), 1)}) for step in [*range(steps), *range(0, steps, 2)]]
    stays = [range(min([part, *used]), max(used, default=part) + 1) for part, used in enumerate(uses)]
    sizes = [rng.randint(1, 3) for _ in uses]
    loads = [sum(size for size, stay in zip(sizes, stays, strict=True) if step in stay) for step in range(steps)]
    space = 2 * max(loads)
    for _ in range(LARGEST - max(sizes)):
        for part in rng.sample(range(len(uses)), len(uses)):
            stay = slice(stays[part].start, stays[part].stop)
            if max(loads[stay]) < space:
                sizes[part] += 1
                loads[stay] = [load + 1 for load in loads[stay]]
    names = [NAMES[n % len(NAMES)] + str(n // len(NAMES) or "") for n in rng.sample(range(len(uses)), len(uses))]
    parts = {
        name: Part(sizes[part], sorted(names[other] for other, used in enumerate(uses) if part in used))
        for part, name in enumerate(names)
    }
    machine = names[steps - 1]
    return {machine: parts[machine]} | dict(sorted(parts.items())), space


class CrampedBenchEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.parts, self.space = draw_puzzle(rng) if self.level == 1 else draw_shared_puzzle(rng, 4 * self.level)
        self.usage = USAGE if self.level == 1 else BATCH_USAGE
        self.machine = next(iter(self.parts))
        self.bench: list[str] = []
        self.unmade = dict(self.parts)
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
            f"{RULES if self.level == 1 else SHARING_RULES}\n"
            f"Parts and their ingredients:\n{recipes}"
        ), {}

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        verb, *names = action.upper().split() or [""]
        if verb != "MAKE" or not names or not set(names) <= set(self.parts) or (self.level == 1 and len(names) > 1):
            return self._play_on(f"Use {self.usage}, with a part from the list.")
        for name in names:
            if name in self.bench:
                return self._play_on(f"{name} is already on the bench.")
            if missing := [each for each in self.parts[name].ingredients if each not in self.bench]:
                return self._play_on(f"{name} still needs {' '.join(missing)}.")
            if (needed := self._used() + self.parts[name].size) > self.space:
                return f"Making {name} takes {needed} units of {self.space}. You lose.", 0.0, True, False, {}
            if name == self.machine:
                return f"{name} is finished. You win.", 1.0, True, False, {}
            self._make(name)
        return self._play_on(f"Made {names[-1]}.")

    def _make(self, name: str) -> None:
        self.unmade.pop(name, None)
        used_up = [
            each
            for each in self.parts[name].ingredients
            if not any(each in part.ingredients for part in self.unmade.values())
        ]
        self.bench = [each for each in self.bench if each not in used_up] + [name]

    def _play_on(self, report: str) -> Step:
        status = f"Bench: {' '.join(self.bench) or 'empty'} ({self._used()} of {self.space} units)."
        return f"{report} {status} Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}

    def _used(self) -> int:
        return sum(self.parts[name].size for name in self.bench)
