"""Keep algae in check with a spray that one hidden strain survives.

Higher levels have a chain of ponds, each of which feeds the next, and forgive less.
"""

import random
import re

SPELLS = (4, 10, 18, 26, 32)
SPELL_WEEKS = 4
WEEKS = len(SPELLS) * SPELL_WEEKS
FORECAST_WIDTH = 4
USAGE = "spray <points of cover from 0 to 100, decimals allowed>"


def regrown(cover: float, growth: float) -> float:
    return cover + (100 - cover) * growth / 100


def food_after(cover: float) -> float:
    """The part of its growth that a pond keeps, if the one before it was sprayed down to this cover."""
    return 1 - cover / 200


class Pond:
    def __init__(self, rng: random.Random) -> None:
        self.limit = rng.randint(62, 80)
        self.cover = float(self.limit - rng.randint(1, 5))
        # Weather comes in spells, or the weeks would average out and a fixed dose would do.
        spells = rng.sample(SPELLS, len(SPELLS))
        self.forecasts = [spell + rng.randint(0, 5) for spell in spells for _ in range(SPELL_WEEKS)]
        self.growths = [low + rng.randint(0, FORECAST_WIDTH) for low in self.forecasts]

    def seed_hardy_strain(self, margin: float, foods: list[float]) -> list[float]:
        """Put in the most that a keeper can outlast who aims `margin` below the limit. Returns the next pond's food."""
        aim, cover, multiplied = self.limit - margin, self.cover, 1.0
        self.hardy = cover
        passed_on = []
        for low, growth, food in zip(self.forecasts, self.growths, foods, strict=True):
            worst = (low + FORECAST_WIDTH) * food
            sprayed = min(cover, 100 * (aim - worst) / (100 - worst))
            self.hardy = min(self.hardy, sprayed / multiplied)
            cover = regrown(sprayed, growth * food)
            multiplied *= cover / sprayed
            passed_on.append(food_after(sprayed))
        return passed_on

    def pass_week(self, week: int, dose: float, food: float) -> float:
        """Returns the cover after spraying."""
        sprayed = max(self.hardy, self.cover - dose)
        self.cover = regrown(sprayed, self.growths[week] * food)
        self.hardy *= self.cover / sprayed
        return sprayed

    def status(self, week: int) -> str:
        low = self.forecasts[week]
        return f"cover {self.cover:.1f}, limit {self.limit}, forecast {low}-{low + FORECAST_WIDTH}%"


class AlgaePondEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.ponds = [Pond(rng) for _ in range(1 + self.level // 2)]
        foods = [1.0] * WEEKS
        for pond in self.ponds:
            foods = pond.seed_hardy_strain(1.25 + 3.75 / self.level, foods)
        self.week = 0
        self.turns_left = self.max_turns
        self.usage, most, chain = USAGE, f"{self.ponds[0].limit} of a pond's 100 points", ""
        if self.level > 1:
            self.usage += f" for each of the {len(self.ponds)} ponds, in order, separated by spaces"
            most = "the limit in every pond, out of that pond's 100 points"
            chain = (
                "The ponds are listed in a chain, and each has its own weather and hardy strain. No algae moves "
                "between them, but each starves the next: if a pond was sprayed down to a cover of C, the share that "
                "algae takes in the next pond that week is multiplied by 1 - C/200. Forecasts leave this out.\n"
            )
        return (
            f"Goal: end each of {WEEKS} weeks with algae covering at most {most}, "
            f"within {self.max_turns} turns. One week above that loses.\n"
            "Each week you spray first: this clears as many points of ordinary algae as you name, or all "
            "there is. Spray is free and unlimited. A small, unknown part of the cover is a hardy strain "
            "that looks the same and survives it.\n"
            "Then algae takes a share of the open water, somewhere within the forecast: at 25%, a cover of "
            "40 gains a quarter of the other 60. The strains split the gain in proportion to their cover.\n"
            f"{chain}"
            f"Command: {self.usage}\n"
            "A bad command costs a turn, but no week passes. Cover is shown rounded to 0.1.\n"
            f"{self._status()}"
        ), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.turns_left -= 1
        command = re.fullmatch(r"spray((?: [0-9]+(?:\.[0-9]+)?)+)", " ".join(action.lower().split()))
        doses = [float(dose) for dose in command[1].split()] if command else []
        if len(doses) == len(self.ponds) and max(doses) <= 100:
            report = self._pass_week(doses)
            if any(round(pond.cover, 1) > pond.limit for pond in self.ponds):  # judged as shown
                return f"{report} That is over the limit. You lose.", 0.0, True, False, {}
            if self.week == WEEKS:
                subject = "The pond" if self.level == 1 else "Every pond"
                return f"{report} {subject} has lasted the season. You win.", 1.0, True, False, {}
        else:
            report = f"Use {self.usage}."
        return f"{report}\n{self._status()}", 0.0, False, self.turns_left <= 0, {}

    def _pass_week(self, doses: list[float]) -> str:
        food, reports = 1.0, []
        for pond, dose in zip(self.ponds, doses, strict=True):
            sprayed = pond.pass_week(self.week, dose, food)
            food = food_after(sprayed)
            reports.append(f"Sprayed down to {sprayed:.1f}, regrew to {pond.cover:.1f}.")
        self.week += 1
        return " ".join(reports)

    def _status(self) -> str:
        ponds = "; ".join(pond.status(self.week) for pond in self.ponds)
        return f"Week {self.week + 1}: {ponds}. Turns left: {self.turns_left}."
