"""Minesweeper, scored by the mines flagged."""

import random
import re

RULES = """\
MINESWEEPER
A 9x9 board hides {mines} mines. You have up to {steps} steps. A position is (row,column): rows count from 0 at the \
top, and columns from 0 at the left.
? is a covered cell, F a flagged one and * an exploded mine. A digit is an uncovered cell, and counts the mines, \
exploded ones included, in the up to 8 cells around it. Some safe cells are uncovered at the start.

Command: uncover, flag or unflag, then one position. Examples: uncover (3,4) or flag (0,8) or unflag (0,8)
uncover opens a ? cell. When a 0 opens, so does every ? cell around it. {lives}
flag marks a ? cell, and unflag turns an F cell back into ?. You have as many flags as there are mines.
Any other command, such as one on the wrong kind of cell, is invalid: it uses a step and changes nothing.
The game also ends once every unexploded mine is flagged, and no other cell is.

Reward for a step: 1/{mines} for flagging a mine, and -1/{mines} for flagging a safe cell. Unflagging takes back what \
that flag earned or cost. Any other step earns 0. You are not told whether a flag is right.

"""
STRICT = "Uncovering a mine ends the game."
LENIENT = (
    "Uncovering a mine explodes it, so that it can never be flagged, and uses one of your 2 spare lives; "
    "with none left, it ends the game."
)
SIZE = 9
COMMAND = re.compile(r"\W*(uncover|flag|unflag)[\s:(\[{]*([0-8])[\s,]+([0-8])\W*")

# A set of cells is an integer with one byte a cell, so that shifts count and flood the whole board at once.
# Each row starts with a spare byte, which keeps rows apart and is drawn as the row's label.
ROW = 8 * (SIZE + 1)
CELLS = [1 << (row * ROW + 8 * (column + 1)) for row in range(SIZE) for column in range(SIZE)]
BOARD = sum(CELLS)
LABELS = sum(row << (row * ROW) for row in range(SIZE))
COVERED, FLAGGED, EXPLODED = 9, 10, 11
MARKS = bytes.maketrans(bytes(range(12)), b"012345678?F*")
HEADER = "  " + " ".join(map(str, range(SIZE)))
PICTURE = ("\n?" + " ?" * SIZE).encode() * SIZE


def counts_around(cells: int) -> int:
    """For each cell, how many of `cells` lie in the 3x3 block around it."""
    across = cells + (cells << 8) + (cells >> 8)
    return (across + (across << ROW) + (across >> ROW)) & (BOARD * 15)


def around(cells: int) -> int:
    """The cells and all their neighbours."""
    across = cells | cells << 8 | cells >> 8
    return (across | across << ROW | across >> ROW) & BOARD


class MinesweeperEnv:
    """Lenient rules give two spare lives, and strict ones none."""

    def __init__(self, max_turns: int = 64, strict: bool = False) -> None:
        self.max_turns, self.strict = max_turns, strict

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(f"minesweeper {seed}")
        count, start = rng.randint(10, 20), rng.choice(CELLS)
        safe = taken = around(start)
        for _ in range(count):
            while (cell := rng.choice(CELLS)) & taken:
                pass
            taken |= cell
        self.lay(taken ^ safe)
        self._open(start)
        rules = RULES.format(mines=count, steps=self.max_turns, lives=STRICT if self.strict else LENIENT)
        return rules + self.render(), {}

    def lay(self, mines: int) -> None:
        """Start on a covered board with these mines."""
        self.mines, self.counts, self.zeros = mines, counts_around(mines), BOARD & ~around(mines)
        self.covered, self.flagged, self.exploded = BOARD, 0, 0
        self.left, self.spare_lives, self.over = self.max_turns, 0 if self.strict else 2, False

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        if self.over:
            return "The game is over.", 0.0, True, False, {}
        self.left -= 1
        note, reward = "Invalid command.\n", 0.0
        if command := COMMAND.fullmatch(action.lower()):
            note, reward = self._play(command[1], CELLS[int(command[2]) * SIZE + int(command[3])])
        ended = self.spare_lives < 0 or self.flagged == self.mines ^ self.exploded
        self.over = ended or self.left <= 0
        return note + self.render(), reward, ended, self.over and not ended, {}

    def render(self) -> str:
        opened = BOARD ^ self.covered ^ self.flagged ^ self.exploded
        codes = self.counts & opened * 15 | self.covered * COVERED | self.flagged * FLAGGED | self.exploded * EXPLODED
        picture = bytearray(PICTURE)
        picture[1::2] = (codes | LABELS).to_bytes(SIZE * (SIZE + 1), "little").translate(MARKS)
        status = f"Mines in all: {self.mines.bit_count()}. Spare lives: {self.spare_lives}. Steps left: {self.left}"
        return f"{HEADER}{picture.decode()}\n{'The game is over.' if self.over else status}"

    def _play(self, verb: str, cell: int) -> tuple[str, float]:
        if not cell & (self.flagged if verb == "unflag" else self.covered):
            return f"Invalid command: {verb} needs a cell that shows {'F' if verb == 'unflag' else '?'}.\n", 0.0
        if verb == "uncover":
            return self._uncover(cell), 0.0
        if verb == "flag" and self.flagged.bit_count() == self.mines.bit_count():
            return "Invalid command: all your flags are in use.\n", 0.0
        self.covered ^= cell
        self.flagged ^= cell
        worth = (1 if cell & self.mines else -1) / self.mines.bit_count()
        return "", worth if verb == "flag" else -worth

    def _uncover(self, cell: int) -> str:
        if not cell & self.mines:
            self._open(cell)
            return ""
        self.covered ^= cell
        self.exploded |= cell
        self.spare_lives -= 1
        return "A mine exploded.\n"

    def _open(self, cells: int) -> None:
        while cells:
            self.covered ^= cells
            cells = around(cells & self.zeros) & self.covered
