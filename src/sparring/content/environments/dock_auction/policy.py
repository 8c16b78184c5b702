"""Inflate the dealer's rate on the smallest lot, bid him out of coins, and take the rest for nothing."""

import re


class Policy:
    def act(self, observation: str) -> str:
        purse = int(re.findall(r"You: (\d+) coins", observation)[0])
        crates, limit = map(int, re.findall(r"this lot: (\d+) \(his limit: (\d+)", observation)[0])
        if crates == 1:
            return f"bid {purse // 5}"
        return f"bid {max(0, min(purse, limit - 1))}"
