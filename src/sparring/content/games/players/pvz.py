"""Reference players for pvz."""

import random
import re

COSTS = {"sunflower": 50, "shooter": 100, "triple": 325, "wall": 50, "torch": 125, "chilli": 300}


def read_lawn(observation: str) -> list[list[str]]:
    return [line.split()[1::2] for line in re.findall(r"^row \d: (.*)", observation, re.MULTILINE)]


def read_sun(observation: str) -> int:
    return int(re.findall(r"Sun: (\d+)", observation)[-1])


def read_zombies(observation: str) -> list[tuple[int, int]]:
    return [(int(row), int(column)) for row, column in re.findall(r"\((\d),(\d)\) \d", observation)]


def free_cells(observation: str) -> list[tuple[int, int]]:
    """The cells with neither a plant nor a zombie."""
    lawn, zombies = read_lawn(observation), read_zombies(observation)
    empty = [(row, column) for row, line in enumerate(lawn) for column, mark in enumerate(line) if mark == "."]
    return [cell for cell in empty if cell not in zombies]


class Policy:
    """Fills the lawn with sunflowers, and burns a row when a zombie reaches column 1."""

    def act(self, observation: str) -> str:
        sun = read_sun(observation)
        zombies = sorted(read_zombies(observation), key=lambda cell: cell[1])
        threatened = dict.fromkeys(row for row, column in zombies if column <= 1)
        wanted = [("chilli", row, 0) for row in threatened]
        free = sorted(free_cells(observation), key=lambda cell: cell[1])
        wanted += [("sunflower", row, column) for row, column in free]
        placements = []
        for kind, row, column in wanted:
            if COSTS[kind] > sun:  # saves up for it
                break
            sun -= COSTS[kind]
            placements.append(f"{kind} {row} {column}")
        return "; ".join(placements) or "pass"


class RandomPolicy:
    """Passes, or puts any one plant that it can afford on any free cell."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        sun, free = read_sun(observation), free_cells(observation)
        kind = self.rng.choice(["pass", *(kind for kind, cost in COSTS.items() if cost <= sun)])
        if kind == "pass" or not free:
            return "pass"
        row, column = self.rng.choice(free)
        return f"{kind} {row} {column}"
