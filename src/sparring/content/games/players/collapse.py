"""Reference players for collapse. A board is an integer for each kind of tile, with a bit for each cell."""

import heapq
import random
import re
from collections.abc import Iterator
from functools import cache

STRIDE = 13  # bits to a column, from the bottom up. The last is always empty, so that no group wraps round
COLUMN = (1 << STRIDE) - 1
Board = tuple[int, ...]
Line = tuple[int, tuple[tuple[Board, int], ...]]  # what it earns, and the group to remove from each board


def read_board(observation: str) -> Board:
    rows = [line.split() for line in reversed(re.findall(r"^ ?\d+((?:  [A-E.])+)$", observation, re.MULTILINE))]
    cells = [(mark, 1 << x * STRIDE + y) for y, row in enumerate(rows) for x, mark in enumerate(row)]
    return tuple(sum(bit for mark, bit in cells if mark == kind) for kind in "ABCDE")


def beside(cells: int) -> int:
    return cells << 1 | cells >> 1 | cells << STRIDE | cells >> STRIDE


def groups(tiles: int) -> Iterator[int]:
    """Those of two or more, among the tiles of one kind."""
    tiles &= beside(tiles)
    while tiles:
        group = tiles & -tiles
        while (grown := group | beside(group) & tiles) != group:
            group = grown
        tiles ^= group
        yield group


def reward(group: int) -> int:
    return group.bit_count() * (group.bit_count() - 1)


def without(board: Board, group: int) -> Board:
    while group:
        place = group.bit_length() - 1
        foot, cell = place - place % STRIDE, 1 << place
        above, group = (COLUMN << foot) & -2 * cell, group ^ cell
        kept = ~(above | cell)
        board = tuple([tiles & kept | (tiles & above) >> 1 for tiles in board])
        if place == foot and not sum(board) & cell:
            board = tuple([tiles & cell - 1 | tiles >> STRIDE & -cell for tiles in board])
    return board


def command(group: int) -> str:
    column, row = divmod(group.bit_length() - 1, STRIDE)
    return f"{column + 1} {row + 1}"


def promise(tiles: int) -> float:
    """What the tiles of one kind may yet earn: their groups now, and a little for each two that touch."""
    touching = (tiles & tiles >> 1).bit_count() + (tiles & tiles >> STRIDE).bit_count()
    return sum(map(reward, groups(tiles))) + touching


def search(start: Board, steps: int, width: int) -> dict[Board, int]:
    """The best line that a beam search finds, as the group to remove from each board."""
    best: Line = (0, ())
    beam, hope = {start: best}, cache(promise)
    for _ in range(steps):
        reached: dict[Board, Line] = {}
        for board, (earned, line) in beam.items():
            for group in (group for tiles in board for group in groups(tiles)):
                after, total = without(board, group), earned + reward(group)
                if total > reached.get(after, (0,))[0]:
                    reached[after] = total, (*line, (board, group))
        best = max([best, *reached.values()], key=lambda each: each[0])
        kept = heapq.nlargest(width, reached, key=lambda board: reached[board][0] + sum(map(hope, board)))
        beam = {board: reached[board] for board in kept}
    return dict(best[1])


class Policy:
    """Plans the whole game, and plans again only on a board that it did not foresee."""

    width = 100

    def __init__(self) -> None:
        self.plan: dict[Board, int] = {}

    def act(self, observation: str) -> str:
        if (board := read_board(observation)) not in self.plan:
            self.plan = search(board, int(observation.rpartition("Steps left: ")[2]), self.width)
        return command(self.plan[board])


class RandomPolicy:
    """Removes any group."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        return command(self.rng.choice([group for tiles in read_board(observation) for group in groups(tiles)]))
