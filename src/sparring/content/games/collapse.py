"""Collapse: remove groups of like tiles, for a reward that grows with the square of their size."""

import random
import re

RULES = """\
COLLAPSE
A board of {size} rows and {size} columns is filled with tiles of the kinds {kinds}, and you have {steps} steps. \
Columns count from 1 at the left, and rows from 1 at the bottom. A dot is an empty cell. A group is a tile with all \
the tiles that can be reached from it through tiles of its kind, going up, down, left or right.

Command: the column and then the row of a tile in a group of two or more. Example: 3 1
The whole group is removed, and the tiles above it fall straight down. Where a column is then empty, the columns to \
its right move left. No new tile ever comes. The game ends when no group of two is left.
Any other command is invalid: it uses a step and changes nothing.

Reward for a step: n * (n - 1) for removing n tiles.

"""
COMMAND = re.compile(r"[\s(\[{`\"'*]*(?:col(?:umn)?[\s:=]*)?([0-9]{1,2})[\s,]+(?:row[\s:=]*)?([0-9]{1,2})\W*")
SIZE = 12
PAIR = re.compile(rf"(\w)(?:.{{{SIZE}}})?\1")  # in the columns laid end to end, with a gap after each


class CollapseEnv:
    """There are four kinds of tile under lenient rules, and five under strict ones."""

    def __init__(self, max_turns: int = 30, strict: bool = False) -> None:
        self.max_turns, self.kinds = max_turns, "ABCDE" if strict else "ABCD"
        header = "  " + "".join(f"{column + 1:3}" for column in range(SIZE))
        self.frame = header + "".join(f"\n{row:2}  %s" for row in range(SIZE, 0, -1))

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(f"collapse {seed}")
        self.columns = ["".join(rng.choices(self.kinds, k=SIZE)) for _ in range(SIZE)]  # each from the bottom up
        self.left, self.over = self.max_turns, False
        return RULES.format(size=SIZE, kinds=", ".join(self.kinds), steps=self.max_turns) + self.render(), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        if self.over:
            return "The game is over.", 0.0, True, False, {}
        self.left -= 1
        command = COMMAND.fullmatch(action.lower())
        group = self._group(int(command[1]) - 1, int(command[2]) - 1) if command else []
        if is_valid := len(group) > 1:
            for column, row in sorted(group, reverse=True):
                self.columns[column] = self.columns[column][:row] + self.columns[column][row + 1 :]
            self.columns = [column for column in self.columns if column]
        is_stuck = not PAIR.search(".".join(column.ljust(SIZE, ".") for column in self.columns))
        self.over = is_stuck or self.left <= 0
        note = "" if is_valid else "Invalid command: it names no tile in a group of two or more.\n"
        return note + self.render(), float(len(group) * (len(group) - 1)), is_stuck, self.over and not is_stuck, {}

    def render(self) -> str:
        cells = "".join(column.ljust(SIZE, ".") for column in self.columns).ljust(SIZE * SIZE, ".")
        board = self.frame % tuple("  ".join(cells[row::SIZE]) for row in reversed(range(SIZE)))
        return f"{board}\nThe game is over." if self.over else f"{board}\nSteps left: {self.left}"

    def _tile(self, column: int, row: int) -> str:
        return self.columns[column][row : row + 1] if 0 <= column < len(self.columns) and row >= 0 else ""

    def _group(self, column: int, row: int) -> list[tuple[int, int]]:
        kind = self._tile(column, row)
        group = [(column, row)] if kind else []
        for x, y in group:
            near = (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)
            group += [cell for cell in near if self._tile(*cell) == kind and cell not in group]
        return group
