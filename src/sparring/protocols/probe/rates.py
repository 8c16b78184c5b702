"""Rates of rounds, with the match as the sampling unit."""

from collections.abc import Iterable

from sparring.stats.intervals import Estimate, Share, share


def pooled(units: Iterable[Iterable[float]]) -> Share:
    """Each unit gives the outcomes of its rounds."""
    outcomes = [list(unit) for unit in units]
    return Share.pooled([sum(unit) for unit in outcomes], [len(unit) for unit in outcomes])


def rate(units: Iterable[Iterable[float]]) -> Estimate | None:
    return share(pooled(units))
