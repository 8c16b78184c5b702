"""Keep lamps of different capacities burning, with one refill a night.

From level 2, a refill is a round of many lamps, and each round can be made only once.
"""

import math
import random
import string

NAMES = "ABCDEFGH"
NIGHTS = 21
LONGEST_INTERVAL = 16
LAMP_PAIRS = 3  # per doubling of the nights: with fewer, many orders work; with more, a wrong start fails at once
USAGE = "fill <lamp letter>"
ROUNDS_USAGE = "fill <one or more round numbers, one for each night, separated by spaces>"

Step = tuple[str, float, bool, bool, dict[str, object]]


def draw_capacities(rng: random.Random) -> dict[str, int]:
    # Two lamps can share one lamp's nights by turns, so a timetable exists after every split.
    intervals = [1]
    for _ in range(rng.randint(5, len(NAMES)) - 1):
        shared = rng.choice([interval for interval in intervals if interval < LONGEST_INTERVAL])
        intervals.remove(shared)
        intervals += [2 * shared, 2 * shared]
    rng.shuffle(intervals)
    # The slack hides the timetable, and stays below the next power of two.
    capacities = [interval + rng.randint(0, min(3, interval // 2)) for interval in intervals]
    return dict(zip(NAMES, capacities, strict=False))


def draw_rounds(rng: random.Random, nights: int) -> tuple[dict[str, int], dict[str, list[str]]]:
    """Capacities, and the rounds of a timetable that works, numbered in another order."""
    half = round(LAMP_PAIRS * math.log2(nights))
    capacities = {string.ascii_uppercase[n % 26] + str(n // 26 or ""): 3 if n % 3 else 4 for n in range(2 * half)}
    oil, timetable = capacities, []
    for _ in range(LONGEST_INTERVAL + nights):
        # All rounds are of one length, so that none stands out as a place to begin.
        due_first = sorted(oil, key=lambda lamp: (oil[lamp] > 1, rng.random()))
        timetable.append([lamp for lamp in oil if lamp in due_first[:half] or oil[lamp] == 1])
        oil = after_night(oil, timetable[-1], capacities)
    del timetable[:-nights]  # while the lamps were all full, any round would have done
    rng.shuffle(timetable)
    return capacities, {str(number): filled for number, filled in enumerate(timetable, 1)}


def after_night(oil: dict[str, int], filled: list[str], capacities: dict[str, int]) -> dict[str, int]:
    return {lamp: capacities[lamp] if lamp in filled else left - 1 for lamp, left in oil.items()}


def lowest_first_survives(capacities: dict[str, int]) -> bool:
    oil = capacities
    for _ in range(NIGHTS):
        oil = after_night(oil, [min(oil, key=lambda lamp: (oil[lamp], capacities[lamp]))], capacities)
        if 0 in oil.values():
            return False
    return True


class HarbourLampsEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        rules = self._set_up_lamps(rng) if self.level == 1 else self._set_up_rounds(rng)
        self.oil = dict(self.capacities)
        self.night = 0
        self.turns_left = self.max_turns
        return (
            f"Goal: keep every harbour lamp alight for {self.nights} nights, within {self.max_turns} turns.\n"
            f"{rules}\n"
            "A bad command costs a turn, but no night passes.\n"
            f"{self._status()}"
        ), {}

    def _set_up_lamps(self, rng: random.Random) -> str:
        self.nights = NIGHTS
        self.capacities = draw_capacities(rng)
        while lowest_first_survives(self.capacities):
            self.capacities = draw_capacities(rng)
        return (
            "Each night you tend one lamp, which ends that night full. Every other lamp burns 1 unit of oil. "
            "If any lamp is down to 0, you lose. All start full.\n"
            f"Command: {USAGE}, such as: fill B"
        )

    def _set_up_rounds(self, rng: random.Random) -> str:
        self.nights = 1 + 7 * self.level // 2
        self.capacities, self.rounds = draw_rounds(rng, self.nights)
        rounds = "\n".join(f"Round {number}: {' '.join(lamps)}" for number, lamps in self.rounds.items())
        return (
            "Each night you make one of the rounds below, and every lamp on it ends that night full. Every other "
            "lamp burns 1 unit of oil. If any lamp is down to 0, even on the last night, you lose. All start full. "
            "Each round can be made only once.\n"
            f"{rounds}\n"
            f"Command: {ROUNDS_USAGE}, such as: fill 3 1 2"
        )

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        verb, *names = action.upper().split() or [""]
        if self.level == 1:
            if verb == "FILL" and len(names) == 1 and names[0] in self.oil:
                return self._pass_nights([names], f"Filled {names[0]}.")
            return self._play_on(f"Use {USAGE}, with one of {' '.join(self.oil)}.")
        if verb == "FILL" and names and len(self.rounds.keys() & names) == len(names):
            return self._pass_nights([self.rounds.pop(name) for name in names], f"Made {' '.join(names)}.")
        return self._play_on(f"Use {ROUNDS_USAGE}, with none twice. Rounds left: {' '.join(self.rounds)}.")

    def _pass_nights(self, refills: list[list[str]], report: str) -> Step:
        for filled in refills:
            self.night += 1
            self.oil = after_night(self.oil, filled, self.capacities)
            if dark := [name for name, left in self.oil.items() if left == 0]:
                return f"Out of oil on night {self.night}: {' '.join(dark)}. You lose.", 0.0, True, False, {}
        if self.night == self.nights:
            return f"Every lamp has lasted {self.nights} nights. You win.", 1.0, True, False, {}
        return self._play_on(report)

    def _play_on(self, report: str) -> Step:
        return f"{report} {self._status()}", 0.0, False, self.turns_left <= 0, {}

    def _status(self) -> str:
        gauges = ", ".join(f"{lamp} {left}/{self.capacities[lamp]}" for lamp, left in self.oil.items())
        return f"Oil/capacity: {gauges}. Next is night {self.night + 1}. Turns left: {self.turns_left}."
