"""Built-in players. The agents are given the reference calls, so they show how marking works and measure nothing."""

import itertools
import re
from collections.abc import Iterator, Sequence
from random import Random

import msgspec

from sparring.domains.backend import Action
from sparring.errors import InputError, suggestion
from sparring.models.baseline import CallOf
from sparring.models.types import Tool
from sparring.protocols.tools.marking import Reference

USER, WRITER = "user", "writer"
_HABITS = (USER, WRITER, "careful", "idle", "forgetful", "quiet", "muddled")


def habit(name: str) -> tuple[str, float]:
    """A habit, and the share of episodes in which it shows: `forgetful`, or `forgetful-30` for 30%."""
    kind, share = (found[1], int(found[2]) / 100) if (found := re.fullmatch(r"(.+)-(\d\d?)", name)) else (name, 1)
    if kind not in _HABITS:
        raise InputError(f"there is no player 'baseline/{name}'. {suggestion(kind, _HABITS)}")
    return kind, share


def replies(name: str, reference: Reference, tools: Sequence[Tool], seed: int) -> Iterator[str]:
    """An agent's replies, one after another.

    `idle` does nothing, `forgetful` leaves out the last write, `quiet` tells no fact, and `muddled` gets that
    write's last argument wrong.
    """
    kind, share = habit(name)
    kind = kind if Random(seed).random() < share else "careful"
    actions = [] if kind == "idle" else list(reference.task.actions)
    last = max((at for at, step in enumerate(reference.steps) if step.wrote), default=None)
    if last is not None and kind in ("forgetful", "muddled"):
        actions[last : last + 1] = [_muddled(actions[last], tools)] * (kind == "muddled")
    yield from (CallOf(action.name, msgspec.json.encode(action.arguments).decode()) for action in actions)
    facts = [] if kind in ("idle", "quiet") else reference.task.say
    yield from itertools.repeat(" ".join(["That is done.", *(f"Please note: {fact}." for fact in facts)]))


def _muddled(action: Action, tools: Sequence[Tool]) -> Action:
    schemas = next(tool.parameters["properties"] for tool in tools if tool.name == action.name)
    for key, value in list(action.arguments.items())[-1:]:
        others = [each for each in schemas.get(key, {}).get("enum", ()) if each != value]
        wrong = others[0] if others else value + 1 if isinstance(value, int | float) else f"{value}x"
        action = Action(action.name, action.arguments | {key: wrong})
    return action


def drafts(sequence: Sequence[str], given: Sequence[Reference], seed: int) -> Iterator[str]:
    """The writer's drafts. It borrows each call from any given task, so some drafts fail and none makes sense."""
    calls, random = [action for each in given for action in each.task.actions], Random(seed)
    while True:
        left, actions = random.sample(calls, len(calls)), []
        for name in sequence:
            actions.append(next((each for each in left if each.name == name), Action(name)))
            left = [each for each in left if each != actions[-1]]
        yield msgspec.json.encode({"user": f"Ask for {', '.join(sequence)}.", "actions": actions}).decode()
