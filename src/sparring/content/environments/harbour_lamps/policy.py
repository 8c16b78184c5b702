"""Fix the whole timetable first: by powers of two for single lamps, and by search for rounds."""

import functools
import itertools
import re
from collections.abc import Iterator

MOST_ROUNDS = 32


def timetable(capacities: dict[str, int]) -> list[str]:
    intervals = {lamp: 1 << (capacity.bit_length() - 1) for lamp, capacity in capacities.items()}
    nights = [""] * max(intervals.values())
    for lamp in sorted(intervals, key=lambda lamp: intervals[lamp]):
        for night in range(nights.index(""), len(nights), intervals[lamp]):
            nights[night] = lamp
    return nights


def order_rounds(capacities: dict[str, int], rounds: list[list[str]]) -> tuple[int, ...]:
    """The rounds' numbers in an order that works.

    Each lamp has one bit in each of several rows of an integer, and the bits that are set count its oil.
    A night drops the lowest row.
    """
    if len(rounds) > MOST_ROUNDS:
        raise ValueError("This is too large to search in time")
    width = len(capacities)
    full = {
        lamp: sum(1 << (n + width * row) for row in range(size)) for n, (lamp, size) in enumerate(capacities.items())
    }
    refills = [sum(full[lamp] for lamp in lamps) for lamps in rounds]
    alight = (1 << width) - 1

    @functools.cache
    def serving(due: int) -> list[tuple[int, int]]:
        return [(number, refill) for number, refill in enumerate(refills, 1) if refill & due == due]

    def search(oil: int, made: tuple[int, ...]) -> tuple[int, ...]:
        if len(made) == len(rounds):
            return made
        burnt = oil >> width
        for number, refill in serving(alight & ~burnt):
            if number not in made and (order := search(burnt | refill, (*made, number))):
                return order
        return ()

    return search(sum(full.values()), ())


class Policy:
    def __init__(self) -> None:
        self.lamps: Iterator[str] | None = None

    def act(self, observation: str) -> str:
        capacities = {lamp: int(size) for lamp, size in re.findall(r"(\w+) \d+/(\d+)", observation)}
        if rounds := re.findall(r"Round \d+: ([A-Z\d ]*)", observation):
            return "fill " + " ".join(map(str, order_rounds(capacities, [lamps.split() for lamps in rounds])))
        self.lamps = self.lamps or itertools.cycle(timetable(capacities))
        return f"fill {next(self.lamps)}"
