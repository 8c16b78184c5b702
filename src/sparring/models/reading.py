"""Makes a provider's reply safe to store, and finds the part of it that counts."""

import functools
import json
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Reply, Tool, ToolCall
from sparring.text import well_formed

_ONLY_REASONING = (
    "finished with reasoning and no answer. If the server's reasoning parser misfiles answers, mend that "
    "or set answer_from_reasoning = true"
)
_FROM_REASONING = "had the answer taken from the reasoning, as answer_from_reasoning allows"
_HELD_A_KEY = "repeated a key, which was replaced before the reply was stored and graded"

# Code and quotations. None can be left open, and each search stops at the next mark of its kind, so the time is linear.
_QUOTED = "|".join(
    (
        r"(?<!`)`{3,}+[^`\n]*+\n(?:[^`]|`(?!``))*+`{3,}+(?=[ \t\r]*+(?:\n|\Z))",
        r'"""(?:[^"]|"(?!""))*+"""',
        r"(?<!`)`{1,2}+[^`\n]++`{1,2}+(?!\w)",
        r'(?<![\w\\])[rbf]{0,2}"(?:[^"\\\n]|\\.)*+"(?!\w)',
        r"(?<![\w\\])[rbf]{0,2}'(?:[^'\\\n]|\\.)*+'(?!\w)",
    )
)
# What stands before and after a tag that is only mentioned: brackets or quotation marks, or the rest of a sentence.
_AROUND_A_MENTION = (
    (re.compile(r"""([(\[{]|\s(\*\*?|[`"'\u201c\u2018]))\Z"""), re.compile(r"""[)\]}*`"'\u201d\u2019]""")),
    (re.compile(r"[^\W\d] \Z"), re.compile(r" [a-z(]|[.,;:!?)]")),
)


def outside_reasoning(content: str, tags: tuple[str, str]) -> str:
    """The text outside the tags. A block may have been opened by the prompt, or never be closed.

    A tag in code or in quotation marks is text, and so is one that a sentence uses as a word.
    """
    opening, closing = tags
    if opening not in content and closing not in content:
        return content
    marks, block_end = _patterns(opening, closing)
    kept: list[str] = []
    start = position = 0
    in_a_sentence = None  # an opening tag that was taken for a word
    while found := marks.search(content, position):
        position = found.end()
        if not found.lastgroup:
            continue
        if _is_mentioned(content, found):
            in_a_sentence = found.start() if found.lastgroup == "opening" else None
            continue
        if found.lastgroup == "opening":
            kept.append(content[start : found.start()])
            if not (end := block_end.search(content, position)):
                return "".join(kept)
            position = end.end()
        elif in_a_sentence is None:
            kept = []
        else:
            kept.append(content[start:in_a_sentence])
        start, in_a_sentence = position, None
    return "".join([*kept, content[start:]])


@functools.cache
def _patterns(opening: str, closing: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What to look for outside a block, and what ends one. Reasoning leaves quotes open, so none is followed there."""
    opens, closes = re.escape(opening), re.escape(closing)
    marks = re.compile(f"(?P<opening>{opens})|(?P<closing>{closes})|{_QUOTED}")
    return marks, re.compile(f"""(?<!\\s[`"']){closes}|{closes}(?![`"'])""")


def _is_mentioned(content: str, tag: re.Match[str]) -> bool:
    lead = content[max(0, tag.start() - 3) : tag.start()]
    return any(before.search(lead) and after.match(content, tag.end()) for before, after in _AROUND_A_MENTION)


def answer_text(message: Message, spec: ModelSpec) -> str:
    """What is graded."""
    text = outside_reasoning(message.content, spec.reasoning_tags).strip()
    text = text or (message.reasoning.strip() if spec.answer_from_reasoning else "")
    if not spec.stop:
        return text
    # A server would apply these inside the reasoning too.
    return text[: min((text.find(stop) for stop in spec.stop if stop in text), default=None)]


class Mistake(NamedTuple):
    """Why a tool call cannot be run. Results count each `kind`, and the model is told the `explanation`."""

    kind: str
    explanation: str


def mistake_in(call: ToolCall, tools: Sequence[Tool]) -> Mistake | None:
    """None for a call of one of the tools, with a JSON object that names the arguments which that tool takes."""
    schemas = {tool.name: tool.parameters for tool in tools}
    if (schema := schemas.get(call.name)) is None:
        return Mistake("named an unknown tool", f"There is no tool {call.name!r}. The tools are: {', '.join(schemas)}.")
    if call.error:
        return Mistake("gave a tool arguments that are not valid JSON", call.error)
    given = call.arguments
    if missing := [name for name in schema.get("required", ()) if name not in given]:
        return Mistake("left out an argument of a tool", f"These arguments are missing: {', '.join(missing)}.")
    unknown = [name for name in given if name not in schema.get("properties", ())]
    if unknown and schema.get("additionalProperties") is False:
        return Mistake("gave a tool an unknown argument", f"The tool has no such arguments: {', '.join(unknown)}.")
    return None


def settled(reply: Reply, spec: ModelSpec, secrets: Secrets, tools: Sequence[Tool] = ()) -> Reply:
    """The reply with well-formed text, no key, `empty` where there is nothing to grade, and any mistakes noted."""

    def clean(text: str) -> str:
        return text and secrets.from_reply(well_formed(text))

    raw = reply.message
    calls = tuple(ToolCall(clean(call.id), clean(call.name), clean(call.text)) for call in raw.tool_calls)
    message = Message("assistant", clean(raw.content), clean(raw.reasoning), clean(raw.native), tool_calls=calls)
    if message.content != well_formed(raw.content) or calls != raw.tool_calls:
        reply = warned(reply, _HELD_A_KEY)
    # A lone surrogate is replaced for all uses, and kept once in escaped form.
    damaged = message.content.count("\ufffd") > raw.content.count("\ufffd")
    detail = clean(reply.detail or (json.dumps(raw.content) if damaged else ""))
    reply = replace(reply, message=message, finish=clean(reply.finish), served=clean(reply.served), detail=detail)
    if calls:
        kinds = {mistake.kind for call in calls if (mistake := mistake_in(call, tools))}
        return functools.reduce(warned, sorted(kinds), reply)
    if reply.outcome != Outcome.ANSWERED or outside_reasoning(message.content, spec.reasoning_tags).strip():
        return reply
    if answer_text(message, spec):
        return warned(reply, _FROM_REASONING)
    return replace(warned(reply, _ONLY_REASONING) if message.reasoning else reply, outcome=Outcome.EMPTY)


def parsed(reply: Reply, spec: ModelSpec, read: Callable[[str], object]) -> Reply:
    """The reply as `unparsed` if `read` finds no answer in it. One that calls tools has not come to its answer yet."""
    is_final = reply.outcome == Outcome.ANSWERED and not reply.message.tool_calls
    if is_final and read(answer_text(reply.message, spec)) is None:
        return replace(reply, outcome=Outcome.UNPARSED)
    return reply


def warned(reply: Reply, warning: str) -> Reply:
    return replace(reply, warning=f"{reply.warning}, and {warning}" if reply.warning else warning)
