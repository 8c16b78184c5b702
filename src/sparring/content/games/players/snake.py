"""Reference players for snake."""

import random
import re
from collections import deque

Cell = tuple[int, int]
Body = tuple[Cell, ...]  # head first
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
ARROWS = dict(zip(MOVES, "^v<>", strict=True))


def read_board(observation: str) -> dict[Cell, str]:
    rows = re.findall(r"^\d (#.*#)$", observation, re.MULTILINE)
    return {(row, column): mark for row, line in enumerate(rows) for column, mark in enumerate(line.split())}


def read_body(board: dict[Cell, str]) -> Body:
    body = [cell for cell, mark in board.items() if mark == "H"]
    for row, column in body:  # grows as it is walked
        behind = {name: (row - down, column - across) for name, (down, across) in MOVES.items()}
        body += [cell for name, cell in behind.items() if board[cell] == ARROWS[name]]
    return tuple(body)


def successors(board: dict[Cell, str], body: Body) -> list[tuple[str, Body]]:
    """Each safe move, with the body after it."""
    heads = {name: (body[0][0] + down, body[0][1] + across) for name, (down, across) in MOVES.items()}
    return [
        (name, (head, *(body if board[head] == "A" else body[:-1])))
        for name, head in heads.items()
        if board[head] != "#" and head != body[1] and head not in body[:-1]
    ]


def survives(board: dict[Cell, str], body: Body, steps: int) -> bool:
    return not steps or any(survives(board, after, steps - 1) for _, after in successors(board, body))


class Policy:
    """Takes the shortest path to an apple from which the snake can get away."""

    def act(self, observation: str) -> str:
        board = read_board(observation)
        first_moves = successors(board, read_body(board))
        queue, seen = deque(first_moves), {body[0] for _, body in first_moves}
        while queue:
            first, body = queue.popleft()
            if board[body[0]] == "A" and survives(board, body, 8):
                return first
            for _, after in successors(board, body):
                if after[0] not in seen:
                    seen.add(after[0])
                    queue.append((first, after))
        return max(first_moves, key=lambda move: survives(board, move[1], 8))[0] if first_moves else "up"


class RandomPolicy:
    """Goes in any direction but backwards."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        down, across = MOVES[re.findall(r"heading (\w+)\.", observation)[-1]]
        return self.rng.choice([name for name, move in MOVES.items() if move != (-down, -across)])
