"""Messages as lists of parts, the form that the APIs of OpenAI, Anthropic and Google give them."""

import abc
import json
from collections.abc import Callable, Sequence
from typing import Any, Literal

from sparring.models.openai_style import Json, arguments_text
from sparring.models.reply_reader import ReplyReader
from sparring.models.types import Image, Message, Request, ToolCall
from sparring.text import well_formed

BLANK = "(empty)"  # sent for a message with no text, which the APIs refuse


class PartsReader(ReplyReader):
    """Reads a response that is a list of parts, which go back unchanged in later requests, signatures included.

    The message's `native` holds the parts. In place of each text and tool call, it holds where the message has it.
    """

    def __init__(self, cap: int | None) -> None:
        super().__init__(cap)
        self._texts = {"content": "", "reasoning": ""}

    @abc.abstractmethod
    def parts(self) -> list[Json]:
        """What to replay besides plain text, if anything. All text goes through `keep`, and calls `keep_call`."""

    def keep(self, field: Literal["content", "reasoning"], text: str, gap: str = "") -> Json:
        """Add text to the message, and return its place, which `replayed` turns back into the text."""
        self._texts[field] += gap if self._texts[field] and text else ""
        start = len(well_formed(self._texts[field]))  # the text is stored well formed
        self._texts[field] += text
        return {"$text": [field, start, len(well_formed(self._texts[field]))]}

    def keep_call(self, call_id: str | None, name: str | None, arguments: object) -> Json:
        """Add a tool call to the message, and return its place."""
        self.calls.append(ToolCall(str(call_id or ""), str(name or ""), arguments_text(arguments)))
        return {"$call": len(self.calls) - 1}

    def message(self) -> Message:
        parts = self.parts()
        content, reasoning = self._texts.values()
        sizes = _sizes(well_formed(content), well_formed(reasoning), self.calls)
        native = json.dumps({"sizes": sizes, "parts": parts}, separators=(",", ":")) if parts else ""
        return Message("assistant", content, reasoning, native, tool_calls=tuple(self.calls))


def replayed(message: Message, text_part: Callable[[str], Json], call_part: Callable[[ToolCall], Json]) -> list[Json]:
    """The parts of an assistant's message.

    They are made afresh if none were stored, or if the message has changed, as when a key was scrubbed from it.
    """

    def filled(found: Json) -> Any:
        if "$text" in found:
            field, start, end = found["$text"]
            return getattr(message, field)[start:end]
        return call_part(message.tool_calls[found.pop("$call")]) | found if "$call" in found else found

    sizes = _sizes(message.content, message.reasoning, message.tool_calls)
    if message.native and json.loads(message.native).get("sizes") == sizes:
        return list(json.loads(message.native, object_hook=filled)["parts"])
    calls = list(map(call_part, message.tool_calls))
    return calls if calls and not message.content.strip() else [text_part(text_of(message)), *calls]


def _sizes(content: str, reasoning: str, calls: Sequence[ToolCall]) -> list[int]:
    return [len(content), len(reasoning), len(calls)] if calls else [len(content), len(reasoning)]


def user_parts(message: Message, text_part: Callable[[str], Json], image_part: Callable[[Image], Json]) -> list[Json]:
    """The images of a user's message, and then its text."""
    images = list(map(image_part, message.images))
    return images if images and not message.content.strip() else [*images, text_part(text_of(message))]


def turns(request: Request) -> list[list[Message]]:
    """The messages but the system's, one to a turn. The results of one reply's tool calls share a turn."""
    grouped: list[list[Message]] = []
    for message in request.messages:
        if message.role == "tool" and grouped and grouped[-1][0].role == "tool":
            grouped[-1].append(message)
        elif message.role != "system":
            grouped.append([message])
    return grouped


def text_of(message: Message) -> str:
    """Text that every API accepts."""
    return well_formed(message.content) if message.content.strip() else BLANK


def system_text(request: Request) -> str:
    return "\n\n".join(text_of(m) for m in request.messages if m.role == "system" and m.content.strip())


def worth_caching(request: Request) -> bool:
    """A cache write costs extra, and pays only in a conversation of several turns."""
    return request.continues or any(message.role == "assistant" for message in request.messages)
