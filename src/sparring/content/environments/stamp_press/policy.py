"""Peel the presses off the target, last first. On a drum, undo them lap by lap."""

import re

MOST_LAPS = 700_000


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


def unwind(strip: list[str], under: dict[str, dict[str, str]], laps: int) -> list[str]:
    """The strip so many laps earlier. `under` gives, for each stamp, the letter that lay under each that it prints."""
    if laps > MOST_LAPS:
        raise ValueError("This is too long to undo in time")
    for _ in range(laps):
        stamp = first = strip[0]
        rest = [under[stamp][stamp := letter] for letter in strip[1:]]
        strip = [under[rest[-1]][first], *rest]
    return strip


class Policy:
    def __init__(self) -> None:
        self.last_first: list[str] = []

    def act(self, observation: str) -> str:
        if drum := re.search(r"after (\d+) laps.*Target, from cell 1 on: (.+)", observation, re.DOTALL):
            rows = re.findall(r"Stamp (\w): (.*)", observation)
            under = {name: {new: old for old, new in re.findall(r"(\w)>(\w)", row)} for name, row in rows}
            return "load " + "".join(unwind(drum[2].split(), under, int(drum[1])))
        if target := re.search(r"Target: (\w+)", observation):
            self.last_first = peel(target[1], re.findall(r"\d=(\w+)", observation))
        return self.last_first.pop()
