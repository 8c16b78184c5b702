"""Turns a recorded play into a conversation that a learner could have had without the help."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sparring.export.rollouts import Turn
from sparring.models.reading import answer_text
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome
from sparring.results.rollouts import Rollout

Chat = list[dict[str, str]]


class Conversation(NamedTuple):
    """`opening` is how many messages come before the first reply, and `edited` says that one was cut or dropped."""

    messages: Chat
    opening: int
    edited: bool


def chat(messages: Sequence[Message]) -> Chat:
    return [{"role": message.role, "content": message.content} for message in messages]


def had_help(rollout: Rollout, turns: Sequence[Turn]) -> bool:
    """Whether the player was given a hint, or a memory that was not empty."""
    return rollout.plain_system not in (None, turns[0].shown[0].content)


def unaided(rollout: Rollout, turns: Sequence[Turn], spec: ModelSpec, *, reasoning: bool, bare: bool) -> Conversation:
    """With `bare`, each reply is cut down to its move, since any of its words may paraphrase the help.

    A win loses its unusable turns. The task never saw an unusable reply, so the play is still true without that reply
    and the reminder after it.
    """
    messages, edited = chat(turns[0].shown), False
    if rollout.plain_system is not None:
        messages[0]["content"] = rollout.plain_system
    for number, turn in enumerate(turns[: rollout.counted]):
        if messages[-1]["role"] == "assistant":
            messages += chat(turn.shown)
        usable = turn.outcome == Outcome.ANSWERED
        if rollout.won and not usable:
            edited = True
            continue
        answer, thought = answer_text(turn.reply, spec), _thought(turn.reply, spec) if reasoning else ""
        if bare:
            move = rollout.moves[number] if usable else ""
            edited |= bool(thought) or move != answer
            answer, thought = move, ""
        messages.append(
            {"role": "assistant", "content": f"<think>\n{thought}\n</think>\n\n{answer}" if thought else answer}
        )
    while messages[-1]["role"] != "assistant" and len(messages) > len(turns[0].shown):
        messages.pop()
    return Conversation(messages, len(turns[0].shown), edited)


def _thought(reply: Message, spec: ModelSpec) -> str:
    """From the provider's own field, or from between the tags. The prompt may have held the first of them."""
    opening, closing = map(re.escape, spec.reasoning_tags)
    inline = re.match(rf"(?:.*?{opening})?(.*?){closing}", reply.content, re.DOTALL)
    return (reply.reasoning or (inline[1] if inline else "")).strip()
