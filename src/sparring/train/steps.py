"""One step of GRPO or of SFT, and the record that it leaves."""

import math
import statistics
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

import msgspec

from sparring.stats import means
from sparring.stats.intervals import Estimate, Share, share
from sparring.text import shorten
from sparring.train.material import Conversation
from sparring.train.replica import Replica
from sparring.train.rollouts import Rollout
from sparring.train.sampling import temperature_of
from sparring.train.tasks import Task

STEPS = "steps"  # the scope below which each step has its own, with its record and the evaluations that follow it
_LEAST_SPREAD = 1e-4


class Reward(NamedTuple):
    """What a play is trained on, or None to leave it out. Each step's record has the mean of each of `measures`."""

    value: float | None
    measures: Mapping[str, float] = {}


# From a step's number and its plays, group after group, to the reward of each.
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
    def of(cls, rollouts: Sequence[Rollout]) -> "Tally":
        outcomes = Counter(outcome.value for rollout in rollouts for outcome in rollout.outcomes)
        crashes = (f"{each.task.name}: {shorten(each.error, 300)}" for each in rollouts if each.ending == "crashed")
        return cls(Counter(rollout.ending for rollout in rollouts), outcomes, next(crashes, ""))

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        endings, outcomes, crash = Counter[str](), Counter[str](), ""
        for tally in tallies:
            endings.update(tally.endings)
            outcomes.update(tally.outcomes)
            crash = crash or tally.crash
        return cls(dict(endings), dict(outcomes), crash)


class Step(msgspec.Struct):
    """`tokens` are the model's own, and `mixed` counts the groups whose rewards differed: only those teach.

    `kl` is the mean divergence of a token from the starting model. Only an update with a KL penalty measures it.
    """

    stored_as: ClassVar[str] = "TrainingStep"

    step: int
    loss: float
    tokens: int
    updated: bool
    mixed: int = 0
    measures: dict[str, Estimate] = {}
    tally: Tally = msgspec.field(default_factory=Tally)
    kl: float | None = None


class Plays(msgspec.Struct):
    """Some plays of an evaluation, each 1, 0, or None for a crash."""

    passes: list[float | None]
    tally: Tally


def advantages(rewards: Sequence[float | None]) -> list[float]:
    """Each reward less its group's mean, over the group's deviation. A missing one neither counts nor teaches."""
    known = [reward for reward in rewards if reward is not None]
    if len(set(known)) < 2:
        return [0.0] * len(rewards)
    mean, spread = statistics.fmean(known), statistics.stdev(known) + _LEAST_SPREAD
    return [0.0 if reward is None else (reward - mean) / spread for reward in rewards]


async def grpo_step(replica: Replica, step: int, tasks: Sequence[Task], seed: int, rewarder: Rewarder) -> Step:
    """Play each task `group` times, and move toward the plays that beat their group.

    There is one update for each batch of samples, so the ratio that GRPO clips is always 1.
    """
    size, beta = replica.blueprint.settings.group, replica.blueprint.settings.kl
    rollouts = await replica.everywhere(Replica.play, tasks, size, "step", seed, step)
    rewards = await rewarder(step, rollouts)
    plays = [(rollout, _measures(rollout, reward)) for rollout, reward in zip(rollouts, rewards, strict=True)]
    groups = [plays[start : start + size] for start in range(0, len(plays), size)]
    tokens = sum(rollout.tokens for rollout, measures in plays if "reward" in measures)
    weighted, mixed = [], 0
    for group in groups:
        edges = advantages([measures.get("reward") for _, measures in group])
        rewarded = [(each, edge) for (each, measures), edge in zip(group, edges, strict=True) if "reward" in measures]
        weighted.append([(passage, edge / (tokens or 1)) for each, edge in rewarded for passage in each.passages])
        mixed += any(edges)
    updated = any(weight for group in weighted for _, weight in group)
    loss, kl = 0.0, None
    if updated:  # with nothing to learn from, momentum alone must not move the weights
        temperature = temperature_of(replica.blueprint.spec)
        losses = await replica.everywhere(Replica.learn, weighted, temperature, beta / tokens)
        loss = math.fsum(each.value for each in losses)
        kl = math.fsum(each.divergence for each in losses) / tokens if beta else None
    measured = _means([[measures for _, measures in group] for group in groups])
    return Step(step, loss, tokens, updated, mixed, measured, Tally.of(rollouts), kl)


async def sft_step(replica: Replica, step: int, conversations: Sequence[Conversation]) -> Step:
    """Lower the mean loss of the assistant's tokens. A turn that does not fit the context is left out, never cut."""
    encoded = [replica.learner.passages(each, replica.blueprint.settings.last_turn_only) for each in conversations]
    tokens = sum(sum(passage.own) for passages, _ in encoded for passage in passages)
    too_long = sum(count for _, count in encoded)
    weighted = [[(passage, 1 / tokens) for passage in passages] for passages, _ in encoded]
    tally = Tally(outcomes={"too_long": too_long} if too_long else {})
    losses = await replica.everywhere(Replica.learn, weighted, 1.0, 0.0) if any(weighted) else []
    return Step(step, math.fsum(each.value for each in losses), tokens, any(weighted), tally=tally)


def _measures(rollout: Rollout, reward: Reward) -> dict[str, float]:
    """What is known of a play. One that crashed has no reward, whatever the rewarder says."""
    measures = {"pass": rollout.passed}
    if rollout.passed is not None and reward.value is not None and math.isfinite(reward.value):
        measures |= {"reward": reward.value, **reward.measures}
    return {name: float(value) for name, value in measures.items() if value is not None and math.isfinite(value)}


def _means(groups: Sequence[Sequence[Mapping[str, float]]]) -> dict[str, Estimate]:
    """The plays of a task are alike, so the task is the sampling unit."""
    found = {}
    for name in dict.fromkeys(name for plays in groups for play in plays for name in play):
        values = [[play[name] for play in plays if name in play] for plays in groups]
        flat, units = [value for each in values for value in each], [statistics.fmean(v) for v in values if v]
        bounded = share(Share.of_units(units, len(flat))) if all(0 <= value <= 1 for value in flat) else None
        found[name] = bounded or means.mean(units, means.grain_of(flat))
    return found
