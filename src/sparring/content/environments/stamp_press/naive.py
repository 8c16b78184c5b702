"""Make the press that leaves the most cells right. On a drum, load the target itself, and hope that it comes round."""

import re


class Policy:
    def act(self, observation: str) -> str:
        if target := re.search(r"Target, from cell 1 on: (.+)", observation):
            return f"load {target[1]}"
        if target := re.search(r"Target: (\w+)", observation):
            self.target, self.stamps = target[1], dict(re.findall(r"(\d+)=(\w+)", observation))
            self.strip = "." * len(self.target)
        right = list(map(str.__eq__, self.strip, self.target))
        _, number, start = max(
            (sum(map(str.__eq__, stamp, self.target[start:])) - sum(right[start : start + len(stamp)]), number, start)
            for number, stamp in self.stamps.items()
            for start in range(len(self.target) - len(stamp) + 1)
        )
        stamp = self.stamps[number]
        self.strip = self.strip[:start] + stamp + self.strip[start + len(stamp) :]
        return f"press {number} {start + 1}"
