"""Among stalled trips, exclude codes until another one grows more common: only causes compete.

An echo rises with its cause, but by less, so the code that rises most is a cause.
"""

import re

CLEAR_CHANGE = 1  # in points: too large for rounding to put an echo ahead of its cause


def read_shares(line: str) -> dict[str, float]:
    return {code: float(share) for code, share in re.findall(r"\b([A-Z]\d*) ([\d.]+)%", line)}


class Policy:
    def __init__(self) -> None:
        self.usual: dict[str, float] = {}
        self.causes: list[str] = []
        self.count = 2
        self.splits = 0

    def act(self, observation: str) -> str:
        fallen = []
        if not self.usual:
            if count := re.search(r"Exactly (\d+)", observation):
                self.count = int(count[1])
            self.usual = read_shares(re.findall(r"Trips that stalled: (.+)", observation)[0])
        else:
            changes = sorted((share - self.usual[code], code) for code, share in read_shares(observation).items())
            self.causes += [code for change, code in changes[-1:] if change >= CLEAR_CHANGE]
            fallen = [code for change, code in changes[:1] if change <= -CLEAR_CHANGE]
        if len(self.causes) == self.count:
            return "blame " + " ".join(self.causes)
        return "filter +stall " + " ".join(f"-{code}" for code in self.causes or fallen or self._next_half())

    def _next_half(self) -> list[str]:
        """Any two indices differ in some bit, so one of these halves parts the causes."""
        bit = 1 << self.splits
        self.splits += 1
        return [code for index, code in enumerate(self.usual) if index & bit]
