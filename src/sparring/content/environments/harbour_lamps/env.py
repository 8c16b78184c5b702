"""Keep lamps of different capacities burning, with one refill a night."""

import random

NAMES = "ABCDEFGH"
NIGHTS = 21
LONGEST_INTERVAL = 16
USAGE = "fill <lamp letter>"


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


class HarbourLampsEnv:
    def __init__(self, max_turns: int = 24) -> None:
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

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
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
