"""Follow a repeating timetable whose intervals are powers of two, so that no two lamps clash."""

import itertools
import re
from collections.abc import Iterator


def timetable(capacities: dict[str, int]) -> list[str]:
    intervals = {lamp: 1 << (capacity.bit_length() - 1) for lamp, capacity in capacities.items()}
    nights = [""] * max(intervals.values())
    for lamp in sorted(intervals, key=lambda lamp: intervals[lamp]):
        for night in range(nights.index(""), len(nights), intervals[lamp]):
            nights[night] = lamp
    return nights


class Policy:
    def __init__(self) -> None:
        self.rounds: Iterator[str] | None = None

    def act(self, observation: str) -> str:
        if self.rounds is None:
            gauges = re.findall(r"([A-Z]) \d+/(\d+)", observation)
            self.rounds = itertools.cycle(timetable({lamp: int(capacity) for lamp, capacity in gauges}))
        return f"fill {next(self.rounds)}"
