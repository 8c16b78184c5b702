"""Rates of outcomes that come in groups, with the group as the sampling unit."""

from collections.abc import Iterable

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
