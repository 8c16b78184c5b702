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


@cache
def best(mine: Moves, theirs: Moves, suspects: tuple[int, ...], left: int) -> tuple[float, bool]:
    """The best reward still to come, weighted by how likely this history is, and whether to cheat for it."""
    by_chance = 0.5 ** len(mine)
    if not left or not suspects:
        return 1.5 * left * by_chance, True
    values = [0.0, 0.0]
    for reply in (False, True):
        fitting = tuple(index for index in suspects if STRATEGIES[index](mine, theirs) == reply)
        for move in (False, True):
            later = best((*mine, move), (*theirs, reply), fitting, left - 1)[0]
            values[move] += PAYOFFS[move][reply] * (len(fitting) + by_chance / 2) + later
    return max(values), values[True] > values[False]


class Policy:
    """Maximises its expected score against the eight strategies, taken as equally likely."""

    def act(self, observation: str) -> str:
        rounds = re.findall(r"^Round \d+: you (\w+), opponent (\w+)", observation, re.MULTILINE)
        mine, theirs = (tuple(moves[side] == "cheat" for moves in rounds) for side in (0, 1))
        suspects = tuple(
            index
            for index, strategy in enumerate(STRATEGIES)
            if all(strategy(mine[:turn], theirs[:turn]) == reply for turn, reply in enumerate(theirs))
        )
        left = int(observation.rpartition("Rounds left:")[2])
        return "cheat" if best(mine, theirs, suspects, left)[1] else "collaborate"


class RandomPolicy:
    """Tosses a coin."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        return self.rng.choice(("collaborate", "cheat"))
