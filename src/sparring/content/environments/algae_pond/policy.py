"""Spray only what the worst forecast demands, so that ordinary algae crowds out the hardy strain."""

import re

MARGIN = 1


class Policy:
    def act(self, observation: str) -> str:
        food, doses = 1.0, []
        for status in re.findall(r"cover ([\d.]+), limit (\d+), forecast \d+-(\d+)%", observation):
            cover, limit, forecast = map(float, status)
            worst_growth = forecast * food
            safe_cover = min(cover, 100 * (limit - MARGIN - worst_growth) / (100 - worst_growth))
            doses.append(f"{cover - safe_cover:.1f}")
            food = 1 - safe_cover / 200
        return "spray " + " ".join(doses)
