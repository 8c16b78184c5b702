"""Time half a swing, then make every move twice, that many turns apart.

Where the loads swing from the start, the moves are a point of a lattice: reduce its basis (LLL), and round (Babai).
"""

import cmath
import math
import re

MOST_MOVES = 52
# Of a swing against a move. The last suits the digits shown, and floats would lose too much on a single leap to it.
WEIGHTS = (1e1, 1e3, 1e5, 1e7)
LOVASZ = 0.9  # two vectors of the basis change places if that shortens the first's square to this share

Load = tuple[float, complex]  # its angle, and its swing as a phasor
Vector = list[float]


def paired_moves(distance: int, half_period: int, max_move: int) -> list[int]:
    half = distance // 2
    moves = [min(max_move, half - covered) for covered in range(0, half, max_move)]
    return moves + [0] * (half_period - len(moves)) + moves


def rotate(vectors: list[Vector], kept: int, cleared: int) -> None:
    """Turn two axes so that the first of the vectors has nothing on the second."""
    length = math.hypot(vectors[0][kept], vectors[0][cleared])
    cos, sin = vectors[0][kept] / length, vectors[0][cleared] / length
    for vector in vectors:
        one, other = vector[kept], vector[cleared]
        vector[kept], vector[cleared] = cos * one + sin * other, cos * other - sin * one


def shorten(vector: Vector, basis: list[Vector]) -> None:
    for axis in reversed(range(len(basis))):
        if times := round(vector[axis] / basis[axis][axis]):
            vector[:] = [own - times * other for own, other in zip(vector, basis[axis], strict=True)]


def approach(vectors: list[Vector]) -> None:
    """Take whole multiples of the others from the last vector, until it is about as short as can be.

    The others are a basis, and must be triangular: the nth has nothing on any axis after the nth.
    """
    place = 1
    while place < len(vectors) - 1:
        before, vector = vectors[place - 1 : place + 1]
        shorten(vector, vectors[:place])
        if vector[place - 1] ** 2 + vector[place] ** 2 < LOVASZ * before[place - 1] ** 2:
            vectors[place - 1 : place + 1] = vector, before
            rotate(vectors[place - 1 :], place - 1, place)
            place = max(1, place - 1)
        else:
            place += 1
    shorten(vectors[-1], vectors[:-1])


def calming_moves(loads: list[Load], mark: int, count: int) -> list[int]:
    if count > MOST_MOVES:
        raise ValueError("This is too large to search in time")

    def as_vector(weight: float, travel: float, swings: list[complex], moves: Vector) -> Vector:
        """The moves stand twice: once to count toward the length, and once on axes that are never turned."""
        effects = [travel, *(part for swing in swings for part in (swing.real, swing.imag))]
        return [*(weight * effect for effect in effects), *moves, *moves]

    def cancelled(moves: Vector) -> list[complex]:
        return [sum(cmath.rect(move, -beat * angle) for beat, move in enumerate(moves)) for angle, _ in loads]

    plans = [[float(n == beat) for n in range(count)] for beat in range(count)]
    for weight in WEIGHTS:
        vectors = [as_vector(weight, sum(moves), cancelled(moves), moves) for moves in plans]
        vectors.append(as_vector(weight, mark, [swing for _, swing in loads], [0] * count))
        for place, vector in enumerate(vectors[:-1]):
            for axis in range(place + 1, len(vector) - count):
                if vector[axis]:
                    rotate(vectors[place:], place, axis)
        approach(vectors)
        *plans, undoing = (vector[-count:] for vector in vectors)
    return [-round(move) for move in undoing]


class Policy:
    def __init__(self) -> None:
        self.mark = self.max_move = 0
        self.turns_timed = 0
        self.moves: list[int] = []

    def act(self, observation: str) -> str:
        if goal := re.search(r"at most (\d+) moves, have the trolley at position (-?\d+)", observation):
            rows = re.findall(r"angle (\S+) degrees, offset (\S+), speed (\S+)\.", observation)
            loads = [(math.radians(float(angle)), complex(float(x), -float(speed))) for angle, x, speed in rows]
            return "move " + " ".join(map(str, calming_moves(loads, int(goal[2]), int(goal[1]))))
        if goal := re.search(r"trolley at position (\d+).*from -(\d+)", observation, re.DOTALL):
            self.mark, self.max_move = int(goal[1]), int(goal[2])
            return f"move {self.max_move}"
        if not self.moves:
            self.turns_timed += 1
            if f"offset +{self.max_move}.00" not in observation:
                return "move 0"
            rest = paired_moves(self.mark - 2 * self.max_move, self.turns_timed, self.max_move)
            self.moves = [self.max_move, *rest]
        return f"move {self.moves.pop(0)}"
