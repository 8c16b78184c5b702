"""The cost, time and intervals to expect of a run."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from sparring.engine.config import Config
from sparring.engine.players import Player
from sparring.estimate.pilot import Habit, Pilot
from sparring.estimate.reasoning import may_reason, reasons, without_reasoning
from sparring.models.spec import ModelSpec
from sparring.models.types import Usage
from sparring.protocols.base import Protocol, Scenario
from sparring.protocols.scale import Scale

WAIT_SECONDS, TOKENS_A_SECOND = 1, 50
BATCH_HOURS = 1
_PROGRAM_SECONDS = 0.005


class Work(NamedTuple):
    """Calls of one kind, with the usage, dollars and seconds of each. `dollars` is None without a price."""

    model: str
    stage: str
    calls: float
    usage: Usage
    dollars: float | None
    seconds: float
    batched: bool


def expected_work(design: "Design", scenario: Scenario, guess: Callable[[ModelSpec], bool] = reasons) -> list[Work]:
    """A pilot, or else a `guess` of which models reason, corrects the typical scenario. The other two stay extremes."""
    protocol, config, players, pilot = design.protocol, design.config, design.players, design.pilot
    alike: dict[tuple[str, str, float, float], float] = {}
    for load in protocol.calls(config, scenario) if protocol.calls else ():
        kind = load.model, load.stage, load.input_tokens, load.output_tokens
        alike[kind] = alike.get(kind, 0) + load.calls
    work, scale = [], protocol.scale
    for (model, stage, read, written), calls in alike.items():
        player = players[model]
        habit = pilot.habit(config, model, stage) if scenario == "typical" else Habit()
        if scenario == "typical" and stage not in pilot.habits and not guess(player.spec):
            written = without_reasoning(written)
        read, written = read * habit.input, min(written * habit.output, player.cap or math.inf)
        usage = Usage(round(read), round(written), int(read * habit.cached), int(read * habit.cache_written))
        assumed = _PROGRAM_SECONDS if player.spec.provider == "baseline" else WAIT_SECONDS + written / TOKENS_A_SECOND
        batched = player.spec.batch and scale is not None and stage not in scale.live_stages(config)
        seconds = 3600 * BATCH_HOURS if batched else assumed if habit.seconds is None else habit.seconds
        work.append(Work(model, stage, calls * habit.calls, usage, player.cost(usage, batched), seconds, batched))
    return work


def total_dollars(work: Iterable[Work]) -> float | None:
    costs = [None if each.dollars is None else each.calls * each.dollars for each in work]
    return None if None in costs else sum(filter(None, costs), 0.0)


@dataclass(frozen=True)
class Design:
    """A run of given sizes, with what to expect of it. Each figure is worked out when it is first read."""

    protocol: Protocol[Any, Any]
    config: Config
    players: Mapping[str, Player]
    pilot: Pilot

    @property
    def scale(self) -> Scale:
        assert self.protocol.scale, "only a protocol that has a scale is sized"
        return self.protocol.scale

    def changed(self, changes: Mapping[str, Any]) -> "Design":
        return replace(self, config=self.scale.changed(self.config, changes))

    @cached_property
    def work(self) -> list[Work]:
        return expected_work(self, "typical")

    @cached_property
    def dollars(self) -> float | None:
        return total_dollars(self.work)

    @cached_property
    def dollars_if_reasoning(self) -> float | None:
        """The cost if each model that may reason at length does so."""
        return total_dollars(expected_work(self, "typical", lambda spec: reasons(spec) or may_reason(spec)))

    @property
    def effort(self) -> float:
        """What to keep low: dollars, or tokens where there is no price or nothing to pay."""
        return self.dollars or sum(each.calls * (each.usage.input + each.usage.output) for each in self.work)

    @cached_property
    def seconds(self) -> float:
        """A run takes at least its busiest model's time and its longest chain's, and at most both. This is midway."""
        busy: dict[str, float] = defaultdict(float)
        calls: dict[tuple[str, str], float] = defaultdict(float)
        spent: dict[tuple[str, str], float] = defaultdict(float)
        for each in self.work:
            busy[each.model] += each.calls * each.seconds / self._at_once(each)
            calls[each.model, each.stage] += each.calls
            spent[each.model, each.stage] += each.calls * each.seconds
        slowest: dict[str, float] = defaultdict(float)
        for (model, stage), count in calls.items():
            longer = self.pilot.habit(self.config, model, stage).calls
            slowest[stage] = max(slowest[stage], longer * spent[model, stage] / count if count else 0)
        links = self.scale.chain(self.config, max(player.concurrency for player in self.players.values()))
        bounds = max(busy.values(), default=0.0), sum(count * slowest[stage] for stage, count in links.items())
        return max(bounds) + min(bounds) / 2

    def _at_once(self, work: Work) -> float:
        """A batch holds only as many calls as the budget has room for at their worst."""
        player, budget = self.players[work.model], self.config.budget
        if not work.batched:
            return player.concurrency
        worst = player.worst(0, work.usage.input, batched=True)
        return min(player.open_work, max(1, budget / worst)) if budget and worst else player.open_work

    @cached_property
    def intervals(self) -> dict[str, float]:
        """The half-width of each main score's 95% interval."""
        return {
            key: self.pilot.corrected(key, each).half_width for key, each in self.scale.sampling(self.config).items()
        }

    @property
    def widest(self) -> float:
        return max(self.intervals.values())
