"""What an earlier run measured, as corrections to what is assumed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sparring.engine.accounts import mean_usage
from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.protocols.base import Load, Protocol
from sparring.protocols.scale import AnyResults, Scale
from sparring.stats.power import Sampling, Spread, measured_spread

# The assumed spread counts as this many units, so that a pilot in which all agree promises no certainty.
_PRIOR_UNITS = 2


class Habit(NamedTuple):
    """Calls and tokens over those assumed, the shares of input that a cache served and stored, and a call's time."""

    calls: float = 1.0
    input: float = 1.0
    output: float = 1.0
    cached: float = 0.0
    cache_written: float = 0.0
    seconds: float | None = None


class Correction(NamedTuple):
    """Each variance over the assumed one, and the units that this rests on."""

    between: float
    within: float
    units: int


@dataclass(frozen=True)
class Pilot:
    """With no pilot, the empty one corrects nothing."""

    habits: Mapping[str, Mapping[str, Habit]] = field(default_factory=dict)  # by stage, then by the model's name
    corrections: Mapping[str, Correction] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)  # provider/model by name, without programs
    complete: bool = False
    programs: bool = False

    def peers(self, name: str, model: str) -> list[str]:
        """The pilot's names for a model."""
        same = [other for other, its in self.models.items() if its == model]
        return [name] if name in same else same

    def habit(self, config: Config, player: str, stage: str) -> Habit:
        """A model that the pilot lacks gets the mean of those that it has."""
        name, known = config.names[player], self.habits.get(stage)
        if not known or config.models[name].provider == "baseline":
            return Habit()
        habits = [known[peer] for peer in self.peers(name, config.models[name].model) if peer in known]
        return Habit._make(map(_mean, zip(*(habits or known.values()), strict=True)))

    def corrected(self, key: str, sampling: Sampling) -> Sampling:
        if (found := self.corrections.get(key)) is None:
            return sampling
        between, within = sampling.spread
        return sampling._replace(spread=Spread(between * found.between, within * found.within))


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


class _Ending(msgspec.Struct):
    complete: bool = False


def measure(protocol: Protocol[Any, Any], scale: Scale, results: AnyResults) -> Pilot:
    journal, config = results.journal, scale.as_run(results)
    complete = (journal.meta("execution", _Ending) or _Ending()).complete
    models = {name: spec.model for name, spec in config.models.items() if spec.provider != "baseline"}
    habits = _habits(
        protocol.calls(config, "typical") if protocol.calls else (), journal, complete, scale.lengths(results)
    )
    by_stage: dict[str, dict[str, Habit]] = defaultdict(dict)
    for (player, stage), habit in habits.items():
        if config.names[player] in models:
            by_stage[stage][config.names[player]] = habit
    return Pilot(by_stage, _corrections(protocol, scale, results, config), models, complete, bool(config.programs))


def _habits(
    loads: Iterable[Load], journal: Journal, complete: bool, lengths: Mapping[tuple[str, str], float]
) -> dict[tuple[str, str], Habit]:
    """As ratios, which carry over to other sizes and to a mix of other tasks."""
    assumed: dict[tuple[str, str], Any] = defaultdict(lambda: np.zeros(3))
    for load in loads:
        if load.calls:
            assumed[load.model, load.stage] += load.calls * np.array([1, load.input_tokens, load.output_tokens])
    habits = dict.fromkeys(assumed, Habit(calls=0.0)) if complete else {}
    for model, stage, count, read, written, cached, stored, seconds in mean_usage(journal):
        if (model, stage) not in assumed:
            continue
        calls, inputs, outputs = map(float, assumed[model, stage])
        habit = Habit(lengths.get((model, stage), count / calls if complete else 1.0), seconds=seconds)
        if read:  # a server may report no usage
            habit = habit._replace(input=read * calls / inputs, output=written * calls / outputs)
            habit = habit._replace(cached=(cached or 0) / read, cache_written=(stored or 0) / read)
        habits[model, stage] = habit
    return habits


def _corrections(
    protocol: Protocol[Any, Any], scale: Scale, results: AnyResults, config: Config
) -> dict[str, Correction]:
    observed, corrections = scale.observed(results, protocol.shares(results)), {}
    for key, assumed in scale.assumed(config).items():
        if spread := measured_spread(observed[key], assumed):
            units = int((~np.isnan(np.hstack(observed[key]))).any(axis=1).sum())
            between, within = (
                (units * (seen / usual if usual else 1) + _PRIOR_UNITS) / (units + _PRIOR_UNITS)
                for seen, usual in zip(spread, assumed.spread, strict=True)
            )
            corrections[key] = Correction(between, within, units)
    return corrections
