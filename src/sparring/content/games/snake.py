"""Snake, among walls and obstacles."""

import random
import re
from collections import deque

RULES = """\
SNAKE
Steer a snake on a 10x10 board for up to {steps} steps. Rows count from 0 at the top, and columns from 0 at the left.
# is a wall or an obstacle, A an apple, . an empty cell and H the snake's head. Each other part of the snake is an \
arrow (^ v < >) that points to the next part towards the head.

Command: one of up, down, left, right. Example: up
The head moves one cell that way (up is towards row 0), and the body follows. On an apple the snake grows by one part, \
and a new apple appears on an empty cell.
Moving onto # or onto the snake is a collision, but the last cell of the tail is safe, since the tail moves away. \
{collision}
The snake cannot reverse: the direction opposite to its heading is invalid. An invalid command uses a step and changes \
nothing.

Reward for a step: 1 if the snake eats an apple, otherwise 0.

"""
SIZE, OBSTACLES, APPLES = 10, 5, 3
COMMAND = re.compile(r"\W*(?:(?:move|go)\s+)?(up|down|left|right)\W*")

# The board is kept as its own picture, and a cell is its place in that text.
HEADER = "  " + " ".join(map(str, range(SIZE))) + "\n"
LINE = len(HEADER)
PICTURE = HEADER + "".join(f"{row} # {('. ' if 0 < row < SIZE - 1 else '# ') * (SIZE - 2)}#\n" for row in range(SIZE))
EMPTY, WALL, APPLE, HEAD = b".#AH"
MOVES = {"up": -LINE, "down": LINE, "left": -2, "right": 2}
ARROWS = dict(zip(MOVES, b"^v<>", strict=True))
AROUND = [down + across for down in (-LINE, 0, LINE) for across in (-2, 0, 2)]


def cell_at(row: int, column: int) -> int:
    return (row + 1) * LINE + 2 * (column + 1)


FLOOR = [cell_at(row, column) for row in range(1, SIZE - 1) for column in range(1, SIZE - 1)]
INNER = [cell_at(row, column) for row in range(2, SIZE - 2) for column in range(2, SIZE - 2)]


class SnakeEnv:
    """A collision ends the game under strict rules, and does nothing under lenient ones."""

    def __init__(self, max_turns: int = 64, strict: bool = False) -> None:
        self.max_turns, self.strict = max_turns, strict

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.rng = random.Random(f"snake {seed}")
        self.left, self.over = self.max_turns, False
        self.board = bytearray(PICTURE, "ascii")
        head, self.heading = self.rng.choice(INNER), self.rng.choice(list(MOVES))
        self.body = deque([head - MOVES[self.heading], head])  # tail first
        self.board[self.body[0]], self.board[head] = ARROWS[self.heading], HEAD
        self._add_obstacles()
        for _ in range(APPLES):
            self._add_apple()
        collision = "A collision ends the game." if self.strict else "A collision uses a step and changes nothing."
        return RULES.format(steps=self.max_turns, collision=collision) + self.render(), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        if self.over:
            return "The game is over.", 0.0, True, False, {}
        self.left -= 1
        note, reward, crashed = "", 0.0, False
        command = COMMAND.fullmatch(action.lower())
        if not command:
            note = "Invalid command.\n"
        elif MOVES[command[1]] == -MOVES[self.heading]:
            note = "Invalid command: the snake cannot reverse.\n"
        elif self.board[target := self.body[-1] + MOVES[command[1]]] in (EMPTY, APPLE) or target == self.body[0]:
            reward = self._advance(command[1], target)
        else:
            note, crashed = "Collision.\n", self.strict
        self.over = crashed or self.left <= 0
        return note + self.render(), reward, crashed, self.over and not crashed, {}

    def render(self) -> str:
        line, place = divmod(self.body[-1], LINE)
        status = "The game is over." if self.over else f"Steps left: {self.left}"
        return (
            f"{self.board.decode()}Head at row {line - 1}, column {place // 2 - 1}, heading {self.heading}.\n{status}"
        )

    def _advance(self, heading: str, target: int) -> float:
        eats = self.board[target] == APPLE
        self.board[self.body[-1]], self.heading = ARROWS[heading], heading
        if not eats:
            self.board[self.body.popleft()] = EMPTY
        self.body.append(target)
        self.board[target] = HEAD
        if eats:
            self._add_apple()
        return float(eats)

    def _add_obstacles(self) -> None:
        """No obstacle touches another or a wall, so that the board has no dead end."""
        barred = {*self.body, self.body[-1] + MOVES[self.heading]}
        for _ in range(OBSTACLES):
            if free := [cell for cell in INNER if cell not in barred]:
                self.board[obstacle := self.rng.choice(free)] = WALL
                barred.update([obstacle + offset for offset in AROUND])

    def _add_apple(self) -> None:
        while EMPTY in self.board:
            if self.board[cell := self.rng.choice(FLOOR)] == EMPTY:
                self.board[cell] = APPLE
                return
