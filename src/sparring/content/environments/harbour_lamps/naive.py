"""Each night, fill the lamps that have the least oil."""

import re


class Policy:
    def __init__(self) -> None:
        self.rounds: dict[str, str] = {}

    def act(self, observation: str) -> str:
        gauges = {lamp: (int(oil), int(size)) for lamp, oil, size in re.findall(r"(\w+) (\d+)/(\d+)", observation)}
        lowest_first = sorted(gauges, key=lambda lamp: gauges[lamp])
        self.rounds |= re.findall(r"Round (\d+): (.*)", observation)
        if not self.rounds:
            return f"fill {lowest_first[0]}"
        best = max(self.rounds, key=lambda number: [lamp in self.rounds[number].split() for lamp in lowest_first])
        del self.rounds[best]
        return f"fill {best}"
