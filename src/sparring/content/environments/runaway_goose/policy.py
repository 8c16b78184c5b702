"""Change colour relative to the goose through the one tunnel that can, then herd it into a corner."""

import re

Square = tuple[int, int]


def read_squares(label: str, observation: str) -> list[Square]:
    listed = re.findall(rf"{label}: ([^.\n]+)", observation)[0]
    return [(int(row), int(column)) for row, column in re.findall(r"(\d+),(\d+)", listed)]


def distance(one: Square, other: Square) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def step_toward(start: Square, goal: Square) -> Square:
    down, right = goal[0] - start[0], goal[1] - start[1]
    if abs(down) > abs(right):
        return start[0] + (1 if down > 0 else -1), start[1]
    return start[0], start[1] + (1 if right > 0 else -1)


class Policy:
    def __init__(self) -> None:
        self.tunnel: list[Square] = []

    def act(self, observation: str) -> str:
        if not self.tunnel:
            ends = read_squares("both ways", observation)
            tunnels = [ends[index : index + 2] for index in range(0, len(ends), 2)]
            self.tunnel = next(tunnel for tunnel in tunnels if distance(*tunnel) % 2 == 0)
        [you], [goose] = read_squares("You", observation), read_squares("Goose", observation)
        near_end, far_end = sorted(self.tunnel, key=lambda end: distance(you, end))
        if distance(you, goose) % 2:
            row, column = step_toward(you, goose)
        else:
            row, column = far_end if you == near_end else step_toward(you, near_end)
        return f"go {row} {column}"
