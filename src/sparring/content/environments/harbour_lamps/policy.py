"""Fix the whole timetable first, by powers of two. Where the timetables are given, sieve the nights."""

import functools
import itertools
import re
from collections.abc import Iterator

MOST_NIGHTS = 10**11
SHORTEST_ROW = 4000  # nights that are sieved at once, as the bits of an integer


def timetable(capacities: dict[str, int]) -> list[str]:
    intervals = {lamp: 1 << (capacity.bit_length() - 1) for lamp, capacity in capacities.items()}
    nights = [""] * max(intervals.values())
    for lamp in sorted(intervals, key=lambda lamp: intervals[lamp]):
        for night in range(nights.index(""), len(nights), intervals[lamp]):
            nights[night] = lamp
    return nights


def night_of_all_lamps(lit: dict[int, set[int]], last_night: int) -> int:
    """The shortest cycles repeat together after `stride` nights. Sieve one row for each night that they allow."""
    if last_night > MOST_NIGHTS:
        raise ValueError("This is too large to search in time")
    cycles, stride, firsts = sorted(lit), 1, [1]
    while last_night // (stride * cycles[0]) >= SHORTEST_ROW:
        cycle = cycles.pop(0)
        nights = (first + lap * stride for first in firsts for lap in range(cycle))
        firsts, stride = [night for night in nights if night % cycle in lit[cycle]], stride * cycle
    length = last_night // stride + 1
    rows = {}  # for each lamp, bit n says whether it is alight on night n * stride
    for cycle in cycles:
        pattern = "".join("01"[n * stride % cycle in lit[cycle]] for n in reversed(range(cycle)))
        rows[cycle] = int(pattern * (length // cycle + 2), 2)

    @functools.cache
    def row_from(first: int, cycle: int) -> int:
        return rows[cycle] >> first * pow(stride, -1, cycle) % cycle

    for first in firsts:
        left = (1 << (last_night - first) // stride + 1) - 1
        for cycle in cycles:
            if not (left := left & row_from(first % cycle, cycle)):
                break
        else:
            return first + stride * (left.bit_length() - 1)
    raise ValueError("The lamps are never all alight")


class Policy:
    def __init__(self) -> None:
        self.lamps: Iterator[str] | None = None

    def act(self, observation: str) -> str:
        if goal := re.search(r"name a night from 1 to (\d+)", observation):
            rows = re.findall(r"Cycle (\d+): (.*)", observation)
            lit = {int(cycle): set(map(int, remainders.split())) for cycle, remainders in rows}
            return f"sail {night_of_all_lamps(lit, int(goal[1]))}"
        capacities = {lamp: int(size) for lamp, size in re.findall(r"(\w+) \d+/(\d+)", observation)}
        self.lamps = self.lamps or itertools.cycle(timetable(capacities))
        return f"fill {next(self.lamps)}"
