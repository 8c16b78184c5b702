"""Finish first the ingredient that gives back the most space once it is made."""

import re
from typing import NamedTuple


class Plan(NamedTuple):
    size: int
    peak: int
    order: list[str]


def plan(name: str, recipes: dict[str, tuple[int, list[str]]]) -> Plan:
    size, ingredients = recipes[name]
    held = peak = 0
    order: list[str] = []
    for branch in sorted((plan(each, recipes) for each in ingredients), key=lambda p: p.size - p.peak):
        peak = max(peak, held + branch.peak)
        held += branch.size
        order += branch.order
    return Plan(size, max(peak, held + size), [*order, name])


class Policy:
    def __init__(self) -> None:
        self.order: list[str] = []

    def act(self, observation: str) -> str:
        if goal := re.search(r"Goal: make part (\w)", observation):
            rows = re.findall(r"(\w) \(size (\d+)\): ([A-Z ]*)", observation)
            recipes = {name: (int(size), ingredients.split()) for name, size, ingredients in rows}
            self.order = plan(goal[1], recipes).order
        return f"make {self.order.pop(0)}"
