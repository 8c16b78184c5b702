"""Drive to the mark, then steer after the load to calm it."""

import re


class Policy:
    def act(self, observation: str) -> str:
        if goal := re.search(r"trolley at position (-?\d+).*Command: .*?-(\d)", observation, re.DOTALL):
            self.gap, self.max_move, self.arrived = int(goal[1]), int(goal[2]), False
        offset = sum(map(float, re.findall(r"offset ([+-][\d.]+)", observation)))
        self.arrived |= self.gap == 0
        wanted = 0.6 * (offset + self.gap) if self.arrived else self.gap
        move = max(-self.max_move, min(self.max_move, round(wanted)))
        self.gap -= move
        return f"move {move}"
