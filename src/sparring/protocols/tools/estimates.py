"""The calls, tokens and precision to expect. The prompts are measured, and the lengths of episodes assumed."""

import math
from collections.abc import Collection, Iterator, Mapping
from statistics import fmean
from typing import ClassVar

import msgspec

from sparring.domains.sequences import BATCH
from sparring.protocols.base import Load, Scenario
from sparring.protocols.scale import GAP, ItemScale, Sizes
from sparring.protocols.tools.episode import AGENT, USER
from sparring.protocols.tools.inputs import ToolsConfig
from sparring.protocols.tools.renewal.workshop import CHECK, HARDEN, JUDGE, STATE_SHOWN, VERIFY, VERIFY_USER, WRITE
from sparring.protocols.tools.users import REVIEW
from sparring.stats.power import Sampling, Spread

# The user's turns, the agent's tool calls for each reference call, and the tokens of a reply and of a tool's result.
_HABITS: dict[Scenario, tuple[int, float, int, int]] = {
    "low": (2, 0.5, 10, 20),
    "typical": (5, 1.3, 250, 300),
    "high": (10, 3, 2000, 1500),
}
_DRAFTS: dict[Scenario, float] = {"low": 1, "typical": 1.5, "high": 6}  # for each written task
# The verifier's calls over an agent's on a given task. A written one is twice as long, but calls can go together.
_VERIFYING: dict[Scenario, float] = {"low": 0.5, "typical": 0.75, "high": 2}


def _count(config: ToolsConfig) -> int:
    return len(config.sources.domain.tasks[: config.settings.count])


def _agent_calls(config: ToolsConfig, scenario: Scenario) -> float:
    turns, calls, _, _ = _HABITS[scenario]
    length = fmean(len(task.actions) for task in config.sources.domain.tasks)
    return min(turns - 1 + calls * length, config.settings.max_steps)


def expected_calls(config: ToolsConfig, scenario: Scenario) -> Iterator[Load]:
    (turns, _, reply, result), sources, calls = _HABITS[scenario], config.sources, _agent_calls(config, scenario)
    settings = config.settings
    hardened = _count(config) * (settings.harden == "all")
    episodes = (_count(config) + hardened + 2 * settings.write) * settings.trials  # a written task is twice as long
    opening = len(msgspec.json.encode([sources.domain.policy, sources.domain.tools])) / 3.6
    for agent in sources.agents:
        yield Load(agent, AGENT, episodes * calls, opening + calls / 2 * (50 + result), reply)
        yield Load(sources.user, USER, episodes * turns, 300 + turns * 60, reply / 2)
        if sources.reviewer:
            yield Load(sources.reviewer, REVIEW, episodes / 2, 300 + turns * 120, reply)
    if sources.writer and sources.verifier:
        tries, state = _DRAFTS[scenario], min(len(sources.domain.module.db), STATE_SHOWN) / 3
        written, harder = settings.write * tries, (hardened + settings.write * bool(settings.harden)) * min(tries, 2)
        yield Load(sources.writer, JUDGE, math.ceil(settings.samples / BATCH) * bool(written), opening + 1200, reply)
        yield Load(sources.writer, WRITE, written, opening + state, 600 + 4 * reply)
        yield Load(sources.writer, HARDEN, harder, opening + state, 600 + 4 * reply)
        yield Load(sources.verifier, CHECK, written + harder, opening + state, reply)
        yield Load(
            sources.verifier,
            VERIFY,
            (written + harder) * _VERIFYING[scenario] * calls,
            opening + calls * (50 + result),
            reply,
        )
        yield Load(sources.user, VERIFY_USER, (written + harder) * turns, 300 + turns * 60, reply / 2)


class ToolsScale(ItemScale):
    keys = ("count", "trials")
    meanings: ClassVar = {"count": "tasks", "trials": "episodes of each agent on each task"}
    units = "tasks"
    labels: ClassVar = {"score": "an agent's pass rate", GAP: "the gap between two agents"}
    lean: ClassVar = {"trials": 1}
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
