"""Spray the cover down to a comfortable distance below the limit."""

import re

DISTANCE = 30


class Policy:
    def act(self, observation: str) -> str:
        ponds = re.findall(r"cover ([\d.]+), limit (\d+)", observation)
        return "spray " + " ".join(f"{max(0, float(cover) - int(limit) + DISTANCE):.1f}" for cover, limit in ponds)
