"""Carry a hanging load to its mark and leave it still.

From level 2, the loads are swinging already, they must end far stiller, and there is no move to spare.
"""

import cmath
import math
import random
import re

STILL, DEAD_STILL = 0.05, 0.001
MOVES_A_LOAD = 7  # so few that hardly any other moves calm all the loads

Step = tuple[str, float, bool, bool, dict[str, object]]


class GantryCraneEnv:
    """A load's swing is a phasor: its real part is the load's offset, and its length is the width of the swing."""

    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.trolley = 0
        self.turns_left = self.max_turns
        return self._set_up_at_rest(rng) if self.level == 1 else self._set_up_swinging(rng), {}

    def _set_up_at_rest(self, rng: random.Random) -> str:
        self.angles = [math.pi / rng.randint(4, 7)]
        self.swings = [0j]
        self.max_move = rng.randint(4, 9)
        # The mark is even, so that pairs of equal moves can reach it: three to five of them.
        self.mark = 2 * rng.randint(2 * self.max_move + 1, 5 * self.max_move)
        self.moves_left, self.still = math.inf, STILL
        self.usage = f"move <whole number from -{self.max_move} to {self.max_move}>"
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
        )

    def _set_up_swinging(self, rng: random.Random) -> str:
        """The loads start with just the swings that some moves would cancel."""
        self.max_move = most = min(9, self.level - 1)
        first, last = (rng.choice((-1, 1)) * rng.randint(1, most) for _ in range(2))
        moves = [first, *(rng.randint(-most, most) for _ in range(2 + 2 * self.level)), last]
        loads = 1 + len(moves) // MOVES_A_LOAD
        # Whole degrees would allow angles with a short period, or two that mirror each other, and so a shortcut.
        degrees = [round(20 + 150 * (load + rng.uniform(0.2, 0.8)) / loads) + 0.3 for load in range(loads)]
        self.angles = list(map(math.radians, degrees))
        self.swings = [sum(cmath.rect(move, -beat * angle) for beat, move in enumerate(moves)) for angle in self.angles]
        self.mark, self.moves_left, self.still = sum(moves), len(moves), DEAD_STILL
        self.usage = f"move <one or more moves, each a whole number from -{most} to {most}, separated by spaces>"
        return (
            "A crane's trolley stands at position 0 on a long rail. The loads listed below swing under it.\n"
            f"Goal: after at most {len(moves)} moves, have the trolley at position {self.mark} "
            f"with every load's swing below {DEAD_STILL}. It can be done.\n"
            "A load has an offset (its position minus the trolley's), a speed and a fixed angle. "
            "Its swing is the square root of offset^2 + speed^2.\n"
            "A move is added to the trolley's position, and so subtracted from every offset. Then each load swings "
            "for one beat, which changes both of its numbers at once:\n"
            "  new offset = offset * cos(angle) + speed * sin(angle)\n"
            "  new speed = speed * cos(angle) - offset * sin(angle)\n"
            f"Command: {self.usage}, such as: move 1 0 -1\n"
            f"A 0 waits for a beat, and counts as a move. You have {self.max_turns} turns. "
            "A bad command costs a turn and changes nothing.\n"
            f"{self._status()}"
        )

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        command = re.fullmatch(r"move((?: [+-]?[0-9])+)", " ".join(action.lower().split()))
        moves = [int(move) for move in command[1].split()] if command else []
        if not moves or max(map(abs, moves)) > self.max_move or (self.level == 1 and len(moves) > 1):
            return self._play_on(f"Use {self.usage}. Nothing has moved.")
        for move in moves:
            self.trolley += move
            self.moves_left -= 1
            self.swings = [(swing - move) * cmath.rect(1, angle) for swing, angle in self._loads()]
            if self.trolley == self.mark and max(map(abs, self.swings)) < self.still:
                subject = "The load" if len(self.swings) == 1 else "Every load"
                return f"{subject} hangs still over the mark. You win.", 1.0, True, False, {}
            if not self.moves_left:
                return f"{self._status()} You lose.", 0.0, True, False, {}
        return self._play_on(self._status())

    def _loads(self) -> list[tuple[complex, float]]:
        return list(zip(self.swings, self.angles, strict=True))

    def _status(self) -> str:
        if self.level == 1:
            return f"Trolley {self.trolley}, offset {self.swings[0].real:+z.2f}, swing {abs(self.swings[0]):.2f}."
        loads = "".join(
            f"Load: angle {math.degrees(angle):.1f} degrees, offset {swing.real:+z.6f}, speed {-swing.imag:+z.6f}.\n"
            for swing, angle in self._loads()
        )
        return f"{loads}Trolley {self.trolley}. Moves left: {self.moves_left}."

    def _play_on(self, report: str) -> Step:
        return f"{report} Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}
