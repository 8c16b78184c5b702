"""Finish first the ingredient that gives back the most space once it is made.

With jigs, list where the first half of the moves can lead and where the second half can begin, and find a match.
"""

import re
from typing import NamedTuple

MOST_MOVES = 41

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


def spread(places: bytes, jigs: list[bytes], moves: int) -> list[bytes]:
    """Where the parts are after each choice of moves. The bits of its index give the jigs, the first move lowest."""
    reached, tables = [places], [jig.ljust(256) for jig in jigs]
    for _ in range(moves):
        reached = [each.translate(table) for table in tables for each in reached]
    return reached


def choose_jigs(start: bytes, wanted: bytes, sources: list[bytes], moves: int) -> str:
    """`start` and `wanted` give each part's place, and `sources` the places that each jig takes from."""
    if moves > MOST_MOVES:
        raise ValueError("This is too large to search in time")
    early, late = moves // 2, moves - moves // 2
    forward = spread(start, [bytes(map(jig.index, sorted(jig))) for jig in sources], early)
    backward = spread(wanted, sources, late)
    middle = min(set(forward).intersection(backward))
    bits = f"{forward.index(middle):0{early}b}"[::-1] + f"{backward.index(middle):0{late}b}"
    return " ".join(str(int(bit) + 1) for bit in bits)


class Policy:
    def __init__(self) -> None:
        self.order: list[str] = []

    def act(self, observation: str) -> str:
        if task := re.search(r"Wanted: (.+)\nBench: (.+?)\. Moves left: (\d+)", observation):
            wanted, parts = task[1].split(), task[2].split()
            jigs = [bytes(int(place) - 1 for place in row.split()) for row in re.findall(r"Jig \d: (.+)", observation)]
            return "use " + choose_jigs(bytes(range(len(parts))), bytes(map(wanted.index, parts)), jigs, int(task[3]))
        if goal := re.search(r"Goal: make part (\w+)", observation):
            rows = re.findall(r"(\w+) \(size (\d+)\): ([A-Z ]*)", observation)
            self.order = plan(goal[1], {name: (int(size), needs.split()) for name, size, needs in rows}).order
        return f"make {self.order.pop(0)}"
