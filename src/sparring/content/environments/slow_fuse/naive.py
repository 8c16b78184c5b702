"""Blame the jobs that were running at a crash, or just before it."""

import re


class Policy:
    def act(self, observation: str) -> str:
        count = re.search(r"Exactly (\d+)", observation)
        logs = [(rota.split(), int(step)) for rota, step in re.findall(r"rota: (.+)\n.*step (\d+)", observation)]
        suspects = [rota[(step - back) % len(rota)] for back in range(1, len(logs[0][0]) + 1) for rota, step in logs]
        return "blame " + " ".join(list(dict.fromkeys(suspects))[: int(count[1]) if count else 1])
