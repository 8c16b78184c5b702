"""The calls, tokens and precision to expect. The prompts are measured, and the lengths of episodes assumed."""

from collections.abc import Collection, Iterator, Mapping
from statistics import fmean
from typing import ClassVar

import msgspec

from sparring.protocols.base import Load, Scenario
from sparring.protocols.scale import GAP, ItemScale, Sizes
from sparring.protocols.tools.episode import AGENT, USER
from sparring.protocols.tools.inputs import ToolsConfig
from sparring.protocols.tools.users import REVIEW
from sparring.stats.power import Sampling, Spread

# The user's turns, the agent's tool calls for each reference call, and the tokens of a reply and of a tool's result.
_HABITS: dict[Scenario, tuple[int, float, int, int]] = {
    "low": (2, 0.5, 10, 20),
    "typical": (5, 1.3, 250, 300),
    "high": (10, 3, 2000, 1500),
}


def _count(config: ToolsConfig) -> int:
    return len(config.sources.domain.tasks[: config.settings.count])


def _agent_calls(config: ToolsConfig, scenario: Scenario) -> float:
    turns, calls, _, _ = _HABITS[scenario]
    return min(
        turns - 1 + calls * fmean(len(task.actions) for task in config.sources.domain.tasks), config.settings.max_steps
    )


def expected_calls(config: ToolsConfig, scenario: Scenario) -> Iterator[Load]:
    (turns, _, reply, result), sources, calls = _HABITS[scenario], config.sources, _agent_calls(config, scenario)
    episodes = _count(config) * config.settings.trials
    opening = len(msgspec.json.encode([sources.domain.policy, sources.domain.tools])) / 3.6
    for agent in sources.agents:
        yield Load(agent, AGENT, episodes * calls, opening + calls / 2 * (50 + result), reply)
        yield Load(sources.user, USER, episodes * turns, 300 + turns * 60, reply / 2)
        if sources.reviewer:
            yield Load(sources.reviewer, REVIEW, episodes / 2, 300 + turns * 120, reply)


class ToolsScale(ItemScale):
    keys = ("count", "trials")
    meanings: ClassVar = {"count": "tasks", "trials": "episodes of each agent on each task"}
    units = "tasks"
    labels: ClassVar = {"score": "an agent's pass rate", GAP: "the gap between two agents"}
    score, gap = Spread(0.12, 0.12), Spread(0.08, 0.24)

    def ranges(self, config: ToolsConfig) -> dict[str, range]:
        most = len(config.sources.domain.tasks)
        return {"count": range(min(2, most), most + 1), "trials": range(1, 9)}

    def sizes(self, config: ToolsConfig) -> Sizes:
        return {"count": _count(config), "trials": config.settings.trials}

    def sampling(self, config: ToolsConfig) -> dict[str, Sampling]:
        return self.measured_on(len(config.sources.agents), _count(config), config.settings.trials)

    def chain(self, config: ToolsConfig, seats: int) -> Mapping[str, float]:
        return {AGENT: _agent_calls(config, "typical"), USER: _HABITS["typical"][0]}

    def live_stages(self, config: ToolsConfig) -> Collection[str]:
        return AGENT, USER
