"""Time half a swing, then make every move twice, that many turns apart.

Where the loads swing from the start, list what each half of the moves can cancel, and find two halves that fit.
"""

import bisect
import cmath
import math
import re

MOST_MOVES = 24
TROLLEY_WEIGHT = 1000  # outweighs any swing, so that halves fit only if they reach the mark

Load = tuple[float, complex]  # its angle, and its swing as a phasor


def paired_moves(distance: int, half_period: int, max_move: int) -> list[int]:
    half = distance // 2
    moves = [min(max_move, half - covered) for covered in range(0, half, max_move)]
    return moves + [0] * (half_period - len(moves)) + moves


def all_sums(effects: list[complex]) -> list[complex]:
    """What each choice of moves cancels. The digits of its index in base 3 give the moves."""
    sums = [0j]
    for effect in effects:
        sums = [total + change for change in (-effect, 0, effect) for total in sums]
    return sums


def calms(moves: list[int], loads: list[Load]) -> bool:
    return all(
        abs(swing - sum(cmath.rect(move, -beat * angle) for beat, move in enumerate(moves))) < 0.04
        for angle, swing in loads
    )


def calming_moves(loads: list[Load], mark: int, count: int) -> list[int]:
    if count > MOST_MOVES:
        raise ValueError("This is too large to search in time")
    effects = [TROLLEY_WEIGHT + sum(cmath.rect(1, -beat * angle) for angle, _ in loads) for beat in range(count)]
    wanted = TROLLEY_WEIGHT * mark + sum(swing for _, swing in loads)
    rounding = 0.00006 * len(loads)
    early = all_sums(effects[: count // 2])
    reals = [total.real for total in early]
    order = sorted(range(len(early)), key=reals.__getitem__)
    reals.sort()
    for late, total in enumerate(all_sums(effects[count // 2 :])):
        rest = wanted - total
        place = bisect.bisect(reals, rest.real - rounding)
        while place < len(reals) and reals[place] < rest.real + rounding:
            if abs(early[order[place]] - rest) < 2 * rounding:
                digits = order[place] + late * len(early)
                moves = [digits // 3**beat % 3 - 1 for beat in range(count)]
                if calms(moves, loads):
                    return moves
            place += 1
    raise ValueError("No moves calm these loads")


class Policy:
    def __init__(self) -> None:
        self.mark = self.max_move = 0
        self.turns_timed = 0
        self.moves: list[int] = []

    def act(self, observation: str) -> str:
        if goal := re.search(r"at most (\d+) moves, have the trolley at position (-?\d+)", observation):
            rows = re.findall(r"angle (\d+) degrees, offset (\S+), speed (\S+)\.", observation)
            loads = [(math.radians(int(angle)), complex(float(offset), -float(speed))) for angle, offset, speed in rows]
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
