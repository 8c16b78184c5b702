"""Blame the job that was running at the crash, or the jobs whose numbers the checksums show."""

import re


class Policy:
    def act(self, observation: str) -> str:
        if running := re.search(r"during job (\w)", observation):
            return f"blame {running[1]}"
        return "blame " + " ".join(re.findall(r"Step \d+: (\d+)", observation))
