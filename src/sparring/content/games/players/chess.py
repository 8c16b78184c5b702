"""Reference players for chess."""

import random
import re
from itertools import pairwise

SIZE = 15
Cell = tuple[int, int]


def sightings(observation: str) -> list[tuple[str, Cell]]:
    """Each piece on each board of an observation, oldest first."""
    return [
        (mark, (int(row), column))
        for row, marks in re.findall(r"^ ?(\d+)((?:  [A-Z.]){15})$", observation, re.MULTILINE)
        for column, mark in enumerate(marks.split())
        if mark != "."
    ]


def next_cell(path: list[Cell]) -> Cell:
    moves = [((to[0] - at[0]) % SIZE, (to[1] - at[1]) % SIZE) for at, to in pairwise(path)]
    period = next(length for length in range(1, len(moves) + 1) if moves[length:] == moves[:-length])
    down, across = moves[-period]
    return (path[-1][0] + down) % SIZE, (path[-1][1] + across) % SIZE


def command(cells: dict[str, Cell]) -> str:
    return ", ".join(f"{letter}:({row},{column})" for letter, (row, column) in sorted(cells.items()))


class Policy:
    """Continues the shortest cycle that fits each piece's moves."""

    def __init__(self) -> None:
        self.paths: dict[str, list[Cell]] = {}

    def act(self, observation: str) -> str:
        for letter, cell in sightings(observation):
            self.paths.setdefault(letter, []).append(cell)
        return command({letter: next_cell(path) for letter, path in self.paths.items()})


class RandomPolicy:
    """Puts each piece on any cell."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        rng = self.rng = self.rng or random.Random(observation)
        return command({letter: divmod(rng.randrange(SIZE * SIZE), SIZE) for letter in dict(sightings(observation))})
