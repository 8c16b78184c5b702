"""Print a strip of letters with stamps that overwrite one another.

From level 2, the strip is wound on a drum, and the press overprints it lap after lap. The task is to choose its start.
"""

import random
import re

CELLS = 25
STAMPS = 3
WIDTH = 5
LETTERS = "KMORSTX"
LAST_START = CELLS - WIDTH + 1
USAGE = f"press <stamp 1-{STAMPS}> <first cell 1-{LAST_START}>, such as: press 2 7"
DRUM_USAGE = f"load <{CELLS} letters, each one of {LETTERS}, from cell 1 on>"

Step = tuple[str, float, bool, bool, dict[str, object]]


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


class Strip:
    def __init__(self, max_turns: int) -> None:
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

    def step(self, action: str) -> Step:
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


class Drum:
    """A stamp never prints one letter over two different ones, so exactly one start leads to any target."""

    def __init__(self, turns: int, level: int) -> None:
        self.turns_left, self.laps = turns, 2 * level**4

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.stamps = {name: dict(zip(LETTERS, rng.sample(LETTERS, len(LETTERS)), strict=True)) for name in LETTERS}
        self.target = rng.choices(LETTERS, k=CELLS)
        stamps = "\n".join(
            f"Stamp {name}: {' '.join(f'{old}>{new}' for old, new in stamp.items())}"
            for name, stamp in self.stamps.items()
        )
        return (
            f"A strip of {CELLS} cells, each with one letter, is wound on a drum, so that cell {CELLS} comes just "
            f"before cell 1. In one lap, a press stamps cells 1 to {CELLS}, one at a time and in that order.\n"
            "For each cell, it takes the stamp named by the letter that is in the cell before it at that moment. "
            "The stamp replaces the cell's own letter as listed below, where A>B means that A becomes B. "
            "So the letter that has just been printed always names the next stamp, and the very first stamp is named "
            f"by the letter that you load in cell {CELLS}.\n"
            f"Goal: load a strip that reads exactly as the target after {self.laps} laps. Exactly one does.\n"
            f"Command: {DRUM_USAGE}. It is your only answer, and ends the game.\n"
            f"You have {self.turns_left} turns. A bad command costs a turn.\n"
            f"{stamps}\n"
            f"Target, from cell 1 on: {' '.join(self.target)}"
        ), {}

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        command = re.fullmatch(rf"LOAD([{LETTERS}]{{{CELLS}}})", re.sub(r"[\s,]", "", action.upper()))
        if not command:
            return f"Use {DRUM_USAGE}. Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}
        strip, stamps = list(command[1]), self.stamps
        last = strip[-1]
        for _ in range(self.laps):
            strip = [last := stamps[last][letter] for letter in strip]
        if strip == self.target:
            return "The strip ends as the target. You win.", 1.0, True, False, {}
        return f"The strip ends as {' '.join(strip)}. You lose.", 0.0, True, False, {}


class StampPressEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.game = Strip(self.max_turns) if self.level == 1 else Drum(self.max_turns, self.level)
        return self.game.reset(seed)

    def step(self, action: str) -> Step:
        return self.game.step(action)
