"""Turns a recorded play into a conversation that a learner could have had without the help."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from sparring.engine.journal import Turn
from sparring.models.openai_style import arguments_object, data_url, message_dict, tool_dict
from sparring.models.reading import answer_text, mistake_in
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Tool
from sparring.results.rollouts import Rollout


class Conversation(NamedTuple):
    """`opening` is how many messages come before the first reply, and `edited` says that one was cut or dropped."""

    messages: list[Message]
    opening: int
    edited: bool
    tools: Sequence[Tool]


def columns(tools: Sequence[Tool], **parts: Sequence[Message]) -> dict[str, Any]:
    """The parts of a conversation as TRL reads them, with the columns `tools` and `images` where it has any."""
    images = [data_url(image) for part in parts.values() for message in part for image in message.images]
    names: dict[str, str] = {}  # of the tools, by the id of a call

    def entry(message: Message) -> dict[str, Any]:
        fields = message_dict(replace(message, images=()), arguments_object)
        names.update((call.id, call.name) for call in message.tool_calls)
        if message.role == "tool":
            fields["name"] = names.get(message.tool_call_id, "")
        if images:  # each is marked by a placeholder, and a column holds values of one type
            fields["content"] = [
                *({"type": "image"} for _ in message.images),
                {"type": "text", "text": message.content},
            ]
        return fields

    extras = {"tools": list(map(tool_dict, tools)), "images": images}
    return {name: list(map(entry, part)) for name, part in parts.items()} | {k: v for k, v in extras.items() if v}


def had_help(rollout: Rollout, turns: Sequence[Turn]) -> bool:
    """Whether the player was given a hint, or a memory that was not empty."""
    return rollout.plain_system not in (None, turns[0].shown[0].content)


def unaided(rollout: Rollout, turns: Sequence[Turn], spec: ModelSpec, *, reasoning: bool, bare: bool) -> Conversation:
    """With `bare`, each reply is cut down to its move, since any of its words may paraphrase the help.

    A win loses its unusable turns. The task never saw an unusable reply, so the play is still true without that reply
    and the reminder after it.
    """
    messages, edited = list(turns[0].shown), False
    if rollout.plain_system is not None:
        messages[0] = replace(messages[0], content=rollout.plain_system)
    for number, turn in enumerate(turns[: rollout.counted]):
        if messages[-1].role == "assistant":
            messages += turn.shown
        calls = turn.reply.tool_calls
        usable = turn.outcome == Outcome.ANSWERED and not (calls and all(mistake_in(c, turn.tools) for c in calls))
        if rollout.won and not usable:
            edited = True
            continue
        answer, thought = answer_text(turn.reply, spec), _thought(turn.reply, spec) if reasoning else ""
        if bare:
            move = rollout.moves[number] if usable else ""
            edited |= bool(thought) or move != answer
            answer, thought = move, ""
        content = f"<think>\n{thought}\n</think>\n\n{answer}" if thought else answer
        messages.append(Message("assistant", content, tool_calls=calls))
    while messages[-1].role != "assistant" and len(messages) > len(turns[0].shown):
        messages.pop()
    return Conversation(messages, len(turns[0].shown), edited, turns[-1].tools)


def _thought(reply: Message, spec: ModelSpec) -> str:
    """From the provider's own field, or from between the tags. The prompt may have held the first of them."""
    opening, closing = map(re.escape, spec.reasoning_tags)
    inline = re.match(rf"(?:.*?{opening})?(.*?){closing}", reply.content, re.DOTALL)
    return (reply.reasoning or (inline[1] if inline else "")).strip()
