"""Finish first the ingredient that gives back the most space once it is made.

Where ingredients are shared, search the orders of assembly, and make each raw part just before its first use.
"""

import re
from typing import NamedTuple

MOST_STEPS = 36

Recipes = dict[str, tuple[int, list[str]]]


class Plan(NamedTuple):
    size: int
    peak: int
    order: list[str]


def plan(name: str, recipes: Recipes) -> Plan:
    size, ingredients = recipes[name]
    held = peak = 0
    order: list[str] = []
    for branch in sorted((plan(each, recipes) for each in ingredients), key=lambda p: p.size - p.peak):
        peak = max(peak, held + branch.peak)
        held += branch.size
        order += branch.order
    return Plan(size, max(peak, held + size), [*order, name])


def order_with_sharing(recipes: Recipes, space: int) -> list[str]:
    sizes = {name: size for name, (size, _) in recipes.items()}
    needs = {name: ingredients for name, (_, ingredients) in recipes.items() if ingredients}
    if len(needs) > MOST_STEPS:
        raise ValueError("This is too large to search in time")
    bits = {name: 1 << n for n, name in enumerate(needs)}
    users = {name: sum(bits[user] for user in needs if name in needs[user]) for name in recipes}
    earlier = {name: sum(bits.get(each, 0) for each in needs[name]) for name in needs}
    seen = set()

    def search(done: int, load: int) -> list[str] | None:
        if done.bit_count() == len(needs):
            return []
        options = []
        for name, bit in bits.items():
            after = done | bit
            if after != done and after not in seen and not earlier[name] & ~done:
                new = [each for each in needs[name] if each not in bits and not users[each] & done] + [name]
                peak = load + sum(sizes[each] for each in new)
                if peak <= space:
                    freed = sum(sizes[each] for each in needs[name] if not users[each] & ~after)
                    options.append((peak - freed, after, new))
        options.sort()
        # A step that frees as much as it takes can only help, so nothing else need be tried.
        for left, after, new in options[:1] if options and options[0][0] <= load else options:
            seen.add(after)
            if (rest := search(after, left)) is not None:
                return new + rest
        return None

    return search(0, 0) or []


class Policy:
    def __init__(self) -> None:
        self.order: list[str] = []

    def act(self, observation: str) -> str:
        if goal := re.search(r"Goal: make part (\w+).* with (\d+) units", observation):
            rows = re.findall(r"(\w+) \(size (\d+)\): ([A-Z\d ]*)", observation)
            recipes = {name: (int(size), ingredients.split()) for name, size, ingredients in rows}
            if "shared" in observation:
                return "make " + " ".join(order_with_sharing(recipes, int(goal[2])))
            self.order = plan(goal[1], recipes).order
        return f"make {self.order.pop(0)}"
