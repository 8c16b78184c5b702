"""Reference players for pvz."""

import random
import re

COSTS = {"sunflower": 50, "shooter": 100, "triple": 325, "wall": 50, "torch": 125, "chilli": 300}


def read_lawn(observation: str) -> list[list[str]]:
    return [line.split(" | ") for line in re.findall(r"^row \d: (.*)", observation, re.MULTILINE)]


def read_sun(observation: str) -> int:
    return int(re.findall(r"Sun: (\d+)", observation)[-1])


def read_fronts(observation: str) -> dict[int, int]:
    """The column of the leading zombie in each row that has any."""
    return {int(row): int(column) for row, column in reversed(re.findall(r"\((\d),(\d)\) \d", observation))}


class Policy:
    """Fills the lawn with sunflowers, stalls zombies with walls, and burns the rows where they get too far."""

    def act(self, observation: str) -> str:
        lawn, sun, fronts = read_lawn(observation), read_sun(observation), read_fronts(observation)
        threats = sorted(fronts, key=fronts.__getitem__)
        wanted = [("chilli", row, 0) for row in threats if fronts[row] <= len(lawn[0]) - 3]
        wanted += [("wall", row, fronts[row]) for row in threats if lawn[row][fronts[row]] == "."]
        wanted += [
            ("sunflower", row, column)
            for column in range(len(lawn[0]) - 1)
            for row, line in enumerate(lawn)
            if line[column] == "." and column < fronts.get(row, len(line))
        ]
        placements, burnt = [], set()
        for kind, row, column in wanted:
            if COSTS[kind] <= sun and not (kind == "wall" and row in burnt):
                sun -= COSTS[kind]
                placements.append(f"{kind} {row} {column}")
                if kind == "chilli":
                    burnt.add(row)
        return "; ".join(placements) or "pass"


class RandomPolicy:
    """Passes, or puts any one plant that it can afford on any empty cell."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        lawn, sun = read_lawn(observation), read_sun(observation)
        empty = [f"{row} {column}" for row, line in enumerate(lawn) for column, mark in enumerate(line) if mark == "."]
        kind = self.rng.choice(["pass", *(kind for kind, cost in COSTS.items() if cost <= sun)])
        return f"{kind} {self.rng.choice(empty)}" if empty and kind != "pass" else "pass"
