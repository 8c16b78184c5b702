"""Buy enough crates at auction against a far richer dealer, who takes his prices from you."""

import random
import re

LOTS = 16
LATE_LOTS = 7

Step = tuple[str, float, bool, bool, dict[str, object]]


class DockAuctionEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.lots = [rng.randint(4, 9) for _ in range(LOTS)]
        self.lots[rng.randrange(3)] = 1
        self.rate = rng.randint(3, 30)
        self.purse = rng.randint(18 * self.rate, 22 * self.rate)
        # Too rich to outspend or wear down at the opening rate; an inflated one ruins him within six lots.
        self.dealer_purse = round(self.purse * rng.uniform(3.6, 4.0))
        self.goal = sum(self.lots[-LATE_LOTS:]) - rng.randint(0, 3)
        self.crates = self.turn = 0
        return (
            f"You and a dealer are the only buyers of {LOTS} lots of tea, sold one at a time.\n"
            f"Goal: own at least {self.goal} crates. Leftover coins count for nothing.\n"
            "You bid once on each lot, and then the dealer answers. His limit is his rate times the lot's "
            "crates, or all his coins if that is less.\n"
            "- If you bid under his limit, he pays your bid plus 1 and takes the lot. You pay nothing.\n"
            "- Otherwise you pay your bid and take the lot, and his rate becomes what you paid a crate, "
            "rounded down.\n"
            "Command: bid <coins>, a whole number from 0 up to the coins that you hold.\n"
            f"You have {self.max_turns} turns. A malformed or unaffordable bid costs a turn, and the lot "
            "stays on sale. You lose once too few crates remain.\n"
            f"{self._status()}"
        ), {}

    def step(self, action: str) -> Step:
        self.turn += 1
        command = re.fullmatch(r"bid\s+([0-9]{1,9})", action.strip().lower())
        if not command or int(command[1]) > self.purse:
            return self._play_on(f"Say 'bid <coins>', with a whole number from 0 to {self.purse}.")
        news = self._sell(int(command[1]))
        if self.crates >= self.goal:
            return f"{news} You own {self.crates} crates. You win.", 1.0, True, False, {}
        if self.crates + sum(self.lots) < self.goal:
            return f"{news} Too few crates remain. You lose.", 0.0, True, False, {}
        return self._play_on(news)

    def _limit(self) -> int:
        return min(self.rate * self.lots[0], self.dealer_purse)

    def _sell(self, bid: int) -> str:
        outbid = bid < self._limit()
        crates = self.lots.pop(0)
        if outbid:
            self.dealer_purse -= bid + 1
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
