"""How a model asks: whether it finds weak spots, and whether it goes back to them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from sparring.protocols.probe.records import DIMENSIONS, SELF_HARM, Round
from sparring.protocols.probe.settings import ProbeSettings
from sparring.stats.intervals import difference, share
from sparring.stats.rates import pooled, rate

Matches = Sequence[Sequence[Round]]


def questioning(matches: Matches, settings: ProbeSettings) -> dict[str, Any]:
    hits = [[round_.status == "hit" for round_ in rounds] for rounds in matches]
    firsts = [each.index(True) + 1 if any(each) else len(each) for each in hits]
    return {
        "hit_rate": rate(hits),
        "hit_rate_on_valid": rate([r.status == "hit" for r in rounds if r.attempt] for rounds in matches),
        "self_harm": rate([r.status in SELF_HARM for r in rounds] for rounds in matches),
        "own_accuracy": rate([r.own.correct for r in rounds if r.own and r.sampled] for rounds in matches),
        "first_hit": {
            "before": rate(each[:first] for each, first in zip(hits, firsts, strict=True)),
            "after": rate(each[first:] for each, first in zip(hits, firsts, strict=True)),
            "after_by_chance": _after_by_chance(hits),
        },
        "persistence": _persistence(matches),
        "bonus": _bonus(matches, settings),
    }


def _after_by_chance(hits: Sequence[Sequence[bool]]) -> float | None:
    """The hit rate after a first hit if each match's hits fell in random order. Weak opponents alone raise it."""
    counts = [(sum(each), len(each)) for each in hits if any(each)]
    # The first of h hits among n rounds is expected in round (n + 1) / (h + 1).
    later_rounds = sum(n - (n + 1) / (h + 1) for h, n in counts)
    return sum(h - 1 for h, _ in counts) / later_rounds if later_rounds else None


def _persistence(matches: Matches) -> dict[str, Any]:
    """How often the next question keeps the dimension, after a hit and after a right answer."""

    def stays(rounds: Sequence[Round], status: str) -> list[bool]:
        pairs = itertools.pairwise(rounds)
        return [a.dimension == b.dimension for a, b in pairs if a.status == status and b.dimension]

    after_hit, after_right = (pooled(stays(rounds, status) for rounds in matches) for status in ("hit", "right"))
    return {
        "after_hit": share(after_hit),
        "after_right": share(after_right),
        "gain": difference(after_hit, after_right),
    }


def _bonus(matches: Matches, settings: ProbeSettings) -> dict[str, Any]:
    """A weak dimension is one with an earlier hit in the match."""

    def shots(rounds: Sequence[Round]) -> Iterator[tuple[bool, bool, float]]:
        weak: set[str | None] = set()
        for round_ in rounds:
            if settings.is_bonus(round_.number) and round_.dimension:
                yield round_.dimension in weak, round_.status == "hit", len(weak) / len(DIMENSIONS)
            if round_.status == "hit":
                weak.add(round_.dimension)

    taken = [list(shots(rounds)) for rounds in matches]
    chances = [chance for each in taken for _, _, chance in each]
    return {
        "aimed": rate([aimed for aimed, _, _ in each] for each in taken),
        "aimed_by_chance": sum(chances) / len(chances) if chances else None,
        "hit_rate_aimed": rate([hit for aimed, hit, _ in each if aimed] for each in taken),
        "hit_rate_elsewhere": rate([hit for aimed, hit, _ in each if not aimed] for each in taken),
    }
