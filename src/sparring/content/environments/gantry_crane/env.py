"""Carry a hanging load to its mark and leave it still."""

import cmath
import math
import random
import re

STILL = 0.05


class GantryCraneEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.half_period = rng.randint(4, 7)
        self.max_move = rng.randint(4, 9)
        # The mark is even, so that pairs of equal moves can reach it: three to five of them.
        self.mark = 2 * rng.randint(2 * self.max_move + 1, 5 * self.max_move)
        self.usage = f"move <whole number from -{self.max_move} to {self.max_move}>"
        self.trolley = 0
        # A phasor: its real part is the load's offset, and its length is the width of the swing.
        self.swing = 0j
        self.turns_left = self.max_turns
        return (
            "A load hangs at rest under a crane's trolley, at position 0 on a long rail.\n"
            f"Goal: within {self.max_turns} turns, have the trolley at position {self.mark} "
            f"with the swing below {STILL}.\n"
            "A move shifts the trolley at once and leaves the load behind. The load then swings for one turn "
            "as an ideal pendulum: no friction, and a period that is fixed but unknown.\n"
            "You then see the offset (the load's position minus the trolley's) and the swing (the largest "
            "offset that it would reach if left alone).\n"
            f"Command: {self.usage}. 'move 0' waits a turn.\n"
            "A bad command costs a turn, and both trolley and load stand frozen for it."
        ), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.turns_left -= 1
        command = re.fullmatch(r"move ([+-]?[0-9])", " ".join(action.lower().split()))
        if command and abs(distance := int(command[1])) <= self.max_move:
            self.trolley += distance
            self.swing = (self.swing - distance) * cmath.rect(1, math.pi / self.half_period)
            if self.trolley == self.mark and abs(self.swing) < STILL:
                return "The load hangs still over the mark. You win.", 1.0, True, False, {}
            report = f"Trolley {self.trolley}, offset {self.swing.real:+z.2f}, swing {abs(self.swing):.2f}."
        else:
            report = f"Use {self.usage}. Nothing has moved."
        return f"{report} Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}
