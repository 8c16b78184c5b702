"""Converts messages and tools to and from the dicts of OpenAI's Chat Completions API."""

import base64
import json
from collections.abc import Callable, Iterable
from typing import Any

from sparring.models.types import Image, Message, Tool, ToolCall

Json = dict[str, Any]


def given(fields: Json) -> Json:
    """The fields that have a value."""
    return {key: value for key, value in fields.items() if value is not None}


def message_dict(message: Message, arguments: Callable[[ToolCall], object] = lambda call: call.text) -> Json:
    """A message as a dict. `arguments` gives the form of a call's arguments, by default as the model wrote them."""
    fields: Json = {"role": message.role, "content": message.content}
    if message.images:
        images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in message.images]
        fields["content"] = [*images, {"type": "text", "text": message.content}] if message.content else images
    if message.tool_calls:
        fields["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments(call)}}
            for call in message.tool_calls
        ]
    if message.role == "tool":
        fields["tool_call_id"] = message.tool_call_id
    return fields


def tool_dict(tool: Tool) -> Json:
    """A tool's definition as a dict."""
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def tool_names(messages: Iterable[Message]) -> dict[str, str]:
    """The tool that each call named, by the call's id, for APIs that want it beside a result."""
    return {call.id: call.name for message in messages for call in message.tool_calls}


def in_base64(image: Image) -> str:
    return base64.b64encode(image.data).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{in_base64(image)}"


def arguments_object(call: ToolCall) -> Json:
    """A call's arguments for an API that takes only an object. Text that is no JSON object is wrapped in one."""
    return {"invalid_json": call.text} if call.error else call.arguments


def arguments_json(call: ToolCall) -> str:
    """A call's arguments as valid JSON. vLLM and llama.cpp refuse a conversation that holds any other."""
    return json.dumps(arguments_object(call), ensure_ascii=False) if call.error else call.text.strip() or "{}"


def arguments_text(arguments: object) -> str:
    """The text of arguments that came as a text, as an object or not at all."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def read_tool_call(fields: Any) -> ToolCall:
    """A call, with or without its `function` wrapper. The id may be empty. Raises TypeError for another shape."""
    function = fields.get("function") or fields if isinstance(fields, dict) else None
    if not isinstance(function, dict):
        raise TypeError("a tool call must be a dict with a `function` that has a `name` and `arguments`")
    name = str(function.get("name") or "")
    return ToolCall(str(fields.get("id") or ""), name, arguments_text(function.get("arguments")))


def read_reply(fields: Json) -> Message:
    """An assistant's message. Raises TypeError if its content or its calls have another shape."""
    content, calls = fields.get("content") or "", fields.get("tool_calls") or []
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        content = "".join(part["text"] for part in content if part.get("type") == "text" and "text" in part)
    if not isinstance(content, str) or not isinstance(calls, list | tuple):
        raise TypeError("a message's `content` must be a text, and its `tool_calls` a list")
    reasoning = str(fields.get("reasoning_content") or fields.get("reasoning") or "")
    return Message("assistant", content, reasoning, tool_calls=tuple(map(read_tool_call, calls)))
