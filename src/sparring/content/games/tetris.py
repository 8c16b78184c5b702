"""Tetris, with pieces dropped straight down."""

import random
import re
from functools import cache
from itertools import zip_longest

RULES = """\
TETRIS
Drop pieces into a well of {size} rows and {size} columns, for up to {steps} steps. Columns count from 1 at the left, \
and rows from 1 at the bottom. # is a filled cell, and . an empty one. Each piece is drawn at random from I, O, T, S, \
Z, J and L. You see the current piece at each of its four angles, and the name of the next.

Command: a column, then a clockwise angle (0, 90, 180 or 270). Example: 3 90
The piece is turned as pictured for that angle, with its leftmost cell in that column, and falls straight down from \
above the well until it rests on something. If any of it then lies above row {size}, the game ends and no row is \
cleared. Otherwise every full row is cleared, and the rows above move down.
A command is invalid if the piece would stick out at the side (its column plus its width, less 1, must be at most \
{size}), or if it has any other form. It uses a step and changes nothing: the same piece waits.

Reward for a step: 1 for each row that it clears.

"""
COMMAND = re.compile(
    r"[\s(\[{`\"'*]*(?:col(?:umn)?[\s:=]*)?([0-9]{1,2})[\s,]+(?:(?:angle|rotation)[\s:=]*)?(0|90|180|270)"
    r"(?:\s*deg(?:rees)?)?\W*"
)
ANGLES = (0, 90, 180, 270)
PIECES = {
    "I": ["####"],
    "O": ["##", "##"],
    "T": ["###", ".#."],
    "S": [".##", "##."],
    "Z": ["##.", ".##"],
    "J": ["#..", "###"],
    "L": ["..#", "###"],
}
NAMES = list(PIECES)


def turned(name: str, angle: int) -> list[str]:
    lines = PIECES[name]
    for _ in range(angle // 90):
        lines = ["".join(column) for column in zip(*reversed(lines), strict=True)]
    return lines


@cache
def piece_rows(name: str, angle: int) -> list[int]:
    """The piece's rows from the bottom up, as in the well: bit 0 is the leftmost column."""
    return [sum(1 << at for at, mark in enumerate(line) if mark == "#") for line in reversed(turned(name, angle))]


@cache
def piece_picture(name: str) -> str:
    pictures = [[f"angle {angle}", *(" ".join(line) for line in turned(name, angle))] for angle in ANGLES]
    return "\n".join(
        " | ".join(part.ljust(9) for part in parts).rstrip() for parts in zip_longest(*pictures, fillvalue="")
    )


@cache
def row_picture(row: int, size: int) -> str:
    return "".join("  #" if row >> column & 1 else "  ." for column in range(size))


class TetrisEnv:
    """The well is 10x10 under lenient rules, and 8x8 under strict ones."""

    def __init__(self, max_turns: int = 64, strict: bool = False) -> None:
        self.max_turns, self.size = max_turns, 8 if strict else 10
        header = "  " + "".join(f"{column + 1:3}" for column in range(self.size))
        self.frame = header + "".join(f"\n{row:2}%s" for row in range(self.size, 0, -1))

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.rng = random.Random(f"tetris {seed}")
        self.left, self.overflowed, self.over = self.max_turns, False, False
        self.rows = [0] * self.size  # from the bottom up
        self.piece, self.next_piece = self.rng.choice(NAMES), self.rng.choice(NAMES)
        return RULES.format(size=self.size, steps=self.max_turns) + self.render(), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        if self.over:
            return "The game is over.", 0.0, True, False, {}
        self.left -= 1
        note, cleared = "Invalid command.\n", 0
        if command := COMMAND.fullmatch(action.lower()):
            note, cleared = self._play(int(command[1]), piece_rows(self.piece, int(command[2])))
        self.over = self.overflowed or self.left <= 0
        return note + self.render(), float(cleared), self.overflowed, self.over and not self.overflowed, {}

    def render(self) -> str:
        well = self.frame % tuple([row_picture(row, self.size) for row in reversed(self.rows)])
        if self.over:
            return f"{well}\nThe game is over."
        piece = f"Piece: {self.piece}\n{piece_picture(self.piece)}"
        return f"{well}\n{piece}\nNext piece: {self.next_piece}. Steps left: {self.left}"

    def _play(self, column: int, piece: list[int]) -> tuple[str, int]:
        if not 1 <= column <= self.size + 1 - max(piece).bit_length():
            return "Invalid command: the piece would stick out at the side.\n", 0
        piece = [row << (column - 1) for row in piece]
        level = self.size - self.rows.count(0)
        while level and not any(map(int.__and__, piece, self.rows[level - 1 :])):
            level -= 1
        if level + len(piece) > self.size:
            self.overflowed = True
            return "The piece came to rest above the top.\n", 0
        for at, row in enumerate(piece, level):
            self.rows[at] |= row
        full = (1 << self.size) - 1
        if cleared := self.rows.count(full):
            self.rows = [row for row in self.rows if row != full] + [0] * cleared
        self.piece, self.next_piece = self.next_piece, self.rng.choice(NAMES)
        return "", cleared
