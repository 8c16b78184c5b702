"""Each night, fill the lamp that has the least oil. Or sail on the best of the first hundred nights."""

import re


class Policy:
    def act(self, observation: str) -> str:
        if rows := re.findall(r"Cycle (\d+): (.*)", observation):
            lit = {int(cycle): set(map(int, remainders.split())) for cycle, remainders in rows}
            return f"sail {max(range(1, 101), key=lambda night: sum(night % cycle in lit[cycle] for cycle in lit))}"
        gauges = {lamp: (int(oil), int(size)) for lamp, oil, size in re.findall(r"(\w+) (\d+)/(\d+)", observation)}
        return f"fill {min(gauges, key=lambda lamp: gauges[lamp])}"
