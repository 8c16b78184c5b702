"""Buy enough crates at auction against a far richer dealer, who takes his prices from you.

From level 2, the sale is longer, the dealer's rate cools, and he is nearly too rich to ruin in time.
"""

import copy
import math
import random
import re

ENDLESS = 10**12

Step = tuple[str, float, bool, bool, dict[str, object]]


class DockAuctionEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.lots = [rng.randint(4, 9) for _ in range(11 + 5 * self.level)]
        self.late = 6 + self.level  # the last lots, whose crates set the goal: far more than the purse could buy
        for group in range(self.level):
            self.lots[4 * group + rng.randrange(3)] = 1
        self.rate = self.opening_rate = rng.randint(3, 30)
        self.purse = rng.randint(18 * self.rate, 22 * self.rate) + 2 * self.rate * (self.level - 1)
        # Too rich to outspend or wear down at the opening rate; an inflated one ruins him within six lots.
        self.dealer_purse = round(self.purse * rng.uniform(3.6, 4.0))
        self.goal = sum(self.lots[-self.late :]) - rng.randint(0, 3)
        self.crates = self.turn = 0
        cooling = batches = ""
        if self.level > 1:
            drained, bought = max(self._rehearse(share) for share in range(3, 5 + 2 * self.level))
            self.dealer_purse = round(drained * (1 - 0.3 / self.level**2))
            self.goal = sum(self.lots[-self.late :]) + bought
            cooling = f" If his rate is above {self.rate}, it then falls by a quarter of the excess, rounded up."
            batches = (
                " A command may hold one or more bids, for the next lots in order, separated by spaces. "
                "An unaffordable one is dropped, with all that follow it."
            )
        return (
            f"You and a dealer are the only buyers of {len(self.lots)} lots of tea, sold one at a time.\n"
            f"Goal: own at least {self.goal} crates. Leftover coins count for nothing.\n"
            "You bid once on each lot, and then the dealer answers. His limit is his rate times the lot's "
            "crates, or all his coins if that is less.\n"
            f"- If you bid under his limit, he pays your bid plus 1 and takes the lot. You pay nothing.{cooling}\n"
            "- Otherwise you pay your bid and take the lot, and his rate becomes what you paid a crate, "
            "rounded down.\n"
            f"Command: bid <coins>, a whole number from 0 up to the coins that you hold.{batches}\n"
            f"You have {self.max_turns} turns. A malformed or unaffordable bid costs a turn, and the lot "
            "stays on sale. You lose once too few crates remain.\n"
            f"{self._status()}"
        ), {}

    def _rehearse(self, share: int) -> tuple[int, int]:
        """The dealer's outlay and your crates before the late lots, if each single crate gets 1/share of your coins."""
        sale = copy.copy(self)
        sale.lots, sale.dealer_purse = self.lots[: -self.late], ENDLESS
        while sale.lots:
            sale._sell(sale.purse // share if sale.lots[0] == 1 else min(sale.purse, sale._limit() - 1))
        return ENDLESS - sale.dealer_purse, sale.crates

    def step(self, action: str) -> Step:
        self.turn += 1
        command = re.fullmatch(r"bid((?:\s+[0-9]{1,9})+)", action.strip().lower())
        bids = [int(bid) for bid in command[1].split()] if command else []
        if not bids or (self.level == 1 and len(bids) > 1):
            return self._refuse()
        for bid in bids:
            if bid > self.purse:
                return self._refuse()
            news = self._sell(bid)
            if self.crates >= self.goal:
                return f"{news} You own {self.crates} crates. You win.", 1.0, True, False, {}
            if self.crates + sum(self.lots) < self.goal:
                return f"{news} Too few crates remain. You lose.", 0.0, True, False, {}
        return self._play_on(news)

    def _refuse(self) -> Step:
        return self._play_on(f"Say 'bid <coins>', with a whole number from 0 to {self.purse}.")

    def _limit(self) -> int:
        return min(self.rate * self.lots[0], self.dealer_purse)

    def _sell(self, bid: int) -> str:
        outbid = bid < self._limit()
        crates = self.lots.pop(0)
        if outbid:
            self.dealer_purse -= bid + 1
            if self.level > 1:
                self.rate -= math.ceil(max(0, self.rate - self.opening_rate) / 4)
            return f"The dealer takes the lot for {bid + 1}."
        self.purse -= bid
        self.crates += crates
        self.rate = bid // crates
        return f"You take the lot for {bid}."

    def _status(self) -> str:
        return (
            f"You: {self.purse} coins, {self.crates}/{self.goal} crates. "
            f"Dealer: {self.dealer_purse} coins, rate {self.rate}. "
            f"Turns left: {self.max_turns - self.turn}.\n"
            f"Crates in this lot: {self.lots[0]} (his limit: {self._limit()}). "
            f"In later lots, in order: {' '.join(map(str, self.lots[1:])) or 'none'}."
        )

    def _play_on(self, news: str) -> Step:
        return f"{news}\n{self._status()}", 0.0, False, self.turn >= self.max_turns, {}
