"""The Inspect AI tasks `sparring/history` and `sparring/pack`.

Inspect imports this file whenever it starts, so the rest of Sparring is imported only when a task is built.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sparring.adapters.extras import require

with require("inspect"):
    from inspect_ai import Task, task
    from inspect_ai.dataset import MemoryDataset, Sample
    from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser, ModelOutput
    from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver

if TYPE_CHECKING:
    from sparring.adapters.playing import Reply

__all__ = ["history", "pack"]

_MESSAGES = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}
_OUTCOMES = {"max_tokens": "truncated", "content_filter": "refused", "model_length": "too_long"}
_WON = "sparring:won"


@task  # type: ignore[untyped-decorator]
def history(
    tiers: int | list[int] | None = None,
    count: int | None = None,
    worlds: str | list[str] | None = None,
    seed: int = 0,
    samples: str | None = None,
) -> Task:
    """Questions on long, self-correcting event logs, marked by value.

    Args:
        tiers: From 1 to 5, for about 7, 25, 90, 330 or 1,200 events. All by default.
        count: Samples in each tier: 42 by default, or all of a file's.
        worlds: Names of installed worlds, or folders that hold a world.py. All installed ones by default.
        seed: The same seed gives the samples of `sparring history`.
        samples: A file that `sparring generate` wrote, in place of new samples.
    """
    from sparring.adapters.histories import history_samples

    rows = [
        Sample(
            [_MESSAGES[message["role"]](content=message["content"]) for message in each.messages],
            target=each.answer,
            id=each.id,
            metadata={"world": each.world, "tier": each.tier, "family": each.family, "events": each.events},
        )
        for each in history_samples([int(tier) for tier in _listed(tiers)], count, _listed(worlds), seed, samples)
    ]
    return Task(MemoryDataset(rows, name="history"), scorer=by_value())


@task  # type: ignore[untyped-decorator]
def pack(path: str = "bundled", seeds: int = 4, seed: int = 0, hinted: bool = False, check: bool = True) -> Task:
    """Text environments, played by a duel's rules in Sparring's sandbox.

    Args:
        path: A pack, one environment's folder, or `bundled`.
        seeds: Instances of each environment.
        seed: The same seed gives the instances of `sparring duel`.
        hinted: Show each environment's hint.
        check: Refuse a pack that fails the checks of `sparring check`.
    """
    from sparring.adapters.playing import pack_instances

    rows = [
        Sample(
            f"{environment.name}, seed {played}",
            id=f"{environment.name}/{played}",
            metadata={"environment": environment.name, "author": environment.author, "seed": played},
        )
        for environment, played in pack_instances(str(path), seeds, seed, check)
    ]
    return Task(
        MemoryDataset(rows, name=str(path)), solver=play(str(path), hinted), scorer=won(), continue_on_fail=True
    )


@solver  # type: ignore[untyped-decorator]
def play(path: str, hinted: bool) -> Solver:
    """An environment that fails makes its sample an error, and never a loss."""
    from sparring.adapters.playing import SharedSandbox, pack_instances, system_prompt

    environments = {each.name: each for each, _ in pack_instances(path, 1, 0, check=False)}
    sandbox = SharedSandbox()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        environment = environments[state.metadata["environment"]]
        state.messages = [ChatMessageSystem(content=system_prompt(environment, hinted))]
        with sandbox.episode(environment) as episode:
            await episode.start(state.metadata["seed"])
            while not episode.stop:
                state.messages.append(ChatMessageUser(content=episode.observation))
                state = await generate(state)
                reply = _reply(state.output)
                await episode.step(reply.answer, reply.outcome)
        state.store.set(_WON, episode.won)
        return state

    return solve


# Plays of one environment rise and fall together, so the environment is the sampling unit.
@scorer(metrics=[accuracy(), stderr(cluster="environment")])  # type: ignore[untyped-decorator]
def won() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=CORRECT if state.store.get(_WON) else INCORRECT)

    return score


@scorer(metrics=[accuracy(), stderr()])  # type: ignore[untyped-decorator]
def by_value() -> Scorer:
    from sparring.protocols.history.samples import same_answer

    async def score(state: TaskState, target: Target) -> Score:
        given = _reply(state.output).answer
        asked = [{"role": message.role, "content": message.text} for message in state.input]
        return Score(value=CORRECT if given and same_answer(given, target.text, asked) else INCORRECT, answer=given)

    return score


def _reply(output: ModelOutput) -> "Reply":
    from sparring.adapters.playing import Reply
    from sparring.models.types import Outcome

    if output.empty:
        return Reply("")
    return Reply(output.completion, Outcome(_OUTCOMES.get(output.stop_reason, "answered")))


def _listed(value: str | int | Sequence[Any] | None) -> list[Any]:
    """Inspect reads `-T tiers=1` as one value, and `-T tiers=1,2` as a list of strings."""
    return [] if value is None else [value] if isinstance(value, str | int) else list(value)
