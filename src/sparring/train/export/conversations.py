"""Turns a recorded play into a conversation that a learner could have had without the help."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from sparring.models.reading import answer_text
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome
from sparring.text import words
from sparring.train.export.rollouts import Aid, Rollout, Turn

Chat = list[dict[str, str]]
# So many letters in a row are a quotation: about five English words, or as much in a script without spaces.
_QUOTED_LETTERS, _QUOTED_SIGNS, _FIRST_CJK = 24, 8, "\u2e80"


class Conversation(NamedTuple):
    """`opening` is how many messages come before the first reply, and `edited` says that one was cut or dropped."""

    messages: Chat
    opening: int
    edited: bool


def chat(messages: Sequence[Message]) -> Chat:
    return [{"role": message.role, "content": message.content} for message in messages]


def aid_of(rollout: Rollout, turns: Sequence[Turn]) -> Aid | None:
    """The help that the player really had: a memory may still be empty."""
    return rollout.aid if rollout.aid and rollout.aid.system != turns[0].shown[0].content else None


def unaided(rollout: Rollout, turns: Sequence[Turn], spec: ModelSpec, *, reasoning: bool) -> Conversation:
    """A reply that quotes or speaks of the help is cut down to its move, and a win loses its unusable turns.

    The task never saw an unusable reply, so the play is still true without that reply and the reminder after it.
    """
    aid, messages, edited = aid_of(rollout, turns), chat(turns[0].shown), False
    if aid:
        messages[0]["content"] = aid.system
    for number, turn in enumerate(turns[: rollout.counted]):
        if messages[-1]["role"] == "assistant":
            messages += chat(turn.shown)
        usable = turn.outcome == Outcome.ANSWERED
        if rollout.won and not usable:
            edited = True
            continue
        answer, thought = answer_text(turn.reply, spec), _thought(turn.reply, spec) if reasoning else ""
        if aid and leans_on(aid, f"{thought}\n{answer}"):
            bare = aid.moves[number] if usable else ""
            edited |= bool(thought) or bare != answer
            answer, thought = bare if leans_on(aid, answer) else answer, ""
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


def leans_on(aid: Aid, reply: str) -> bool:
    """Whether a reply speaks of the help or quotes it, whatever the case, spacing and punctuation."""
    letters = "".join(words(reply))
    return bool(aid.mention.search(reply)) or any(piece in letters for piece in _pieces(aid.text))


@functools.lru_cache(maxsize=8)
def _pieces(text: str) -> set[str]:
    letters = "".join(words(text))
    size = _QUOTED_SIGNS if max(letters, default="") >= _FIRST_CJK else _QUOTED_LETTERS
    return {letters[start : start + size] for start in range(max(1, len(letters) - size + 1))} - {""}
