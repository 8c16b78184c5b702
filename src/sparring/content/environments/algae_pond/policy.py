"""Spray only what the worst forecast demands, so that ordinary algae crowds out the hardy strain."""

import re

MARGIN = 1


class Policy:
    def act(self, observation: str) -> str:
        status = re.findall(r"cover ([\d.]+), limit (\d+), forecast \d+-(\d+)%", observation)[0]
        cover, limit, worst_growth = map(float, status)
        safe_cover = 100 * (limit - MARGIN - worst_growth) / (100 - worst_growth)
        return f"spray {max(0, cover - safe_cover):.1f}"
