"""Print a strip of letters with stamps that overwrite one another."""

import random
import re

CELLS = 25
STAMPS = 3
WIDTH = 5
LETTERS = "KMORSTX"
LAST_START = CELLS - WIDTH + 1
USAGE = f"press <stamp 1-{STAMPS}> <first cell 1-{LAST_START}>, such as: press 2 7"


def pressed(strip: str, stamp: str, start: int) -> str:
    return strip[: start - 1] + stamp + strip[start - 1 + WIDTH :]


def printable_target(stamps: list[str], rng: random.Random) -> str:
    # Presses lie close together, so that most survive only as fragments.
    starts = [1]
    while starts[-1] < LAST_START:
        starts.append(min(LAST_START, starts[-1] + rng.randint(1, 2)))
    rng.shuffle(starts)
    strip = "." * CELLS
    for start in starts:
        strip = pressed(strip, rng.choice(stamps), start)
    return strip


class StampPressEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.stamps = ["".join(rng.sample(LETTERS, WIDTH)) for _ in range(STAMPS)]
        self.target = printable_target(self.stamps, rng)
        self.strip = "." * CELLS
        self.turns_left = self.max_turns
        stamps = ", ".join(f"{number}={stamp}" for number, stamp in enumerate(self.stamps, 1))
        cells = " ".join(f"{cell}:{letter}" for cell, letter in enumerate(self.target, 1))
        return (
            f"Goal: make a blank strip of {CELLS} cells read exactly as the target, "
            f"within {self.max_turns} turns.\n"
            f"A press prints a stamp's {WIDTH} letters, left to right, on {WIDTH} cells in a row, "
            "replacing what was there. Stamps can be reused, but cannot overhang the strip.\n"
            f"Command: {USAGE}\n"
            "A bad command costs a turn and changes nothing.\n"
            f"Stamps: {stamps}\n"
            f"Target: {self.target}\n"
            f"By cell: {cells}"
        ), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.turns_left -= 1
        command = re.fullmatch(r"press ([0-9]) ([0-9]{1,2})", " ".join(action.lower().split()))
        if command and 1 <= int(command[1]) <= STAMPS and 1 <= int(command[2]) <= LAST_START:
            self.strip = pressed(self.strip, self.stamps[int(command[1]) - 1], int(command[2]))
            if self.strip == self.target:
                return f"Strip: {self.strip}. It matches. You win.", 1.0, True, False, {}
            wrong = " ".join(str(cell + 1) for cell in range(CELLS) if self.strip[cell] != self.target[cell])
            report = f"Strip: {self.strip}\nWrong cells: {wrong}."
        else:
            report = f"Use {USAGE}."
        return f"{report} Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}
