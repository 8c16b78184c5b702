"""`precision`: grows a run look by look, until the intervals of its main metric are narrow enough."""

import itertools
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from sparring.engine.config import Config
from sparring.errors import InputError
from sparring.estimate.design import Design
from sparring.protocols.base import Protocol
from sparring.results.metrics import Units
from sparring.results.results import Results
from sparring.stats.power import next_look

PRECISION = "precision"  # a key of a config, and of the journal's `meta`
HalfWidth = Annotated[float, msgspec.Meta(ge=0.001, lt=1)]
# A few units can agree by luck, and stopping there would give intervals that cover too little.
FEWEST_TO_STOP = 20


class Precision(msgspec.Struct, frozen=True):
    """The half-width that is `wanted`, and the setting that grows from `first` to at most `most`.

    `is_capped` says that the user set that limit.
    """

    wanted: float
    key: str
    first: int
    most: int
    is_capped: bool

    @classmethod
    def of(cls, wanted: float, protocol: Protocol[Any, Any], config: Config, own: Mapping[str, Any]) -> "Precision":
        """`own` is the protocol's table, as the user wrote it."""
        scale = protocol.scale
        if scale is None or not (growth := scale.growth(config, own)) or not growth.adds_units:
            raise InputError(f"precision: this '{protocol.name}' run has no tasks to add, so it cannot stop at one.")
        first = scale.size_for(config, growth, FEWEST_TO_STOP)
        return cls(wanted, growth.key, first, growth.sizes[-1], growth.is_capped)

    def next_size(self, size: int, half_width: float | None) -> int | None:
        """The size at which to look again, or None to stop."""
        if size >= self.most or half_width is None or half_width <= self.wanted:
            return None
        return min(next_look(size, half_width, self.wanted), self.most)

    def expected_end(self, design: Design) -> int:
        """The size at which the run can be expected to stop."""
        size = self.first
        while more := self.next_size(size, min(design.changed({self.key: size}).intervals.values())):
            size = more
        return size

    def restore(self, table: dict[str, Any]) -> None:
        """Turn a stored table, which has the size that the run came to, back into the one that the user wrote."""
        del table[self.key]
        table |= {PRECISION: self.wanted} | ({self.key: self.most} if self.is_capped else {})

    def outcome(self, half_width: float | None) -> dict[str, Any]:
        return {"wanted": self.wanted, "widest": half_width, "reached": (half_width or 1) <= self.wanted}


def widest(protocol: Protocol[Any, Any], results: Results[Any, Any]) -> float | None:
    """The largest half-width of the models' main scores and of their gaps, as a share of the scale if it has ends."""
    metric, items = protocol.compared(results)
    each: list[Units]
    if protocol.items:
        each = [{unit: list(scores.values()) for unit, scores in own.items()} for own in items.values()]
    else:
        each = [own.units for own in results.where(metric.name).by("model").values()] if results.metrics else []
    estimates = [*map(metric.estimate, each), *itertools.starmap(metric.difference, itertools.combinations(each, 2))]
    span = 1 if metric.low is None or metric.high is None else metric.high - metric.low
    return max(((found.high - found.low) / 2 / span for found in estimates if found), default=None)
