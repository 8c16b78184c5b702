"""Catch a goose that is as fast as you are, in a field with tunnels.

From level 2, a whole flock runs to and fro, and must be caught with no move to spare.
"""

import itertools
import math
import random
import re

HEADINGS = {(-1, 0): "up", (1, 0): "down", (0, -1): "left", (0, 1): "right"}
HOPS = (1, 2, 3)  # each level adds a goose that is caught this many moves after the one before
SQUARES_A_GOOSE = 20  # in a more crowded field, many routes would do

Square = tuple[int, int]
Runner = tuple[Square, Square]  # a goose of the flock: its square and its heading
Step = tuple[str, float, bool, bool, dict[str, object]]


def distance(one: Square, other: Square) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def show(square: Square) -> str:
    return f"({square[0]},{square[1]})"


def turned(runner: Runner) -> Runner:
    square, (down, right) = runner
    return square, (-down, -right)


class RunawayGooseEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.rng = random.Random(seed)
        if self.level == 1:
            self.rows, self.columns = self.rng.randint(6, 8), self.rng.randint(6, 8)
        else:
            self.rows = self.columns = math.isqrt(SQUARES_A_GOOSE * len(HOPS) * self.level)
        self.tunnels: dict[Square, Square] = {}
        self.turn = 0
        self._lay_out()
        tunnels = [f"{show(one)}-{show(other)}" for one, other in sorted(self.tunnels.items()) if one < other]
        rules = self._chase_rules() if self.level == 1 else self._set_up_flock()
        return f"{rules}\nTunnels, usable both ways: {', '.join(tunnels)}\n{self._status()}", {}

    def _chase_rules(self) -> str:
        return (
            f"A goose is loose in a fenced field of {self.rows} rows and {self.columns} columns. "
            "Squares are (row,column), counted from 1.\n"
            "Each turn you move one square up, down, left or right, or from one end of a tunnel to its "
            "other end. Then the goose, which sees you and flees, must move one square up, down, left or "
            "right, never onto you. It may stand on a tunnel's end but never goes through. "
            "Neither of you may choose to stay put.\n"
            f"Goal: move onto the goose's square within {self.max_turns} turns.\n"
            "Command: go <row> <column>, naming the square that you move to.\n"
            "A malformed command or an illegal move costs a turn, and neither of you moves."
        )

    def _draw_flock(self) -> list[Runner]:
        """Walk a route, and start each goose where it must be in order to cross that route at the right moment."""
        route, flock = [self.you], []
        for hop in [hop for _ in range(self.level) for hop in self.rng.sample(HOPS, len(HOPS))]:
            for _ in range(hop):
                moves = self._moves(route[-1])
                onward = [move for move in moves if move not in route[-8:]]  # a detour would leave moves to spare
                route.append(self.rng.choice(onward or moves))
            runner = route[-1], self.rng.choice(list(HEADINGS))
            for _ in route[2:]:
                runner = self._run(runner)
            flock.append(turned(runner))
        return sorted(flock)

    def _nearest_first_wins(self) -> bool:
        you, flock = self.you, self.flock
        for _ in range(self.moves_left):
            you = min(self._moves(you), key=lambda move: min(math.dist(move, square) for square, _ in flock))
            flock = self._after_move(you, flock)
            if not flock:
                return True
        return False

    def _set_up_flock(self) -> str:
        self.moves_left = sum(HOPS) * self.level
        self.flock = self._draw_flock()
        while self._nearest_first_wins():
            self.flock = self._draw_flock()
        return (
            f"{len(self.flock)} geese are loose in a fenced field of {self.rows} rows and {self.columns} columns. "
            "Squares are (row,column), counted from 1. Up is toward row 1, and left is toward column 1.\n"
            "In a move you go one square up, down, left or right, or from one end of a tunnel to its other end, "
            "and catch every goose that stands there. You may not stay put. Then each goose that is still loose runs "
            "one square along its heading. If the fence is in its way, it first turns round, and so runs one square "
            "back. Geese ignore you, the tunnels and each other. One that runs onto your square is not caught.\n"
            f"Goal: catch them all in at most {self.moves_left} moves, within {self.max_turns} turns.\n"
            "Command: go <row> <column>, naming the square that you move to, with any further moves after commas, "
            "such as: go 2 5, 2 6\n"
            "A malformed command costs a turn. An illegal move is dropped, with all that follow it."
        )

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
        for _ in range(2 + self.level):
            dig(free.pop(), (3, 5, 7, 9))

    def step(self, action: str) -> Step:
        self.turn += 1
        return self._chase(action) if self.level == 1 else self._round_up(action)

    def _round_up(self, action: str) -> Step:
        if not re.fullmatch(r"go([\s(),]+[0-9]{1,3}[\s,]+[0-9]{1,3})+[\s)]*", action.strip().lower()):
            return self._play_on("Say 'go <row> <column>', with any further moves after commas.")
        for row, column in re.findall(r"(\d+)[\s,]+(\d+)", action):
            square = int(row), int(column)
            if square not in self._moves(self.you):
                return self._play_on(f"You cannot reach {show(square)} in one move.")
            self.you = square
            self.moves_left -= 1
            self.flock = self._after_move(square, self.flock)
            if not self.flock:
                return "You catch the last goose. You win.", 1.0, True, False, {}
            if not self.moves_left:
                return f"No move is left. Geese still loose: {len(self.flock)}. You lose.", 0.0, True, False, {}
        return self._play_on("The geese run on.")

    def _after_move(self, you: Square, flock: list[Runner]) -> list[Runner]:
        return [self._run(runner) for runner in flock if runner[0] != you]

    def _run(self, runner: Runner) -> Runner:
        (row, column), heading = runner
        ahead = row + heading[0], column + heading[1]
        return (ahead, heading) if self._is_inside(ahead) else self._run(turned(runner))

    def _chase(self, action: str) -> Step:
        command = re.fullmatch(r"go[\s(]+([0-9]{1,3})[\s,]+([0-9]{1,3})\s*\)?", action.strip().lower())
        if not command:
            return self._play_on("Say 'go <row> <column>', such as 'go 2 5'.")
        square = int(command[1]), int(command[2])
        if square not in self._moves(self.you):
            return self._play_on(f"You cannot reach {show(square)} in one move.")
        self.you = square
        if self.you == self.goose:
            return "You catch the goose. You win.", 1.0, True, False, {}
        self._flee()
        return self._play_on("The goose moves.")

    def _flee(self) -> None:
        threatened = self._moves(self.you)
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
        return list(filter(self._is_inside, around))

    def _is_inside(self, square: Square) -> bool:
        return 1 <= square[0] <= self.rows and 1 <= square[1] <= self.columns

    def _moves(self, square: Square) -> list[Square]:
        through_tunnel = [self.tunnels[square]] if square in self.tunnels else []
        return self._neighbours(square) + through_tunnel

    def _status(self) -> str:
        if self.level == 1:
            geese = f"Goose: {show(self.goose)}."
        else:
            flock = ", ".join(f"{show(square)} {HEADINGS[heading]}" for square, heading in self.flock)
            geese = f"Geese: {flock}. Moves left: {self.moves_left}."
        return (
            f"You: {show(self.you)}. {geese} "
            f"Your moves: {' '.join(map(show, self._moves(self.you)))}. "
            f"Turns left: {self.max_turns - self.turn}."
        )

    def _play_on(self, news: str) -> Step:
        return f"{news} {self._status()}", 0.0, False, self.turn >= self.max_turns, {}
