"""Time half a swing, then make every move twice, that many turns apart."""

import re


def paired_moves(distance: int, half_period: int, max_move: int) -> list[int]:
    half = distance // 2
    moves = [min(max_move, half - covered) for covered in range(0, half, max_move)]
    return moves + [0] * (half_period - len(moves)) + moves


class Policy:
    def __init__(self) -> None:
        self.mark = self.max_move = 0
        self.turns_timed = 0
        self.moves: list[int] = []

    def act(self, observation: str) -> str:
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
