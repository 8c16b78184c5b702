"""Among stalled trips, exclude codes until another one grows more common: only causes compete."""

import re


def read_shares(line: str) -> dict[str, int]:
    return {code: int(share) for code, share in re.findall(r"\b([A-P]) (\d+)%", line)}


class Policy:
    def __init__(self) -> None:
        self.usual: dict[str, int] = {}
        self.causes: list[str] = []
        self.splits = 0

    def act(self, observation: str) -> str:
        if not self.usual:
            self.usual = read_shares(re.findall(r"Trips that stalled: (.+)", observation)[0])
        else:
            self.causes += [code for code, share in read_shares(observation).items() if share > self.usual[code]]
        if len(self.causes) == 2:
            return "blame " + " ".join(self.causes)
        return "filter +stall " + " ".join(f"-{code}" for code in self.causes or self._next_half())

    def _next_half(self) -> list[str]:
        """Any two indices differ in some bit, so one of these halves parts the causes."""
        bit = 1 << self.splits
        self.splits += 1
        return [code for index, code in enumerate(self.usual) if index & bit]
