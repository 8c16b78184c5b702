"""Not chess: predict where pieces go, each by a hidden rule."""

import random
import re
from functools import cache
from itertools import cycle, islice
from operator import eq, getitem

RULES = """\
CHESS (a prediction game: the rules of real chess do not apply)
{pieces} pieces, lettered A to {last}, move on a 15x15 board. A position is (row,column): rows count from 0 at the \
top, and columns from 0 at the left. A dot is an empty cell.
From each board to the next, every piece makes one move by its own hidden rule: it repeats a fixed cycle of one to \
four moves, and each move shifts it by at most 2 rows and at most 2 columns. The edges wrap round: row 14 is next to \
row 0, and column 14 to column 0. Pieces never affect each other or share a cell.
You see 7 boards, oldest first. At each of {steps} steps you predict the next board, and are then shown it.

Command: each piece's letter and predicted position, all on one line. Example: A:(3,14), B:(0,7), C:(12,5)
A piece that you leave out, put off the board or give two different positions counts as wrong. A command with no \
prediction in it is invalid: it uses the step, and the pieces still move.

Reward for a step: the share of all the pieces whose position you predicted exactly, from 0 to 1.

"""
SIZE, SHOWN = 15, 7
LETTERS = "ABCDEFGHIJKLMNOPQRSTUV"
PREDICTION = re.compile(r"\b([A-Z])[\s:=\"'(\[{]*([0-9]{1,2})[\s,]+([0-9]{1,2})(?!\.?\d)")

# A board is one byte a cell, row by row, with the last digit of a label before each row: every third byte of PICTURE.
HEADER = "   " + "".join(f"{column:3}" for column in range(SIZE))
PICTURE = "".join(f"\n{row:2}" + "  ." * SIZE for row in range(SIZE)).encode()
MARKS = PICTURE[2::3]
Move = tuple[int, int]


def cell_at(row: int, column: int) -> int:
    return row % SIZE * (SIZE + 1) + column % SIZE + 1


CELLS = {
    (f"{row:0{row_digits}}", f"{column:0{column_digits}}"): cell_at(row, column)
    for row in range(SIZE)
    for column in range(SIZE)
    for row_digits in (1, 2)
    for column_digits in (1, 2)
}
# For `bytes.translate`: each table carries a path from (0,0) to one starting cell.
STARTS = [
    bytes(cell_at(row + place // (SIZE + 1), column + place % (SIZE + 1) - 1) for place in range(256))
    for row in range(SIZE)
    for column in range(SIZE)
]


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


@cache
def paths_from_origin(boards: int) -> list[bytes]:
    """For each rule, the cell on each board of a piece that starts at (0,0)."""
    paths = []
    for moves in cycles():
        row, column, path = 0, 0, []
        for down, across in islice(cycle(moves), boards):
            path.append(cell_at(row, column))
            row, column = row + down, column + across
        paths.append(bytes(path))
    return paths


class ChessEnv:
    """Strict rules have 22 pieces, and lenient ones 12."""

    def __init__(self, max_turns: int = 5, strict: bool = False) -> None:
        self.max_turns = max_turns
        self.letters = LETTERS if strict else LETTERS[:12]

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.now = SHOWN - 1
        self.boards = [bytearray(len(MARKS)) for _ in range(SHOWN + self.max_turns)]
        rng = random.Random(f"chess {seed}")
        self.paths = [self._add_piece(letter, rng) for letter in self.letters.encode()]
        rules = RULES.format(pieces=len(self.letters), last=self.letters[-1], steps=self.max_turns)
        return rules + "".join(map(self.render, range(SHOWN))) + f"Predict board {SHOWN + 1}.", {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.now += 1
        predicted: dict[str, int | None] = {}
        for letter, row, column in PREDICTION.findall(action.upper()):
            if predicted.setdefault(letter, cell := CELLS.get((row, column))) != cell:
                predicted[letter] = None
        right = sum(map(eq, map(predicted.get, self.letters), [path[self.now] for path in self.paths]))
        over = self.now == len(self.boards) - 1
        note = "" if predicted else "Invalid command.\n"
        status = "The game is over." if over else f"Predict board {self.now + 2}."
        return note + self.render(self.now) + status, right / len(self.letters), over, False, {}

    def render(self, index: int) -> str:
        picture = bytearray(PICTURE)
        marks = self.boards[index].replace(b"\0", b".")
        marks[:: SIZE + 1] = MARKS[:: SIZE + 1]
        picture[2::3] = marks
        return f"Board {index + 1}\n{HEADER}{picture.decode()}\n"

    def _add_piece(self, letter: int, rng: random.Random) -> bytes:
        """Draw rules and starts until the piece meets no other on any board."""
        rules = paths_from_origin(len(self.boards))
        while True:
            rule, start = divmod(int(rng.random() * len(rules) * len(STARTS)), len(STARTS))
            path = rules[rule].translate(STARTS[start])
            if not any(map(getitem, self.boards, path)):
                for board, cell in zip(self.boards, path, strict=True):
                    board[cell] = letter
                return path
