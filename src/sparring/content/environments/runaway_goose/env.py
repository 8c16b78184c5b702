"""Catch a goose that is as fast as you are, in a field with tunnels."""

import itertools
import random
import re

DECOY_TUNNELS = 3

Square = tuple[int, int]
Step = tuple[str, float, bool, bool, dict[str, object]]


def distance(one: Square, other: Square) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def show(square: Square) -> str:
    return f"({square[0]},{square[1]})"


class RunawayGooseEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.rng = random.Random(seed)
        self.rows, self.columns = self.rng.randint(6, 8), self.rng.randint(6, 8)
        self.tunnels: dict[Square, Square] = {}
        self.turn = 0
        self._lay_out()
        tunnels = [f"{show(one)}-{show(other)}" for one, other in sorted(self.tunnels.items()) if one < other]
        return (
            f"A goose is loose in a fenced field of {self.rows} rows and {self.columns} columns. "
            "Squares are (row,column), counted from 1.\n"
            "Each turn you move one square up, down, left or right, or from one end of a tunnel to its "
            "other end. Then the goose, which sees you and flees, must move one square up, down, left or "
            "right, never onto you. It may stand on a tunnel's end but never goes through. "
            "Neither of you may choose to stay put.\n"
            f"Goal: move onto the goose's square within {self.max_turns} turns.\n"
            "Command: go <row> <column>, naming the square that you move to.\n"
            "A malformed command or an illegal move costs a turn, and neither of you moves.\n"
            f"Tunnels, usable both ways: {', '.join(tunnels)}\n"
            f"{self._status()}"
        ), {}

    def _lay_out(self) -> None:
        free = list(itertools.product(range(1, self.rows + 1), range(1, self.columns + 1)))
        self.rng.shuffle(free)

        def take(start: Square, distances: tuple[int, ...]) -> Square:
            square = next(square for square in free if distance(start, square) in distances)
            free.remove(square)
            return square

        def dig(entrance: Square, lengths: tuple[int, ...]) -> None:
            far_end = take(entrance, lengths)
            self.tunnels |= {entrance: far_end, far_end: entrance}

        self.you = free.pop()
        # At an even distance the goose always slips away, and only a tunnel of even length changes that.
        self.goose = take(self.you, (4, 6))
        dig(take(self.you, (2, 3, 4, 5)), (2,))
        for _ in range(DECOY_TUNNELS):
            dig(free.pop(), (3, 5, 7, 9))

    def step(self, action: str) -> Step:
        self.turn += 1
        command = re.fullmatch(r"go[\s(]+([0-9]{1,3})[\s,]+([0-9]{1,3})\s*\)?", action.strip().lower())
        if not command:
            return self._play_on("Say 'go <row> <column>', such as 'go 2 5'.")
        square = int(command[1]), int(command[2])
        if square not in self._your_moves():
            return self._play_on(f"You cannot reach {show(square)} in one move.")
        self.you = square
        if self.you == self.goose:
            return "You catch the goose. You win.", 1.0, True, False, {}
        self._flee()
        return self._play_on("The goose moves.")

    def _flee(self) -> None:
        threatened = self._your_moves()
        escapes = [square for square in self._neighbours(self.goose) if square != self.you]
        self.rng.shuffle(escapes)
        self.goose = max(
            escapes,
            key=lambda square: (
                square not in threatened,
                len(self._neighbours(square)),
                distance(square, self.you),
            ),
        )

    def _neighbours(self, square: Square) -> list[Square]:
        row, column = square
        around = [(row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)]
        return [(r, c) for r, c in around if 1 <= r <= self.rows and 1 <= c <= self.columns]

    def _your_moves(self) -> list[Square]:
        through_tunnel = [self.tunnels[self.you]] if self.you in self.tunnels else []
        return self._neighbours(self.you) + through_tunnel

    def _status(self) -> str:
        return (
            f"You: {show(self.you)}. Goose: {show(self.goose)}. "
            f"Your moves: {' '.join(map(show, self._your_moves()))}. "
            f"Turns left: {self.max_turns - self.turn}."
        )

    def _play_on(self, news: str) -> Step:
        return f"{news} {self._status()}", 0.0, False, self.turn >= self.max_turns, {}
