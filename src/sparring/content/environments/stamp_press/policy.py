"""Peel the presses off the target, last first, then make them in the other order."""

import re


def peel(target: str, stamps: list[str]) -> list[str]:
    unexplained = dict(enumerate(target, 1))
    width = len(stamps[0])

    def explains(number: int, start: int) -> list[int]:
        printed = dict(enumerate(stamps[number - 1], start))
        cells = [cell for cell in printed if cell in unexplained]
        return cells if all(printed[cell] == unexplained[cell] for cell in cells) else []

    options = [(n, start) for n in range(1, len(stamps) + 1) for start in range(1, len(target) - width + 2)]
    presses = []
    while unexplained:
        number, start = max(options, key=lambda option: len(explains(*option)))
        cells = explains(number, start)
        if not cells:
            raise ValueError("These stamps cannot print the target")
        for cell in cells:
            del unexplained[cell]
        presses.append(f"press {number} {start}")
    return presses


class Policy:
    def __init__(self) -> None:
        self.last_first: list[str] = []

    def act(self, observation: str) -> str:
        if target := re.search(r"Target: (\w+)", observation):
            self.last_first = peel(target[1], re.findall(r"\d=(\w+)", observation))
        return self.last_first.pop()
