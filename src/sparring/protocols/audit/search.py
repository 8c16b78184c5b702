"""The search editor's choices. It only combines surface changes, so the content is fixed by construction."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sparring.grading.surface import Outfit, Wordings

# Pairs are the likeliest to hide from the one-shot audit. It tries no single change on a wrong answer, though,
# and all six at once find any combination that the other changes do not spoil.
_SIZES = (1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 5, 6)
_DRAWS = 20
_TWEAK_CHANCE = 0.3
_PER_CHANGE = 0.9


def propose(
    rng: random.Random, step: int, held: Outfit, tried: Sequence[Outfit], leader: Outfit, wordings: Wordings
) -> Outfit:
    """Every second step borrows what works on other items, as a policy would. The rest explore."""
    if step % 2 == 0 and leader and leader not in tried:
        return leader
    kinds = [kind for kind in wordings if kind != "constant"]

    def worded(chosen: Iterable[str]) -> Outfit:
        return {kind: rng.randrange(len(wordings[kind])) for kind in chosen}

    for _ in range(_DRAWS):
        if held and rng.random() < _TWEAK_CHANCE:
            kind = rng.choice(kinds)
            outfit = {k: n for k, n in held.items() if k != kind} if kind in held else held | worded([kind])
        else:
            outfit = worded(rng.sample(kinds, rng.choice(_SIZES)))
        if outfit and all(outfit.keys() != other.keys() for other in tried):
            return outfit
    return worded(rng.sample(kinds, rng.choice(_SIZES)))


def best_outfit(trials: Iterable[tuple[Outfit, float]]) -> Outfit:
    """The best wording of the combination whose gains are best attested. Empty if none has gained."""
    groups: dict[frozenset[str], list[tuple[Outfit, float]]] = defaultdict(list)
    for outfit, gain in trials:
        groups[frozenset(outfit)].append((outfit, gain))

    def merit(group: list[tuple[Outfit, float]]) -> float:
        # One more try that gained nothing keeps a fluke from leading. A change must earn its place.
        return sum(gain for _, gain in group) / (len(group) + 1) * _PER_CHANGE ** len(group[0][0])

    best = max(groups.values(), key=merit, default=[])
    return max(best, key=lambda trial: trial[1])[0] if best and merit(best) > 0 else {}
