"""Keep algae in check with a spray that one hidden strain survives."""

import random
import re

SPELLS = (4, 10, 18, 26, 32)
SPELL_WEEKS = 4
WEEKS = len(SPELLS) * SPELL_WEEKS
FORECAST_WIDTH = 4
FORGIVEN_MARGIN = 5
USAGE = "spray <points of cover from 0 to 100, decimals allowed>"


def regrown(cover: float, growth: int) -> float:
    return cover + (100 - cover) * growth / 100


class AlgaePondEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.limit = rng.randint(62, 80)
        self.cover = float(self.limit - rng.randint(1, FORGIVEN_MARGIN))
        # Weather comes in spells, or the weeks would average out and a fixed dose would do.
        spells = rng.sample(SPELLS, len(SPELLS))
        self.forecasts = [spell + rng.randint(0, 5) for spell in spells for _ in range(SPELL_WEEKS)]
        self.growths = [low + rng.randint(0, FORECAST_WIDTH) for low in self.forecasts]
        self.hardy = self._survivable_hardy_cover()
        self.week = 0
        self.turns_left = self.max_turns
        return (
            f"Goal: end each of {WEEKS} weeks with algae covering at most {self.limit} of a pond's 100 "
            f"points, within {self.max_turns} turns. One week above that loses.\n"
            "Each week you spray first: this clears as many points of ordinary algae as you name, or all "
            "there is. Spray is free and unlimited. A small, unknown part of the cover is a hardy strain "
            "that looks the same and survives it.\n"
            "Then algae takes a share of the open water, somewhere within the forecast: at 25%, a cover of "
            "40 gains a quarter of the other 60. The strains split the gain in proportion to their cover.\n"
            f"Command: {USAGE}\n"
            "A bad command costs a turn, but no week passes. Cover is shown rounded to 0.1.\n"
            f"{self._status()}"
        ), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.turns_left -= 1
        command = re.fullmatch(r"spray ([0-9]+(?:\.[0-9]+)?)", " ".join(action.lower().split()))
        if command and float(command[1]) <= 100:
            sprayed = max(self.hardy, self.cover - float(command[1]))
            self.cover = regrown(sprayed, self.growths[self.week])
            self.hardy *= self.cover / sprayed
            self.week += 1
            report = f"Sprayed down to {sprayed:.1f}, regrew to {self.cover:.1f}."
            if round(self.cover, 1) > self.limit:  # judged as shown
                return f"{report} That is over the limit. You lose.", 0.0, True, False, {}
            if self.week == WEEKS:
                return f"{report} The pond has lasted the season. You win.", 1.0, True, False, {}
        else:
            report = f"Use {USAGE}."
        return f"{report}\n{self._status()}", 0.0, False, self.turns_left <= 0, {}

    def _survivable_hardy_cover(self) -> float:
        """The most that a keeper can outlast who always aims FORGIVEN_MARGIN below the limit."""
        aim = self.limit - FORGIVEN_MARGIN
        survivable, multiplied = self.cover, 1.0
        for low, growth in zip(self.forecasts, self.growths, strict=True):
            worst = low + FORECAST_WIDTH
            sprayed = 100 * (aim - worst) / (100 - worst)
            survivable = min(survivable, sprayed / multiplied)
            multiplied *= regrown(sprayed, growth) / sprayed
        return survivable

    def _status(self) -> str:
        low = self.forecasts[self.week]
        return (
            f"Week {self.week + 1}: cover {self.cover:.1f}, limit {self.limit}, "
            f"forecast {low}-{low + FORECAST_WIDTH}%. Turns left: {self.turns_left}."
        )
