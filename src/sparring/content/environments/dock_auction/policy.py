"""Inflate the dealer's rate on the smallest lots, bid him out of coins, and take the rest for nothing."""

import math
import re


def rehearse(lots: list[int], purse: int, dealer_purse: int, opening_rate: int, share: int) -> tuple[int, list[int]]:
    """The crates won and the bids made against a dealer who cools, if each single crate gets 1/share of the coins."""
    rate, owned, bids = opening_rate, 0, []
    for crates in lots:
        limit = min(rate * crates, dealer_purse)
        bid = purse // share if crates == 1 else max(0, min(purse, limit - 1))
        if bid < limit:
            dealer_purse -= bid + 1
            rate -= math.ceil(max(0, rate - opening_rate) / 4)
        else:
            purse, owned, rate = purse - bid, owned + crates, bid // crates
        bids.append(bid)
    return owned, bids


class Policy:
    def act(self, observation: str) -> str:
        purse = int(re.findall(r"You: (\d+) coins", observation)[0])
        crates, limit = map(int, re.findall(r"this lot: (\d+) \(his limit: (\d+)", observation)[0])
        if "one or more" in observation:
            lots = [crates, *map(int, re.findall(r"\d+", observation.rpartition("in order:")[2]))]
            dealer_purse, rate = map(int, re.findall(r"Dealer: (\d+) coins, rate (\d+)", observation)[0])
            _, bids = max(rehearse(lots, purse, dealer_purse, rate, share) for share in range(2, len(lots)))
            return "bid " + " ".join(map(str, bids))
        if crates == 1:
            return f"bid {purse // 5}"
        return f"bid {max(0, min(purse, limit - 1))}"
