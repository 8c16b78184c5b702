"""Not chess: predict where pieces go, each by a hidden rule."""

import random
from functools import cache
from itertools import cycle, islice, pairwise, starmap
from math import floor
from operator import eq

RULES = """\
CHESS (a prediction game: the rules of real chess do not apply)
{pieces} pieces, lettered A to {last}, move on a 15x15 board. A position is (row,column): rows count from 0 at the \
top, and columns from 0 at the left. A dot is an empty cell.
From each board to the next, every piece makes one move by its own hidden rule: it repeats a fixed cycle of one to \
four moves, and each move shifts it by at most 2 rows and at most 2 columns. The edges wrap round: row 14 is next to \
row 0, and column 14 to column 0. Pieces never affect each other or share a cell.
You see 7 boards, oldest first. At each of {steps} steps you predict the next board, and are then shown it.

Command: each piece's letter and predicted position, all on one line. Example: A:(3,14), B:(0,7), C:(12,5)
A piece that you leave out or put off the board counts as wrong. If you name a piece twice, only the last counts. A \
command that puts no piece on the board is invalid: it uses the step, and the pieces still move.

Reward for a step: the share of all the pieces whose position you predicted exactly, from 0 to 1.

"""
SIZE, SHOWN = 15, 7
LETTERS = b"ABCDEFGHIJKLMNOPQRSTUV"
NAMES = [bytes([letter]) for letter in LETTERS]
SEPARATORS = b":=,;()[]{}<>`*\"'"
AS_WORDS = bytes.maketrans(SEPARATORS, b" " * len(SEPARATORS)).upper()
Move = tuple[int, int]


# An episode has twelve boards for its five steps, so the work is left to `bytes.translate`. A cell is one byte.
def cell_at(row: int, column: int) -> int:
    return row % SIZE * SIZE + column % SIZE


POSITIONS = [divmod(cell, SIZE) for cell in range(SIZE * SIZE)]
CELLS: dict[tuple[bytes, bytes] | None, int] = {
    (row_form % row, column_form % column): cell
    for cell, (row, column) in enumerate(POSITIONS)
    for row_form in (b"%d", b"%02d")
    for column_form in (b"%d", b"%02d")
}
# Each table carries a path from (0,0) to one starting cell.
STARTS = [
    bytes(cell_at(row + down, column + across) for down, across in POSITIONS).ljust(256) for row, column in POSITIONS
]
# The picture of a board holds each cell's own byte. Its labels and spacing take the bytes that no cell has.
BLANK = b"." * len(POSITIONS) + b"0123456789 \n"
CODES = bytes(range(len(BLANK)))
HEADER = "  " + "".join(f"{column:3}" for column in range(SIZE))
PICTURE = bytes(
    code
    for row in range(SIZE)
    for code in [
        *map(BLANK.index, b"\n%2d" % row),
        *(code for column in range(SIZE) for code in (*map(BLANK.index, b"  "), cell_at(row, column))),
    ]
)


def cycles() -> list[list[Move]]:
    """Every hidden rule. Six moves tell any two cycles of up to four moves apart, so seven boards are enough."""
    found = []
    for down, across in [(down, across) for down in range(-2, 3) for across in range(-2, 3) if down or across]:
        ahead, back, left, right = (down, across), (-down, -across), (-across, down), (across, -down)
        for turn, other in ((left, right), (right, left)):
            straight, shuttle, zigzag = [ahead], [ahead, back], [ahead, turn]
            dogleg, hook, patrol = [ahead, ahead, turn], [ahead, turn, back], [ahead, turn, back, other]
            found += [straight, shuttle, zigzag, dogleg, hook, patrol]
    return found


def visit(row: int, column: int, board: int, boards: int) -> int:
    """The bit for one cell on one board, in a grid that is two boards wide and two high."""
    return (row * 2 * SIZE + column) * boards + board


@cache
def traced_rules(boards: int) -> list[tuple[bytes, int]]:
    """Each rule's path from (0,0), and its visits in all four quarters of the grid, so that a shift wraps them."""
    quarters = sum(1 << visit(row, column, 0, boards) for row in (0, SIZE) for column in (0, SIZE))
    traced = []
    for moves in cycles():
        path = [(0, 0)]
        for down, across in islice(cycle(moves), boards - 1):
            path.append(((path[-1][0] + down) % SIZE, (path[-1][1] + across) % SIZE))
        visits = sum(1 << visit(row, column, board, boards) for board, (row, column) in enumerate(path))
        traced.append((bytes(starmap(cell_at, path)), visits * quarters))
    return traced


@cache
def traced_starts(boards: int) -> tuple[list[tuple[bytes, int]], int]:
    """Each start's table with the shift that carries visits there, and the bits of the grid's first quarter."""
    shifts = [visit(SIZE - row, SIZE - column, 0, boards) for row, column in POSITIONS]
    quarter = sum(((1 << SIZE * boards) - 1) << visit(row, 0, 0, boards) for row in range(SIZE))
    return list(zip(STARTS, shifts, strict=True)), quarter


def separate_paths(pieces: int, boards: int, rng: random.Random) -> bytes:
    """Paths by random rules from random cells, of which no two meet on any board."""
    rules, (starts, quarter), draw = traced_rules(boards), traced_starts(boards), rng.random
    rule_count, start_count = float(len(rules)), float(len(starts))
    taken, paths = 0, []
    while pieces:
        path, visits = rules[floor(draw() * rule_count)]
        table, shift = starts[floor(draw() * start_count)]
        if not (visits := visits >> shift) & taken:
            taken |= visits & quarter
            paths.append(path.translate(table))
            pieces -= 1
    return b"".join(paths)


@cache
def rules_for(letters: bytes, steps: int) -> str:
    return RULES.format(pieces=len(letters), last=chr(letters[-1]), steps=steps)


class ChessEnv:
    """Strict rules have 22 pieces, and lenient ones 12."""

    def __init__(self, max_turns: int = 5, strict: bool = False) -> None:
        self.max_turns, self.boards = max_turns, SHOWN + max_turns
        self.letters = LETTERS if strict else LETTERS[:12]
        self.names, self.marks = NAMES[: len(self.letters)], BLANK + self.letters

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.now, self.over = SHOWN - 1, False
        self.paths = separate_paths(len(self.letters), self.boards, random.Random(f"chess {seed}"))
        rules = rules_for(self.letters, self.max_turns)
        return rules + "".join(map(self.render, range(SHOWN))) + f"Predict board {SHOWN + 1}.", {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        if self.over:
            return "The game is over.", 0.0, True, False, {}
        self.now += 1
        predicted = self._read(action)
        right = sum(map(eq, predicted, self.paths[self.now :: self.boards]))
        self.over = self.now == self.boards - 1
        note = "Invalid command.\n" if not right and predicted.count(None) == len(predicted) else ""
        status = "The game is over." if self.over else f"Predict board {self.now + 2}."
        return note + self.render(self.now) + status, right / len(self.letters), self.over, False, {}

    def render(self, index: int) -> str:
        marks = bytes.maketrans(CODES + self.paths[index :: self.boards], self.marks)
        return f"Board {index + 1}\n{HEADER}{PICTURE.translate(marks).decode()}\n"

    def _read(self, action: str) -> list[int | None]:
        """The cell that a command gives to each piece."""
        words = action.encode("ascii", "replace").translate(AS_WORDS).rstrip(b". ").split()
        if words[::3] == self.names:  # the usual case, which needs no search
            return list(map(CELLS.get, zip(words[1::3], words[2::3], strict=False)))
        after = dict(zip(words, pairwise(words[1:]), strict=False))
        return list(map(CELLS.get, map(after.get, self.names)))
