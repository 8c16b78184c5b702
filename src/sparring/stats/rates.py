"""Rates of outcomes that come in groups, with the group as the sampling unit."""

import math
from collections.abc import Iterable, Sequence

from sparring.stats.intervals import Estimate, Share, share


def pooled(units: Iterable[Iterable[float]]) -> Share:
    """Each unit gives its outcomes, from 0 to 1. An empty one keeps its place, so that two shares can be paired."""
    outcomes = [list(unit) for unit in units]
    return Share.pooled([sum(unit) for unit in outcomes], [len(unit) for unit in outcomes])


def rate(units: Iterable[Iterable[float]]) -> Estimate | None:
    """All hits over all outcomes, with a 95% interval over the units."""
    return share(pooled(units))


def share_of(values: Iterable[float]) -> Estimate | None:
    """The mean of one share a unit."""
    return rate([value] for value in values)


def all_pass(units: Iterable[Sequence[float | None]], k: int) -> Estimate | None:
    """pass^k: the chance that all of k trials of a unit pass, over the units that have at least k.

    A trial that is None does not count. A unit that this leaves with fewer than k passes if all the rest do: leaving
    it out would hide its failures, and could put pass^k above pass^1.
    """
    counted = ([value for value in own if value is not None] for own in units if len(own) >= k)
    kept = [own for own in counted if own]
    chances = [math.comb(round(sum(own)), k) / math.comb(len(own), k) if len(own) >= k else min(own) for own in kept]
    return share(Share.of_units(chances, sum(map(len, kept))))
