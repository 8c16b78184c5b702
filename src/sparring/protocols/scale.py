"""What can be sized in a protocol, and how its precision and its time follow from the sizes."""

import abc
import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from sparring.engine.config import Config
from sparring.results.results import Items, Results
from sparring.stats.intervals import Floats
from sparring.stats.power import Sampling, Spread

AnyResults = Results[Any, Any]
Sizes = dict[str, int]
GAP = "gap"  # the key of the difference between two models


class Growth(NamedTuple):
    """The setting by which a run grows in rounds, and its sizes. `is_capped` says that the user set the last.

    Unless it `adds_units`, it only repeats the same ones, as more seeds of a pack do.
    """

    key: str
    sizes: range
    is_capped: bool
    adds_units: bool


class Scale(abc.ABC):
    """A protocol that has one can be planned, and is cut down to fit a budget."""

    keys: ClassVar[tuple[str, ...]]  # the settings by which a user fixes the sizes
    meanings: ClassVar[Mapping[str, str]]  # of the keys of `stated`
    units: ClassVar[str]  # what is sampled
    labels: ClassVar[Mapping[str, str]]  # of the keys of `sampling`
    rank_only: ClassVar[Mapping[str, Any]] = {}  # settings that leave out what a ranking of models does not need
    lean: ClassVar[Mapping[str, Any]] = {}  # more such settings, with which `choose` gets most from each call
    levels: ClassVar[tuple[str, str] | None] = None  # a setting that lists levels of difficulty, and their scores' tag
    assumption: ClassVar[str] = "Scores are assumed to vary as they do where models pass about half of the tasks."

    @abc.abstractmethod
    def ranges(self, config: Config) -> dict[str, range]:
        """The sizes that may be chosen. Raising one must buy nothing twice, and only the first may have many."""

    @abc.abstractmethod
    def sampling(self, config: Config) -> dict[str, Sampling]:
        """How each main score will be measured, with the spread that is assumed for it."""

    @abc.abstractmethod
    def observed(self, results: AnyResults, items: Mapping[str, Items]) -> dict[str, list[Floats]]:
        """A run's scores under the keys of `sampling`, as groups over one list of units. `items` are its own."""

    def assumed(self, config: Config) -> dict[str, Sampling]:
        """As `sampling`, for all that a run's scores could say about another's."""
        return self.sampling(config)

    def chain(self, config: Config, seats: int) -> Mapping[str, float]:
        """The calls of each stage that must wait for one another. `seats` is the most that a model has."""
        return {}

    def live_stages(self, config: Config) -> Collection[str]:
        """The stages that no batch takes, since their calls belong to a conversation or keep a seat."""
        return ()

    def sizes(self, config: Config) -> Sizes:
        """The config's own, under the keys of `ranges`."""
        return {key: getattr(config.settings, key) for key in self.ranges(config)}

    def stated(self, config: Config) -> dict[str, Any]:
        """The settings that spell the design out in a config."""
        return dict(self.sizes(config))

    def fixed_by(self, named: Collection[str]) -> set[str]:
        """The sizes that these settings leave no choice of."""
        return set(named) & set(self.keys)

    def changed(self, config: Config, changes: Mapping[str, Any]) -> Config:
        """The config with other settings."""
        return msgspec.structs.replace(config, settings=msgspec.structs.replace(config.settings, **changes))

    def levels_of(self, config: Config) -> list[int | str]:
        """The levels of difficulty that a run has tasks in."""
        return sorted(set(getattr(config.settings, self.levels[0]))) if self.levels else []

    def is_paired(self, config: Config) -> bool:
        """Whether every model is scored on every sampling unit."""
        return True

    def units_at(self, config: Config, changes: Mapping[str, Any]) -> float:
        """The sampling units that a run would have with other settings."""
        return max(each.units for each in self.sampling(self.changed(config, changes)).values())

    def growth(self, config: Config, own: Mapping[str, Any]) -> Growth | None:
        """How a run grows, if it can. `own` is the table as the user wrote it, and a size named there is the most."""
        for key, sizes in self.ranges(config).items():
            is_capped = key in self.fixed_by(own) or own.get("preset") == "published"
            most = min(self.sizes(config)[key], sizes[-1]) if is_capped else sizes[-1]
            adds_units = self.units_at(config, {key: 1}) < self.units_at(config, {key: max(2, most)})
            return Growth(key, range(min(sizes.start, most), most + 1), is_capped, adds_units or len(sizes) == 1)
        return None

    def size_for(self, config: Config, growth: Growth, units: float) -> int:
        """The least size that gives so many units, or else the greatest."""
        place = bisect.bisect_left(growth.sizes, units, key=lambda size: self.units_at(config, {growth.key: size}))
        return growth.sizes[min(place, len(growth.sizes) - 1)]

    def as_run(self, results: AnyResults) -> Config:
        """The config with the sizes that its run came to."""
        return results.config

    def lengths(self, results: AnyResults) -> dict[tuple[str, str], float]:
        """A run's calls over those assumed, by model and stage, where even an unfinished run shows that."""
        return {}


class ItemScale(Scale):
    """For a protocol whose `items` hold its main score."""

    score: ClassVar[Spread]
    gap: ClassVar[Spread | None] = None  # None where models meet different tasks

    def measured_on(self, models: int, units: float, repeats: float = 1) -> dict[str, Sampling]:
        gap = self.gap or Spread(2 * self.score.between, 2 * self.score.within)
        found = {"score": Sampling(self.score, units, repeats)}
        return found | {GAP: Sampling(gap, units, repeats)} if models > 1 else found

    def stratum(self, unit: str, item: str) -> str:
        """Items that are reported apart, such as those of two games, do not add to each other's spread."""
        return ""

    def observed(self, results: AnyResults, items: Mapping[str, Items]) -> dict[str, list[Floats]]:
        marks: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(lambda: defaultdict(dict))
        units: dict[str, None] = {}
        for model, own in items.items():
            units |= dict.fromkeys(own)
            for unit, scores in own.items():
                for item, score in scores.items():
                    marks[self.stratum(unit, item)][model].setdefault(unit, []).append(score)
        strata = [
            [np.array([[fmean(own.get(unit, [np.nan]))] for unit in units]) for own in models.values()]
            for models in marks.values()
        ]
        columns = [column for stratum in strata for column in stratum]
        paired = [a - b for stratum in strata for a, b in itertools.combinations(stratum, 2)]
        return {"score": columns, GAP: paired if self.gap else [math.sqrt(2) * column for column in columns]}
