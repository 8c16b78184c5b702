"""A verifiers taskset: a pack played in Sparring's sandbox, or event histories.

verifiers finds a taskset by a top-level name, so `sparring_taskset` exports these classes again.
"""

from collections.abc import Iterator
from typing import Any

import aiohttp
import msgspec

from sparring.adapters.extras import require
from sparring.adapters.histories import history_samples
from sparring.adapters.playing import Reply, SharedSandbox, pack_instances, system_prompt
from sparring.models.faults import classify
from sparring.models.types import Outcome
from sparring.play.environment import Environment
from sparring.protocols.history.samples import same_answer

with require("verifiers"):
    import verifiers.v1 as vf
    from verifiers.v1.dialects.chat import message_to_wire

__all__ = ["SparringConfig", "SparringEnv", "SparringHarness", "SparringTaskset"]

_OWN_FAILURES = (Outcome.TOO_LONG, Outcome.REFUSED)


class SparringConfig(vf.TasksetConfig):  # type: ignore[misc]
    pack: str | None = None
    """A pack, one environment's folder, or `bundled`. Without it, the tasks are event histories."""
    seeds: int = 4
    """Instances of each environment."""
    hinted: bool = False
    """Show each environment's hint."""
    check: bool = True
    """Refuse a pack that fails the checks of `sparring check`."""
    seed: int = 0
    """The same seed gives the tasks of `sparring duel` or `sparring history`."""
    tiers: list[int] | None = None
    """Of histories, from 1 to 5. All by default."""
    count: int | None = None
    """Histories in each tier: 42 by default, or all of a file's."""
    worlds: list[str] | None = None
    """Names of installed worlds, or folders that hold a world.py. All installed ones by default."""
    samples: str | None = None
    """A file that `sparring generate` wrote, in place of new histories."""


class SparringData(vf.TaskData):  # type: ignore[misc]
    """A history has its `answer`. An instance carries its environment, since workers may not share a disk."""

    answer: str | None = None
    environment: dict[str, Any] | None = None
    seed: int = 0


class SparringTask(vf.Task[SparringData, vf.State, vf.TaskConfig]):  # type: ignore[misc]
    pass


class SparringTaskset(vf.Taskset[SparringTask, SparringConfig]):  # type: ignore[misc]
    def load(self) -> Iterator[SparringTask]:
        rows = _instances(self.config) if self.config.pack else _histories(self.config)
        return (SparringTask(data, self.config.task) for data in rows)


def _instances(config: SparringConfig) -> Iterator[SparringData]:
    for environment, seed in pack_instances(config.pack or "", config.seeds, config.seed, config.check):
        played = msgspec.structs.asdict(environment) | {"hint": "", "policy": None}
        system = system_prompt(environment, config.hinted)
        yield SparringData(name=f"{environment.name}/{seed}", system_prompt=system, environment=played, seed=seed)


def _histories(config: SparringConfig) -> Iterator[SparringData]:
    for sample in history_samples(config.tiers or (), config.count, config.worlds or (), config.seed, config.samples):
        yield SparringData(name=sample.id, prompt=sample.messages, answer=sample.answer)


class SparringHarness(vf.Harness[vf.HarnessConfig]):  # type: ignore[misc]
    """One chat call a turn, from this process. The stock harnesses install a program, and start it for each turn."""

    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        system, prompt = self.resolve_prompt(data)
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else map(message_to_wire, prompt)
        body = {"model": ctx.model, "messages": [*[{"role": "system", "content": system}] * bool(system), *messages]}
        headers, patient = {"Authorization": f"Bearer {secret}"}, aiohttp.ClientTimeout()
        async with aiohttp.request(
            "POST", f"{endpoint}/chat/completions", json=body, headers=headers, timeout=patient
        ) as response:
            said = await response.text()
        if not response.ok and (kind := classify(response.status, said).kind) in _OWN_FAILURES:
            trace.stop(kind)  # a loss, and no error
        return vf.ProgramResult(0, "", "") if response.ok else vf.ProgramResult(1, "", said)


class SparringEnvConfig(vf.EnvConfig):  # type: ignore[misc]
    # Nothing runs in the runtime. verifiers' own default is a rented machine, reached through a public tunnel.
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class SparringEnv(vf.Env[SparringEnvConfig]):  # type: ignore[misc]
    """The reward `passed` is 1 or 0. A rollout whose provider or environment failed has an error, and no reward."""

    def __init__(self, config: SparringEnvConfig) -> None:
        super().__init__(config)
        self._sandbox = SharedSandbox()

    async def run(self, task: SparringTask, agents: vf.Agents) -> None:
        async with agents.agent.interaction(task) as interaction:
            passed = await (self._play if task.data.environment else _answer)(task.data, interaction)
            if not interaction.trace.errors:
                interaction.trace.record_reward("passed", float(passed), 1.0)

    async def _play(self, data: SparringData, interaction: vf.Interaction) -> bool:
        with self._sandbox.episode(msgspec.convert(data.environment, Environment)) as episode:
            await episode.start(data.seed)
            while not episode.stop and (reply := await _ask(interaction, episode.observation)):
                await episode.step(reply.answer, reply.outcome)
        return episode.won


async def _answer(data: SparringData, interaction: vf.Interaction) -> bool:
    given = reply.answer if (reply := await _ask(interaction, None)) else None
    asked = [message_to_wire(message) for message in data.prompt]
    return bool(given and data.answer and same_answer(given, data.answer, asked))


async def _ask(interaction: vf.Interaction, message: str | None) -> Reply | None:
    """None if the rollout ended instead."""
    segment = await interaction.turn(message)
    if segment.terminated:
        return None
    cut = interaction.trace.calls[-1].finish_reason == "length"
    return Reply(segment.last_reply, Outcome.TRUNCATED if cut else Outcome.ANSWERED)
