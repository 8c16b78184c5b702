"""Change colour relative to the goose through the one tunnel that can, then herd it into a corner.

With a flock, work out where each goose will be at each move, and search for a chain of short hops between them.
"""

import functools
import re

HEADINGS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
LONGEST_HOP = 3
MOST_GEESE = 30

Square = tuple[int, int]


def read_squares(label: str, observation: str) -> list[Square]:
    listed = re.findall(rf"{label}: ([^.\n]+)", observation)[0]
    return [(int(row), int(column)) for row, column in re.findall(r"(\d+),(\d+)", listed)]


def distance(one: Square, other: Square) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def step_toward(start: Square, goal: Square) -> Square:
    down, right = goal[0] - start[0], goal[1] - start[1]
    if abs(down) > abs(right):
        return start[0] + (1 if down > 0 else -1), start[1]
    return start[0], start[1] + (1 if right > 0 else -1)


def bounced(place: int, size: int) -> int:
    """Where a goose is that would be at `place`, were there no fences at 1 and `size`."""
    lap = (place - 1) % (2 * size - 2)
    return 1 + min(lap, 2 * size - 2 - lap)


class RoundUp:
    """Sets of geese are the bits of integers."""

    def __init__(self, observation: str) -> None:
        self.rows, self.columns = map(int, re.findall(r"(\d+) rows and (\d+) columns", observation)[0])
        self.budget = int(re.findall(r"Moves left: (\d+)", observation)[0])
        ends = read_squares("both ways", observation)
        self.tunnels = {end: ends[index ^ 1] for index, end in enumerate(ends)}
        flock = re.findall(r"\((\d+),(\d+)\) (up|down|left|right)", observation)
        if len(flock) > MOST_GEESE:
            raise ValueError("This is too large to search in time")
        self.everyone = (1 << len(flock)) - 1
        self.geese: dict[tuple[int, Square], list[int]] = {}
        for goose, (row, column, heading) in enumerate(flock):
            down, right = HEADINGS[heading]
            for ran in range(self.budget):
                square = bounced(int(row) + ran * down, self.rows), bounced(int(column) + ran * right, self.columns)
                self.geese.setdefault((ran + 1, square), []).append(1 << goose)
        self.hops, self.in_reach = functools.cache(self._hops), functools.cache(self._in_reach)

    def _moves(self, square: Square) -> list[Square]:
        around = [(square[0] + down, square[1] + right) for down, right in HEADINGS.values()]
        inside = [(row, column) for row, column in around if 1 <= row <= self.rows and 1 <= column <= self.columns]
        return [*inside, self.tunnels[square]] if square in self.tunnels else inside

    def _hops(self, made: int, start: Square) -> list[tuple[list[Square], int]]:
        """The short paths that end on a goose, each with that goose."""
        paths: dict[Square, list[Square]] = {start: []}
        hops = []
        for move in range(made + 1, made + LONGEST_HOP + 1):
            paths = {square: [*path, square] for last, path in paths.items() for square in self._moves(last)}
            hops += [(path, goose) for square, path in paths.items() for goose in self.geese.get((move, square), [])]
        return hops

    def _in_reach(self, made: int, start: Square) -> int:
        """The geese that some chain of hops still meets."""
        geese = 0
        for path, goose in self.hops(made, start):
            geese |= goose | self.in_reach(made + len(path), path[-1])
        return geese

    def route(self, start: Square, width: int) -> list[Square]:
        """Add one catch at a time to the `width` shortest routes. Empty if none of them catches every goose."""
        routes: dict[tuple[int, Square, int], list[Square]] = {(0, start, self.everyone): []}
        for _ in range(self.everyone.bit_count()):
            routes = {
                (made + len(path), path[-1], loose & ~goose): routes[made, square, loose] + path
                for made, square, loose in sorted(routes)[:width]
                for path, goose in self.hops(made, square)
                if goose & loose and not loose & ~goose & ~self.in_reach(made + len(path), path[-1])
            }
        return next(iter(routes.values()), [])


class Policy:
    def __init__(self) -> None:
        self.tunnel: list[Square] = []

    def act(self, observation: str) -> str:
        if "Geese:" in observation:
            round_up, [you] = RoundUp(observation), read_squares("You", observation)
            route = next(filter(None, (round_up.route(you, 3**power) for power in range(4, 12))))
            return "go " + ", ".join(f"{row} {column}" for row, column in route)
        if not self.tunnel:
            ends = read_squares("both ways", observation)
            tunnels = [ends[index : index + 2] for index in range(0, len(ends), 2)]
            self.tunnel = next(tunnel for tunnel in tunnels if distance(*tunnel) % 2 == 0)
        [you], [goose] = read_squares("You", observation), read_squares("Goose", observation)
        near_end, far_end = sorted(self.tunnel, key=lambda end: distance(you, end))
        if distance(you, goose) % 2:
            row, column = step_toward(you, goose)
        else:
            row, column = far_end if you == near_end else step_toward(you, near_end)
        return f"go {row} {column}"
