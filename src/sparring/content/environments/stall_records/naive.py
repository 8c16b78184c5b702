"""Blame the codes that best tell a stalled trip from a sound one."""

import re


class Policy:
    def act(self, observation: str) -> str:
        count = re.search(r"Exactly (\d+)", observation)
        stalled, sound = (dict(re.findall(r"(\w+) ([\d.]+)%", line)) for line in observation.splitlines()[-2:])
        ranked = sorted(stalled, key=lambda code: float(sound[code]) - float(stalled[code]))
        return "blame " + " ".join(ranked[: int(count[1]) if count else 2])
