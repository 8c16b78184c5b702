"""How the scores of one metric become an estimate with an interval."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from statistics import fmean

import msgspec

from sparring.errors import InputError
from sparring.stats.intervals import Estimate, Share, contrast, difference, share
from sparring.stats.means import grain_of, mean

# The values in each sampling unit, by the unit's name.
Units = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Metric:
    """Describes what a protocol measures. Use `Rate` or `Mean`.

    Attributes:
        name: As given to `score`.
        title: As reports show it. By default, the name.
        unit: What one sampling unit is called, such as `match`.
        kind: What the viewer calls one case of its evidence, such as `attempt`. By default, the name.
        low: The least possible value, if there is one. `high` is the greatest.
        grain: A step by which a score could well have differed. It keeps an interval wide where scores happen to agree.
        pooled: Whether each score counts alike. By default each unit does.
        inferred: Whether only its name is known, so that its values say whether it is a rate.
    """

    name: str
    _: KW_ONLY
    title: str = ""
    unit: str = "item"
    kind: str = ""
    lower_is_better: bool = False
    low: float | None = None
    high: float | None = None
    grain: float | None = None
    pooled: bool = False
    inferred: bool = False

    def __post_init__(self) -> None:
        if not self.bounds[0] < self.bounds[1]:
            raise InputError(f"The metric '{self.name}' needs a `low` that is below its `high`.")

    @property
    def is_rate(self) -> bool:
        return (self.low, self.high) == (0, 1)

    def estimate(self, units: Units, level: float = 0.95) -> Estimate | None:
        """The mean, with an interval over the units."""
        if self.is_rate:
            return share(self._share(units, list(units)), level)
        return self._mean(units, level) if units else None

    def difference(self, first: Units, second: Units, level: float = 0.95) -> Estimate | None:
        """`first` less `second`, paired on their units. If they share under half of them, they count as independent."""
        names = list({**first, **second})
        if not first or not second:
            return None
        if self.is_rate:
            return difference(self._share(first, names), self._share(second, names), level)
        gaps = [fmean(first[name]) - fmean(second[name]) for name in names if name in first and name in second]
        if 2 * len(gaps) < len(names):
            return msgspec.structs.replace(contrast(self._mean(first, level), self._mean(second, level)), n=len(names))
        low, high = self.bounds
        return mean(gaps, self._grain([first, second]), low - high, high - low, level)

    def _share(self, units: Units, names: Sequence[str]) -> Share:
        values = [units.get(name, ()) for name in names]
        if self.pooled:
            return Share.pooled([sum(each) for each in values], [len(each) for each in values])
        return Share.of_units([fmean(each) if each else math.nan for each in values], sum(map(len, values)))

    def _mean(self, units: Units, level: float) -> Estimate:
        return mean([fmean(each) for each in units.values()], self._grain([units]), *self.bounds, level)

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high

    def _grain(self, sides: Sequence[Units]) -> float:
        """The declared grain, or else the whole range, or else the widest gap seen."""
        if self.grain:
            return self.grain
        if self.low is not None and self.high is not None:
            return self.high - self.low  # a rare score may lie at the far end, as a failure does among passes
        return grain_of([value for units in sides for values in units.values() for value in values])


@dataclass(frozen=True, kw_only=True)
class Rate(Metric):
    """A metric whose scores are True or False, or shares from 0 to 1. Reports show it in percent."""

    low: float | None = 0
    high: float | None = 1


@dataclass(frozen=True, kw_only=True)
class Mean(Metric):
    """A metric on any scale, such as dollars or a judge's marks. Give `low` and `high` where the scale has ends."""


def described(declared: Sequence[Metric], values: Mapping[str, Sequence[float | None]]) -> dict[str, Metric]:
    """The declared metrics, and then the others that have `values`, in the order given."""
    metrics = {metric.name: metric for metric in declared}
    metrics |= {name: Metric(name, inferred=True) for name in values if name not in metrics}
    for name, metric in metrics.items():
        if metric.inferred:
            is_rate = all(value is None or 0 <= value <= 1 for value in values.get(name, ()))
            metrics[name] = Rate(name) if is_rate else Mean(name)
    return metrics
