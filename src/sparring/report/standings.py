"""A ranking as a sentence and as curves, readable however many models there are."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sparring.report.conclusion import USE_MODELS, Conclusion, Tie
from sparring.report.sections import Curves, fixed, percent
from sparring.report.sentences import is_vague, listed, with_interval
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place

MOST_NAMED, _CURVES_TOGETHER = 3, 4
_FLOOR, _SURELY_GOOD, _NEAR_TOP, _SMALL_GAP = 0.05, 0.7, 0.9, 0.05  # as shares


@dataclass(frozen=True)
class Standing:
    """A ranking by some `measure`, to be put in words.

    `scores` are those of at least the first `MOST_NAMED` places, and `gap` is the first one's lead over the second.
    `unit` is what was sampled, and `symbol` follows a score that is a share.
    """

    measure: str
    places: Sequence[Place]
    scores: Mapping[str, Estimate]
    labels: Mapping[str, str]
    unit: str
    shares: bool = True
    symbol: str = "%"
    digits: int = 0
    gap: Estimate | None = None
    lower_is_better: bool = False
    programs: Collection[str] = ()

    @property
    def _best(self) -> Estimate:
        return self.scores[self.places[0].name]

    @property
    def _rivals(self) -> list[str]:
        """Those that the first cannot be told from."""
        first, *rest = self.places
        if not rest or first.clear_of_next:
            return []
        return [place.name for place in rest if place.low == first.low] or [rest[0].name]

    def sentence(self) -> str:
        """For a ranking that is not the run's main one."""
        return self._leaders() + self._too_few()

    def conclusion(self) -> Conclusion:
        """Who is ahead, whether that could be chance, and what follows."""
        first, *rest = self.places
        gap = with_interval(self.gap, " points", self.shares, self.digits) if self.gap else ""
        if not rest:
            certainty = "chance alone could move this score within its interval. No other model is ranked against it."
            certainty += self._too_few()
            advice = "Open its score in the report to read its cases, failures first. To rank it, add another model."
        elif rivals := self._rivals:
            named = " or ".join(rivals) if len(rivals) < MOST_NAMED else f"any of {listed(rivals)}"
            certainty = f"the data cannot separate {first.name} from {named}."
            may_be_none = self.gap is not None and self.gap.low <= 0
            certainty += self._too_few() or f" The gap between the first two is {gap}." * may_be_none
            advice = self._if_alike()
        else:
            by = f", by {gap}" * bool(gap)
            certainty = f"{first.name} is clearly ahead of {rest[0].name}{by}. {self._why_clear()}"
            advice = f"Prefer {first.name} for work like this. Open its score in the report to read its cases."
            advice = USE_MODELS if first.name in self.programs else advice
        is_pass_rate = self.shares and not self.lower_is_better
        if is_pass_rate and self._best.value < _FLOOR:
            advice = "Read some replies. Scores this low mean that the tasks are too hard, or the setup is wrong."
        second = self._best.value - (self.gap.value if self.gap else 0)
        near_top = is_pass_rate and second >= _NEAR_TOP and self._best.low >= _SURELY_GOOD
        return Conclusion([self._leaders()], certainty, advice, None if advice else Tie(self.gap, near_top))

    def _if_alike(self) -> str:
        """Advice where the first two are known to be so close that a larger run is not worth its cost."""
        if self.shares and self.gap and (widest := max(-self.gap.low, self.gap.high)) <= _SMALL_GAP:
            return f"Choose by price or speed, since the first two are within {percent(widest)} points of each other."
        return ""

    def _why_clear(self) -> str:
        best, second = self._best, self.scores[self.places[1].name]
        if max(best.low, second.low) < min(best.high, second.high):
            return f"Their own intervals overlap, but the gap is measured on the same {self.unit}s, and so is surer."
        return "That is more than chance would give."

    def _too_few(self) -> str:
        is_open = self.shares and not self.places[0].clear_of_next
        return f" There are too few {self.unit}s to tell." * (is_open and is_vague(self._best))

    def _leaders(self) -> str:
        names = [self.places[0].name, *self._rivals]
        if names[1:]:
            more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
            return f"No clear winner in {self.measure}: {', '.join(map(self._with_score, names[:MOST_NAMED]))}{more}."
        title = f"{'Lowest' if self.lower_is_better else 'Best'} in {self.measure}"
        title = title if self.places[1:] else self.measure[:1].upper() + self.measure[1:]
        score = with_interval(self._best, self.symbol, self.shares, self.digits)
        return f"{title}: {self.labels.get(names[0], names[0])} with {score}."

    def _with_score(self, name: str) -> str:
        value = self.scores[name].value
        score = percent(value) + self.symbol if self.shares else fixed(value, self.digits)
        return f"{self.labels.get(name, name)} {score}"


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
