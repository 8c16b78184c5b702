"""Scored conversations, in the one shape that every protocol's training data is made from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sparring.results.results import Results


class Rollout(NamedTuple):
    """`call` is the conversation's last. The reward was earned by its first `counted` turns, or else by all.

    Where the system message may hold help that a learner will not have, such as a hint, `plain_system` is that message
    without it, and `moves` holds each turn's reply, cut down to its move.
    """

    call: int
    reward: float | None
    won: bool
    plain_system: str | None = None
    moves: Sequence[str] = ()
    counted: int | None = None


class Group(NamedTuple):
    """The rollouts on one instance of a task, such as one seed of one version of an environment."""

    task: str
    instance: str
    rollouts: Sequence[Rollout]


def passed_or_not(call: int, passed: bool) -> Rollout:
    return Rollout(call, float(passed), passed)


def scored_rollouts(results: Results[Any, Any], task: str = "unit") -> Iterator[Group]:
    """The conversations behind the main metric, with their scores as rewards. `task` is the tag that names a task.

    A rollout is won where its score is the best that the metric allows or, on a scale with no end, the best seen.
    """
    if not results.metrics:
        return
    main = results.where(next(iter(results.metrics)))
    sign, groups = -1 if main.metric.lower_is_better else 1, defaultdict(list)
    for score in main:
        if score.call is not None:
            instance = score.item if score.item == score.unit else f"{score.unit} {score.item}"
            reward = None if score.value is None else sign * score.value
            groups[score.get(task) or score.unit, instance].append((score.call, reward))
    end = main.metric.low if main.metric.lower_is_better else main.metric.high
    for (name, instance), plays in groups.items():
        best = sign * end if end is not None else max((r for _, r in plays if r is not None), default=None)
        yield Group(name, instance, [Rollout(call, r, r is not None and r == best) for call, r in plays])
