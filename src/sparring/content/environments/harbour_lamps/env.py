"""Keep lamps of different capacities burning, with one refill a night.

From level 2, many lamps keep timetables of their own, and the task is to find a night on which all are alight.
"""

import itertools
import math
import random
import re

NAMES = "ABCDEFGH"
NIGHTS = 21
LONGEST_INTERVAL = 16
USAGE = "fill <lamp letter>"
SPARE_LAMPS = 4  # each lamp rules out half of the nights, and these leave hardly any night that fits by chance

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


def after_night(oil: dict[str, int], filled: str, capacities: dict[str, int]) -> dict[str, int]:
    return {lamp: capacities[lamp] if lamp == filled else left - 1 for lamp, left in oil.items()}


def lowest_first_survives(capacities: dict[str, int]) -> bool:
    oil = capacities
    for _ in range(NIGHTS):
        oil = after_night(oil, min(oil, key=lambda lamp: (oil[lamp], capacities[lamp])), capacities)
        if 0 in oil.values():
            return False
    return True


class Refills:
    def __init__(self, max_turns: int) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.capacities = draw_capacities(rng)
        while lowest_first_survives(self.capacities):
            self.capacities = draw_capacities(rng)
        self.oil = dict(self.capacities)
        self.night = 0
        self.turns_left = self.max_turns
        return (
            f"Goal: keep every harbour lamp alight for {NIGHTS} nights, within {self.max_turns} turns.\n"
            "Each night you tend one lamp, which ends that night full. Every other lamp burns 1 unit of oil. "
            "If any lamp is down to 0, you lose. All start full.\n"
            f"Command: {USAGE}, such as: fill B\n"
            "A bad command costs a turn, but no night passes.\n"
            f"{self._status()}"
        ), {}

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        verb, _, lamp = " ".join(action.upper().split()).partition(" ")
        if verb != "FILL" or lamp not in self.oil:
            report = f"Use {USAGE}, with one of {' '.join(self.oil)}."
        else:
            self.night += 1
            self.oil = after_night(self.oil, lamp, self.capacities)
            if dark := [name for name, left in self.oil.items() if left == 0]:
                return f"Out of oil on night {self.night}: {' '.join(dark)}. You lose.", 0.0, True, False, {}
            if self.night == NIGHTS:
                return f"Every lamp has lasted {NIGHTS} nights. You win.", 1.0, True, False, {}
            report = f"Filled {lamp}."
        return f"{report} {self._status()}", 0.0, False, self.turns_left <= 0, {}

    def _status(self) -> str:
        gauges = ", ".join(f"{lamp} {left}/{self.capacities[lamp]}" for lamp, left in self.oil.items())
        return f"Oil/capacity: {gauges}. Next is night {self.night + 1}. Turns left: {self.turns_left}."


def prime_cycles(count: int) -> list[int]:
    """No two share a factor, so that no lamp says anything of another."""
    primes = (n for n in itertools.count(5) if all(n % factor for factor in range(2, math.isqrt(n) + 1)))
    return list(itertools.islice(primes, count))


class Timetables:
    def __init__(self, turns: int, level: int) -> None:
        self.turns_left, self.last_night = turns, 8 * level**8
        self.usage = f"sail <night from 1 to {self.last_night}, in digits>"

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        night = rng.randint(1, self.last_night)
        self.lit = {
            cycle: sorted((night + later) % cycle for later in [0, *rng.sample(range(1, cycle), cycle // 2)])
            for cycle in prime_cycles(self.last_night.bit_length() + SPARE_LAMPS)
        }
        timetables = "\n".join(f"Cycle {cycle}: {' '.join(map(str, lit))}" for cycle, lit in self.lit.items())
        return (
            f"A ship can enter the harbour only on a night when all {len(self.lit)} of its lamps are alight.\n"
            "Each lamp repeats a timetable, which is given below as a cycle and a list. The lamp is alight on just "
            "those nights whose number, divided by the cycle, leaves a remainder that is in the list. For example, "
            "a cycle of 4 with the list 0 3 would mean nights 3, 4, 7, 8, 11, 12 and so on.\n"
            f"Goal: name a night from 1 to {self.last_night} on which every lamp is alight. "
            "There is at least one, and any wins.\n"
            f"Command: {self.usage}. It is your only answer, and ends the game.\n"
            f"You have {self.turns_left} turns. A bad command costs a turn.\n"
            f"{timetables}"
        ), {}

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        command = re.fullmatch(r"sail\s+([0-9]{1,30})", action.strip().lower().replace(",", ""))
        if not command or not 1 <= (night := int(command[1])) <= self.last_night:
            return f"Use {self.usage}. Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}
        if dark := [cycle for cycle, lit in self.lit.items() if night % cycle not in lit]:
            return f"The lamp of cycle {dark[0]} is dark on that night. You lose.", 0.0, True, False, {}
        return "Every lamp is alight, and the ship comes in. You win.", 1.0, True, False, {}


class HarbourLampsEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.game = Refills(self.max_turns) if self.level == 1 else Timetables(self.max_turns, self.level)
        return self.game.reset(seed)

    def step(self, action: str) -> Step:
        return self.game.step(action)
