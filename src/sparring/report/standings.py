"""A ranking as a sentence and as curves, readable however many models there are."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sparring.report.conclusion import Conclusion, Tie
from sparring.report.sections import Curves, percent
from sparring.report.sentences import listed, separation, with_interval
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place

_TIES_NAMED, _CURVES_TOGETHER = 2, 4
_FLOOR, _SURELY_GOOD, _NEAR_TOP, _SMALL_GAP = 0.05, 0.7, 0.9, 0.05  # as shares


@dataclass(frozen=True)
class Standing:
    """A ranking, to be put in words. `best` is the score of the first place, and `gap` its lead over the second."""

    title: str
    places: Sequence[Place]
    best: Estimate
    labels: Mapping[str, str]
    shares: bool = True
    digits: int = 0
    gap: Estimate | None = None
    lower_is_better: bool = False

    def sentence(self) -> str:
        """For a ranking that is not the run's main one."""
        return self._leader() + separation(self.places)

    def conclusion(self) -> Conclusion:
        """Who is ahead, whether that could be chance, and what follows."""
        first, *rest = self.places
        if not rest:
            certainty = "chance alone could move this score within its interval. No other model is ranked against it."
            advice = "Open its score in the report to read its cases, failures first. To rank it, add another model."
        elif first.clear_of_next:
            by = f", by {with_interval(self.gap, ' points', self.shares, self.digits)}" if self.gap else ""
            certainty = f"{first.name} is clearly ahead of {rest[0].name}{by}. That is more than chance would give."
            advice = f"Prefer {first.name} for work like this. Open its score in the report to see where it fails."
        else:
            rivals = [place.name for place in rest if place.low == first.low] or [rest[0].name]
            named = " or ".join(rivals) if len(rivals) <= _TIES_NAMED else f"any of {listed(rivals)}"
            certainty = f"there is no clear winner. The data cannot separate {first.name} from {named}."
            advice = self._if_alike()
        is_pass_rate = self.shares and not self.lower_is_better
        if is_pass_rate and self.best.value < _FLOOR:
            advice = "Read some replies. Scores this low mean that the tasks are too hard, or the setup is wrong."
        second = self.best.value - (self.gap.value if self.gap else 0)
        near_top = is_pass_rate and second >= _NEAR_TOP and self.best.low >= _SURELY_GOOD
        return Conclusion([self._leader()], certainty, advice, None if advice else Tie(self.gap, near_top))

    def _if_alike(self) -> str:
        """Advice where the first two are known to be so close that a larger run is not worth its cost."""
        if self.shares and self.gap and (widest := max(-self.gap.low, self.gap.high)) <= _SMALL_GAP:
            return f"Choose by price or speed, since the first two are within {percent(widest)} points of each other."
        return ""

    def _leader(self) -> str:
        leaders = [self.labels.get(place.name, place.name) for place in self.places if place.rank == 1]
        who = " and ".join(leaders) if len(leaders) <= _TIES_NAMED else f"{leaders[0]} and {len(leaders) - 1} others"
        who += ", tied," * (len(leaders) > 1)
        return f"{self.title}: {who} with {with_interval(self.best, '%', self.shares, self.digits)}."


def in_groups(curves: Curves) -> Iterator[Curves]:
    """Series that are in order of rank, a few to a figure, since a dozen lines cannot be told apart."""
    series = curves.estimates
    if len(series) <= _CURVES_TOGETHER:
        yield curves
        return
    span = curves.levels
    size = math.ceil(len(series) / math.ceil(len(series) / _CURVES_TOGETHER))
    for start in range(0, len(series), size):
        group = series[start : start + size]
        yield replace(
            curves, title=f"{curves.title}, places {start + 1} to {start + len(group)}", estimates=group, span=span
        )
