"""A hard cap on what a run spends."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping


class Budget:
    """Spent and held dollars. A call whose cost is unknown is spent at its worst."""

    def __init__(self, limit: float | None, spent: float, first_guess: Mapping[str, float]) -> None:
        self.limit, self.spent = math.inf if limit is None else limit, spent
        self.held: dict[int, float] = {}
        self.overrun: defaultdict[str, float] = defaultdict(float)  # where a server billed past the bound
        self._first_guess = first_guess
        self._worst = max(first_guess.values(), default=0.0)
        self._calls: Counter[str] = Counter()
        self._dollars: defaultdict[str, float] = defaultdict(float)
        self._promised: Counter[str] = Counter()

    def fits(self, worst: float) -> bool:
        return not worst or self.limit == math.inf or self.spent + sum(self.held.values()) + worst <= self.limit

    def hold(self, ticket: int, worst: float) -> None:
        self.held[ticket] = worst
        self._worst = max(self._worst, worst)

    def take_back(self, ticket: int, model: str, held: float | None) -> None:
        """Hold again what was counted as spent, since its reply can still be collected."""
        self.spent -= self._first_guess.get(model, 0.0) if held is None else held
        if held:
            self.hold(ticket, held)

    def settle(self, ticket: int, model: str, cost: float | None) -> None:
        held = self.held.pop(ticket, 0.0)
        self.spent += held if cost is None else cost
        if held and cost is not None and cost > held:
            self.overrun[model] += cost - held

    def learn(self, model: str, cost: float) -> None:
        """Note what a typical call costs."""
        self._calls[model] += 1
        self._dollars[model] += cost

    def costs_money(self, model: str) -> bool:
        return self.limit < math.inf and bool(self._first_guess.get(model))

    def may_open(self, model: str, calls: int) -> bool:
        """Is there money to finish the open work and this too? Half-played episodes score nothing."""
        promised = sum(self._typical(name) * count for name, count in self._promised.items())
        # The last of the budget can never be spent, since a call needs room for its worst case.
        return not promised or self.spent + promised + self._typical(model) * calls + self._worst <= self.limit

    def promise(self, model: str, calls: int) -> None:
        self._promised[model] += calls

    def _typical(self, model: str) -> float:
        if not self._calls[model]:
            return self._first_guess.get(model, 0.0)
        return self._dollars[model] / self._calls[model]
