"""Make the press that leaves the most cells right."""

import re


class Policy:
    def act(self, observation: str) -> str:
        if target := re.search(r"Target: (\w+)", observation):
            self.target, self.stamps = target[1], dict(re.findall(r"(\d+)=(\w+)", observation))
            self.once = "at most once" in observation
            self.strip = "." * len(self.target)
        count = len(self.stamps) if self.once else 1
        return "press " + ", ".join(self._press() for _ in range(count))

    def _press(self) -> str:
        right = list(map(str.__eq__, self.strip, self.target))
        _, number, start = max(
            (sum(map(str.__eq__, stamp, self.target[start:])) - sum(right[start : start + len(stamp)]), number, start)
            for number, stamp in self.stamps.items()
            for start in range(len(self.target) - len(stamp) + 1)
        )
        stamp = self.stamps.pop(number) if self.once else self.stamps[number]
        self.strip = self.strip[:start] + stamp + self.strip[start + len(stamp) :]
        return f"{number} {start + 1}"
