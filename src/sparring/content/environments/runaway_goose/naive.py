"""Take whichever move ends nearest to a goose."""

import math
import re


def read_squares(label: str, observation: str) -> list[tuple[int, int]]:
    listed = re.findall(rf"{label}: ([^.]+)", observation)[0]
    return [(int(row), int(column)) for row, column in re.findall(r"(\d+),(\d+)", listed)]


class Policy:
    def act(self, observation: str) -> str:
        geese, moves = read_squares("(?:Goose|Geese)", observation), read_squares("Your moves", observation)
        row, column = min(moves, key=lambda move: min(math.dist(move, goose) for goose in geese))
        return f"go {row} {column}"
