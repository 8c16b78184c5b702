"""Reads the tool calls that a local model writes as JSON between <tool_call> tags, as Qwen and SmolLM3 do."""

import json
import re

from msgspec.structs import replace

from sparring.models.openai_style import read_tool_call
from sparring.models.types import Message, ToolCall

TAGGED_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_BROKEN_CALL = re.compile(r'\{\s*"name"\s*:\s*"([^"]*)"\s*,?\s*(?:"arguments"\s*:)?\s*(.*?)\}?', re.DOTALL)


def written_calls(text: str) -> tuple[ToolCall, ...]:
    """The calls in a text. One that is not valid JSON keeps its name, if that can be found, and the rest as text."""
    return tuple(_read_call(found.strip()) for found in TAGGED_CALL.findall(text))


def with_tool_calls(message: Message, end_of_reasoning: str) -> Message:
    """The message with its calls taken out of its text. A call within the reasoning is only text."""
    reasoning, tag, answer = message.content.rpartition(end_of_reasoning)
    if not (calls := written_calls(answer)):
        return message
    return replace(message, content=(reasoning + tag + TAGGED_CALL.sub("", answer)).strip(), tool_calls=calls)


def _read_call(text: str) -> ToolCall:
    try:
        return read_tool_call(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        broken = _BROKEN_CALL.fullmatch(text)
        return ToolCall("", broken[1], broken[2]) if broken else ToolCall("", "", text)
