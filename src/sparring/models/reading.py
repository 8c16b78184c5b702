"""Makes a provider's reply safe to store, and finds the part of it that counts."""

import json
import re

from msgspec.structs import replace

from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Reply
from sparring.text import well_formed

_ONLY_REASONING = (
    "finished with reasoning and no answer. If the server's reasoning parser misfiles answers, mend that "
    "or set answer_from_reasoning = true"
)
_FROM_REASONING = "had the answer taken from the reasoning, as answer_from_reasoning allows"
_HELD_A_KEY = "repeated a key, which was replaced before the reply was stored and graded"


def outside_reasoning(content: str, tags: tuple[str, str]) -> str:
    """The text outside the tags. A block may have been opened by the prompt, or never be closed."""
    opening, closing = tags
    if opening not in content and closing not in content:
        return content
    kept: list[str] = []
    inside = False
    for piece in re.split(f"({re.escape(opening)}|{re.escape(closing)})", content):
        if piece == closing:
            kept, inside = kept if inside else [], False
        elif piece == opening:
            inside = True
        elif not inside:
            kept.append(piece)
    return "".join(kept)


def answer_text(message: Message, spec: ModelSpec) -> str:
    """What is graded."""
    text = outside_reasoning(message.content, spec.reasoning_tags).strip()
    text = text or (message.reasoning.strip() if spec.answer_from_reasoning else "")
    # A server would apply these inside the reasoning too.
    return text[: min((text.find(stop) for stop in spec.stop if stop in text), default=None)]


def settled(reply: Reply, spec: ModelSpec, secrets: Secrets) -> Reply:
    """The reply with well-formed text, no key, and `empty` where there is nothing to grade."""

    def clean(text: str) -> str:
        return text and secrets.from_reply(well_formed(text))

    raw = reply.message
    message = Message("assistant", clean(raw.content), clean(raw.reasoning), clean(raw.native))
    if message.content != well_formed(raw.content):
        reply = warned(reply, _HELD_A_KEY)
    # A lone surrogate is replaced for all uses, and kept once in escaped form.
    damaged = message.content.count("\ufffd") > raw.content.count("\ufffd")
    detail = clean(reply.detail or (json.dumps(raw.content) if damaged else ""))
    reply = replace(reply, message=message, finish=clean(reply.finish), served=clean(reply.served), detail=detail)
    if reply.outcome != Outcome.ANSWERED or outside_reasoning(message.content, spec.reasoning_tags).strip():
        return reply
    if answer_text(message, spec):
        return warned(reply, _FROM_REASONING)
    return replace(warned(reply, _ONLY_REASONING) if message.reasoning else reply, outcome=Outcome.EMPTY)


def warned(reply: Reply, warning: str) -> Reply:
    return replace(reply, warning=f"{reply.warning}, and {warning}" if reply.warning else warning)
