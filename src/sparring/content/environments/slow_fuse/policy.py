"""Run last night's rota backwards, and read the culprit's place from how far the crash moves."""

import re


class Policy:
    def __init__(self) -> None:
        self.rota: list[str] = []
        self.first_crash = 0

    def act(self, observation: str) -> str:
        crash = int(re.findall(r"crashed at step (\d+)", observation)[0])
        if not self.rota:
            self.rota = re.findall(r"Last night's rota: (.+)", observation)[0].split()
            self.first_crash = crash
            return "run " + " ".join(reversed(self.rota))
        place = (self.first_crash - crash + len(self.rota) + 1) // 2
        return f"blame {self.rota[place - 1]}"
