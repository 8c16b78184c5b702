"""Sorts texts into topics by their words."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from sparring.text import words

_STEM = 6  # letters, so that `refund` matches `refunds`


def sorted_into(topics: Mapping[str, str], texts: Iterable[str]) -> dict[str, list[int]]:
    """For each topic, the places of the texts that fit it better than any other, best first. If none does, of all.

    `topics` has their descriptions by name. A text fits by how often it uses those words, and rare ones count most.
    """
    wanted = {name: set(_stems(f"{name} {description}")) for name, description in topics.items()}
    vocabulary = set().union(*wanted.values())
    found = [Counter(stem for stem in _stems(text) if stem in vocabulary) for text in texts]
    rarity = {stem: math.log((1 + len(found)) / n) for stem, n in Counter(s for own in found for s in own).items()}
    ranked: dict[str, list[tuple[bool, float, int]]] = {name: [] for name in wanted}
    for at, own in enumerate(found):
        fit = {name: math.fsum(rarity[s] * own[s] ** 0.5 for s in own.keys() & wanted[name]) for name in wanted}
        home = max(fit, key=fit.__getitem__) if any(fit.values()) else list(topics)[at % len(topics)]
        for name in wanted:
            ranked[name].append((name != home, -fit[name], at))
    groups = {}
    for name, rows in ranked.items():
        at_home = [row for row in rows if not row[0]]
        groups[name] = [at for *_, at in sorted(at_home or rows)]
    return groups


def _stems(text: str) -> list[str]:
    return [word[:_STEM] for word in words(text)]
