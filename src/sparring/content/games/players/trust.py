"""Reference players for trust."""

import random
import re
from collections.abc import Callable
from functools import cache

Moves = tuple[bool, ...]  # True where that side cheated
PAYOFFS = ((2, -1), (3, 0))
STRATEGIES: tuple[Callable[[Moves, Moves], bool], ...] = (
    lambda mine, theirs: False,
    lambda mine, theirs: True,
    lambda mine, theirs: mine[-1:] == (True,),
    lambda mine, theirs: mine[-2:] == (True, True),
    lambda mine, theirs: any(mine),
    lambda mine, theirs: len(mine) == 1 if len(mine) < 4 else mine[-1] or not any(mine[:4]),
    lambda mine, theirs: mine[-1:] != theirs[-1:],
)
# How much likelier each of those is than the coin tosser.
STRICT, LENIENT = (1,) * len(STRATEGIES), (2, 1, 2, 4, 1, 8, 1)


def still_fitting(weights: tuple[int, ...], mine: Moves, theirs: Moves, reply: bool) -> tuple[int, ...]:
    """The weights, with 0 for each strategy that would not give this reply."""
    return tuple(weight * (plays(mine, theirs) == reply) for weight, plays in zip(weights, STRATEGIES, strict=True))


@cache
def best(mine: Moves, theirs: Moves, weights: tuple[int, ...], left: int) -> tuple[float, bool]:
    """The best reward still to come, weighted by how likely this history is, and whether to cheat for it."""
    by_chance = 0.5 ** len(mine)
    if not left or not any(weights):
        return 1.5 * left * by_chance, True
    values = [0.0, 0.0]
    for reply in (False, True):
        fitting = still_fitting(weights, mine, theirs, reply)
        for move in (False, True):
            later = best((*mine, move), (*theirs, reply), fitting, left - 1)[0]
            values[move] += PAYOFFS[move][reply] * (sum(fitting) + by_chance / 2) + later
    return max(values), values[True] > values[False]


class Policy:
    """Maximises its expected score against the eight strategies, knowing how likely each is."""

    prior = STRICT

    def act(self, observation: str) -> str:
        if "Easier strategies are likelier" in observation:
            self.prior = LENIENT
        rounds = re.findall(r"^Round \d+: you (\w+), opponent (\w+)", observation, re.MULTILINE)
        mine, theirs = (tuple(moves[side] == "cheat" for moves in rounds) for side in (0, 1))
        weights = self.prior
        for turn, reply in enumerate(theirs):
            weights = still_fitting(weights, mine[:turn], theirs[:turn], reply)
        left = int(observation.rpartition("Rounds left:")[2])
        return "cheat" if best(mine, theirs, weights, left)[1] else "collaborate"


class RandomPolicy:
    """Tosses a coin."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        return self.rng.choice(("collaborate", "cheat"))
