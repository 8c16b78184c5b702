"""Print a strip of letters with stamps that overwrite one another.

From level 2, there are many stamps of only two letters, each good for one press, and little overlap to spare.
"""

import random
import re

CELLS = 25
STAMPS = 3
WIDTH = 5
LETTERS = "KMORSTX"
LAST_START = CELLS - WIDTH + 1
USAGE = f"press <stamp 1-{STAMPS}> <first cell 1-{LAST_START}>, such as: press 2 7"
BATCH_USAGE = "press <stamp> <first cell>, with any further presses after commas, such as: press 2 7, 1 3"

Step = tuple[str, float, bool, bool, dict[str, object]]


def pressed(strip: str, stamp: str, start: int) -> str:
    return strip[: start - 1] + stamp + strip[start - 1 + len(stamp) :]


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


def draw_similar_stamps(rng: random.Random, count: int) -> list[str]:
    """Different stamps, so short that nearly every stretch of a target looks like one of them."""
    stamps: list[str] = []
    while len(stamps) < count:
        stamp = "".join(rng.choices("OX", k=max(WIDTH, (len(stamps) + 2).bit_length())))
        if stamp not in stamps:
            stamps.append(stamp)
    return stamps


def tight_target(stamps: list[str], rng: random.Random) -> str:
    """Every stamp once, side by side, but for a few that overlap their neighbour by a cell."""
    overlapping = rng.sample(range(1, len(stamps)), 2 + len(stamps) // 5)
    target = ""
    for place, stamp in enumerate(rng.sample(stamps, len(stamps))):
        target = rng.choice((target[:-1] + stamp, target + stamp[1:])) if place in overlapping else target + stamp
    return target


class StampPressEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        if self.level == 1:
            self.stamps = ["".join(rng.sample(LETTERS, WIDTH)) for _ in range(STAMPS)]
            self.target = printable_target(self.stamps, rng)
            rules = (
                f"A press prints a stamp's {WIDTH} letters, left to right, on {WIDTH} cells in a row, "
                "replacing what was there. Stamps can be reused, but cannot overhang the strip.\n"
                f"Command: {USAGE}"
            )
        else:
            self.stamps = draw_similar_stamps(rng, 4 * self.level - 2)
            self.target = tight_target(self.stamps, rng)
            rules = (
                "A press prints a stamp's letters, left to right, on as many cells in a row, replacing what was "
                "there. Each stamp can be pressed at most once, and cannot overhang the strip. "
                "Presses are made in the order that you give.\n"
                f"Command: {BATCH_USAGE}"
            )
        self.strip = "." * len(self.target)
        self.spent: set[int] = set()
        self.turns_left = self.max_turns
        stamps = ", ".join(f"{number}={stamp}" for number, stamp in enumerate(self.stamps, 1))
        cells = " ".join(f"{cell}:{letter}" for cell, letter in enumerate(self.target, 1))
        return (
            f"Goal: make a blank strip of {len(self.target)} cells read exactly as the target, "
            f"within {self.max_turns} turns.\n"
            f"{rules}\n"
            "A bad command costs a turn and changes nothing.\n"
            f"Stamps: {stamps}\n"
            f"Target: {self.target}\n"
            f"By cell: {cells}"
        ), {}

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        presses = self._read(" ".join(action.lower().split()))
        if not presses:
            usage = USAGE if self.level == 1 else f"{BATCH_USAGE}. No stamp may overhang, or be pressed twice"
            return self._play_on(f"Use {usage}.")
        for number, start in presses:
            self.strip = pressed(self.strip, self.stamps[number - 1], start)
            if self.strip == self.target:
                return f"Strip: {self.strip}. It matches. You win.", 1.0, True, False, {}
            if self.level > 1:
                self.spent.add(number)
        wrong = " ".join(str(cell + 1) for cell, letter in enumerate(self.target) if self.strip[cell] != letter)
        report = f"Strip: {self.strip}\nWrong cells: {wrong}."
        if len(self.spent) == len(self.stamps):
            return f"{report} No stamp is left. You lose.", 0.0, True, False, {}
        return self._play_on(report)

    def _read(self, command: str) -> list[tuple[int, int]]:
        """Each press's stamp and first cell, or nothing if any press is not allowed."""
        form = r"press [0-9] [0-9]{1,2}" if self.level == 1 else r"press(,? [0-9]{1,5} [0-9]{1,5})+"
        if not re.fullmatch(form, re.sub(r" ?, ?", ", ", command)):
            return []
        presses = [(int(number), int(start)) for number, start in re.findall(r"(\d+) (\d+)", command)]
        usable = set(range(1, len(self.stamps) + 1)) - self.spent
        for number, start in presses:
            if number not in usable or not 1 <= start <= len(self.strip) - len(self.stamps[number - 1]) + 1:
                return []
            usable.remove(number)
        return presses

    def _play_on(self, report: str) -> Step:
        return f"{report} Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}
