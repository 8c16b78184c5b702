"""Reference players for pvz."""

import random
import re

COSTS = {"sunflower": 50, "shooter": 100, "triple": 325, "wall": 50, "torch": 125, "chilli": 300}
Plants = dict[int, tuple[str, int]]  # one row's, as kind and health by column
Zombies = list[tuple[int, int, int]]  # one row's, as column, health and attack
Placement = tuple[str, int]


def read_lawn(observation: str) -> list[list[str]]:
    return [line.split(" | ") for line in re.findall(r"^row \d: (.*)", observation, re.MULTILINE)]


def read_sun(observation: str) -> int:
    return int(re.findall(r"Sun: (\d+)", observation)[-1])


def read_zombies(observation: str, row: int) -> Zombies:
    found = re.findall(rf"\({row},(\d)\) (\d+)/(\d)", observation)
    return [(int(column), int(health), int(attack)) for column, health, attack in found]


def turns_to_breach(row: Plants, zombies: Zombies, horizon: int) -> int:
    """How long a row holds if nothing more is planted, up to a horizon."""
    plants, walkers = dict(row), [list(zombie) for zombie in zombies]
    for turn in range(horizon):
        for start in sorted((column for column in plants if plants[column][0] == "shooter"), reverse=True):
            if target := next((walker for walker in walkers if walker[0] >= start and walker[1] > 0), None):
                target[1] -= 1
        walkers = [walker for walker in walkers if walker[1] > 0]
        if not walkers:
            break
        for walker in walkers:
            if plant := plants.pop(walker[0], None):
                if plant[1] > walker[2]:
                    plants[walker[0]] = (plant[0], plant[1] - walker[2])
            elif not walker[0]:
                return turn
            else:
                walker[0] -= 1
    return horizon


class Policy:
    """Grows sunflowers, stalls zombies with walls, and burns a row once enough of them have piled up there."""

    def act(self, observation: str) -> str:
        return "pass"


class RandomPolicy:
    """Passes, or puts any one plant that it can afford on any empty cell."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        lawn, sun = read_lawn(observation), read_sun(observation)
        empty = [f"{row} {column}" for row, line in enumerate(lawn) for column, mark in enumerate(line) if mark == "."]
        kind = self.rng.choice(["pass", *(kind for kind, cost in COSTS.items() if cost <= sun)])
        return f"{kind} {self.rng.choice(empty)}" if empty and kind != "pass" else "pass"
