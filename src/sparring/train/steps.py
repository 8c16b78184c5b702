"""One step of GRPO or of SFT, and the record that it leaves."""

import math
import statistics
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from sparring.models.tuning import Passage
from sparring.models.types import Message
from sparring.stats import means
from sparring.stats.intervals import Estimate, Share, share
from sparring.text import derive_seed, shorten
from sparring.train.rollouts import Arena, Rollout
from sparring.train.sampling import temperature_of
from sparring.train.tasks import Task
from sparring.train.workers import Workers

if TYPE_CHECKING:
    from sparring.models.learner import Learner

_LEAST_SPREAD = 1e-4


class Reward(NamedTuple):
    """What a play is trained on, or None to leave it out. Each step's record has the mean of each of `measures`."""

    value: float | None
    measures: Mapping[str, float] = {}


# From a step's number and this worker's plays in it, group after group, to the reward of each.
Rewarder = Callable[[int, Sequence[Rollout]], Awaitable[Sequence[Reward]]]


async def reward_passes(step: int, rollouts: Sequence[Rollout]) -> list[Reward]:
    """1 for a pass and 0 for a failure."""
    return [Reward(rollout.passed) for rollout in rollouts]


class Tally(msgspec.Struct):
    """How plays and their replies ended, and the first crash among them."""

    endings: dict[str, int] = {}
    outcomes: dict[str, int] = {}
    crash: str = ""

    @classmethod
    def of(cls, rollout: Rollout) -> "Tally":
        crash = f"{rollout.task.name}: {shorten(rollout.error, 300)}" if rollout.ending == "crashed" else ""
        return cls({rollout.ending: 1}, Counter(outcome.value for outcome in rollout.outcomes), crash)

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        endings, outcomes, crash = Counter[str](), Counter[str](), ""
        for tally in tallies:
            endings.update(tally.endings)
            outcomes.update(tally.outcomes)
            crash = crash or tally.crash
        return cls(dict(endings), dict(outcomes), crash)


class Step(msgspec.Struct):
    """`tokens` are the model's own, and `mixed` counts the groups whose rewards differed: only those teach."""

    step: int
    loss: float
    tokens: int
    updated: bool
    mixed: int = 0
    measures: dict[str, Estimate] = {}
    tally: Tally = msgspec.field(default_factory=Tally)


class _Scored(NamedTuple):
    measures: dict[str, float]
    tokens: int
    tally: Tally


def advantages(rewards: Sequence[float | None]) -> list[float]:
    """Each reward less its group's mean, over the group's deviation. A missing one neither counts nor teaches."""
    known = [reward for reward in rewards if reward is not None]
    if len(set(known)) < 2:
        return [0.0] * len(rewards)
    mean, spread = statistics.fmean(known), statistics.stdev(known) + _LEAST_SPREAD
    return [0.0 if reward is None else (reward - mean) / spread for reward in rewards]


async def grpo_step(
    learner: "Learner",
    arena: Arena,
    workers: Workers,
    step: int,
    tasks: Sequence[Task],
    group: int,
    seed: int,
    rewarder: Rewarder,
) -> Step:
    """Play each task `group` times, and move toward the plays that beat their group.

    There is one update for each batch of samples, so the ratio that GRPO clips is always 1.
    """
    mine = [task for task in workers.share(tasks) for _ in range(group)]
    rollouts = await arena.play(mine, derive_seed("step", seed, step, workers.rank))
    pairs = zip(rollouts, await rewarder(step, rollouts), strict=True)
    rewards = [reward if _counts(rollout, reward) else Reward(None) for rollout, reward in pairs]
    scored = workers.gather([_scored(*pair) for pair in zip(rollouts, rewards, strict=True)])
    groups = [scored[start : start + group] for start in range(0, len(scored), group)]
    tokens = sum(play.tokens for play in scored)

    weighted = []
    for start in range(0, len(rollouts), group):
        edges = advantages([reward.value for reward in rewards[start : start + group]])
        for rollout, edge in zip(rollouts[start : start + group], edges, strict=True):
            weighted += [(passage, edge / tokens) for passage in rollout.passages if edge]
    loss, updated = _learn(learner, workers, weighted, temperature_of(arena.spec))
    mixed = sum(any(advantages([play.measures.get("reward") for play in plays])) for plays in groups)
    return Step(step, loss, tokens, updated, mixed, _measures(groups), Tally.total(play.tally for play in scored))


def sft_step(
    learner: "Learner", workers: Workers, step: int, conversations: Sequence[Sequence[Message]], last_turn_only: bool
) -> Step:
    """Lower the mean loss of the assistant's tokens. A turn that does not fit the context is left out, never cut."""
    encoded = [learner.passages(conversation, last_turn_only) for conversation in workers.share(conversations)]
    passages = [passage for found, _ in encoded for passage in found]
    tokens = sum(workers.gather([sum(passage.own) for passage in passages]))
    too_long = sum(workers.gather([count for _, count in encoded]))
    loss, updated = _learn(learner, workers, [(passage, 1 / tokens) for passage in passages], 1.0)
    return Step(step, loss, tokens, updated, tally=Tally(outcomes={"too_long": too_long} if too_long else {}))


def _learn(
    learner: "Learner", workers: Workers, weighted: Sequence[tuple[Passage, float]], temperature: float
) -> tuple[float, bool]:
    """The loss, and whether there was any. Without one, momentum alone must not move the weights."""
    losses = workers.gather([learner.accumulate(weighted, temperature)] if weighted else [])
    if losses:
        workers.add_up(learner.gradients())
        learner.update()
    return math.fsum(losses), bool(losses)


def _counts(rollout: Rollout, reward: Reward) -> bool:
    return rollout.passed is not None and reward.value is not None and math.isfinite(reward.value)


def _scored(rollout: Rollout, reward: Reward) -> _Scored:
    measures = {"pass": rollout.passed, "reward": reward.value, **reward.measures}
    known = {name: float(value) for name, value in measures.items() if value is not None and math.isfinite(value)}
    return _Scored(known, 0 if reward.value is None else rollout.tokens, Tally.of(rollout))


def _measures(groups: Sequence[Sequence[_Scored]]) -> dict[str, Estimate]:
    """The plays of a task are alike, so the task is the sampling unit."""
    found = {}
    for name in dict.fromkeys(name for plays in groups for play in plays for name in play.measures):
        values = [[play.measures[name] for play in plays if name in play.measures] for plays in groups]
        flat, units = [value for each in values for value in each], [statistics.fmean(v) for v in values if v]
        bounded = share(Share.of_units(units, len(flat))) if all(0 <= value <= 1 for value in flat) else None
        found[name] = bounded or means.mean(units, means.grain_of(flat))
    return found
