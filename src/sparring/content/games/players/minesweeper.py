"""Reference players for minesweeper."""

import random
import re
from itertools import permutations

Cell = tuple[int, int]
Clues = dict[frozenset[Cell], int]  # how many mines lie among some covered cells


def read_board(observation: str) -> dict[Cell, str]:
    rows = re.findall(r"^\d((?: [\d?F*]){9})$", observation, re.MULTILINE)
    return {(row, column): mark for row, line in enumerate(rows) for column, mark in enumerate(line.split())}


def read_mines(observation: str) -> int:
    return int(re.findall(r"Mines in all: (\d+)", observation)[-1])


def read_clues(board: dict[Cell, str], mines: int) -> Clues:
    """What the total says, and then each digit. Flags are taken to be right."""
    groups = [(list(board), mines)]
    for (row, column), mark in board.items():
        if mark in "12345678":
            block = [(row + down, column + across) for down in (-1, 0, 1) for across in (-1, 0, 1)]
            groups.append(([cell for cell in block if cell in board], int(mark)))
    return {
        covered: count - sum(board[cell] in "F*" for cell in cells)
        for cells, count in groups
        if (covered := frozenset(cell for cell in cells if board[cell] == "?"))
    }


def certain(clues: Clues) -> tuple[set[Cell], set[Cell]]:
    """The mines and the safe cells that follow from one clue or from two."""
    mines: set[Cell] = set()
    safe: set[Cell] = set()
    for (cells, count), (others, other_count) in permutations([*clues.items(), (frozenset[Cell](), 0)], 2):
        if count - other_count == len(cells - others):
            mines |= cells - others
            safe |= others - cells
    return mines, safe


def least_risky(clues: Clues) -> Cell:
    risks: dict[Cell, list[float]] = {}
    for cells, count in clues.items():
        for cell in cells:
            risks.setdefault(cell, []).append(count / len(cells))
    return min(risks, key=lambda cell: (max(risks[cell][1:] or risks[cell]), cell))


class Policy:
    """Flags proven mines, then uncovers proven safe cells, and otherwise uncovers the least risky cell."""

    def act(self, observation: str) -> str:
        clues = read_clues(read_board(observation), read_mines(observation))
        mines, safe = certain(clues)
        row, column = min(mines or safe or [least_risky(clues)])
        return f"{'flag' if mines else 'uncover'} ({row},{column})"


class RandomPolicy:
    """Makes any valid move."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        board = read_board(observation)
        spare_flags = list(board.values()).count("F") < read_mines(observation)
        verbs = {"?": ["uncover", "flag"] if spare_flags else ["uncover"], "F": ["unflag"]}
        verb, (row, column) = self.rng.choice([(verb, cell) for cell in board for verb in verbs.get(board[cell], [])])
        return f"{verb} ({row},{column})"
