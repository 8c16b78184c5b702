"""What goes to a model and what comes back."""

import enum
from collections.abc import Sequence
from typing import Any, Literal

import msgspec

Role = Literal["system", "user", "assistant", "tool"]


class Outcome(enum.StrEnum):
    """How a call ended. `error` is the plumbing's failure; all others are the model's own."""

    ANSWERED = "answered"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    EMPTY = "empty"
    UNPARSED = "unparsed"
    TOO_LONG = "too_long"
    ERROR = "error"


class Image(msgspec.Struct, frozen=True):
    """The bytes of a PNG, JPEG, GIF or WebP file. Its size in pixels bounds what it costs."""

    media_type: str
    data: bytes
    width: int
    height: int

    @property
    def most_tokens(self) -> int:
        """Models charge up to about 3,000 tokens for any image, or else one for each 750 pixels or so."""
        return 3000 + self.width * self.height // 500


class Tool(msgspec.Struct, frozen=True):
    """A function that a model may call. `parameters` is the JSON Schema of its arguments."""

    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(msgspec.Struct, frozen=True):
    """A model's call of a tool. `text` is its arguments as the model wrote them, which may not be valid JSON."""

    id: str
    name: str
    text: str

    @property
    def error(self) -> str:
        """What is wrong with the arguments, in words for the model. It is empty if they are a JSON object."""
        try:
            msgspec.json.decode(self.text.strip() or "{}", type=dict)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            return f"The arguments are not a valid JSON object: {error}."
        return ""

    @property
    def arguments(self) -> dict[str, Any]:
        """Empty where there is an `error`."""
        return {} if self.error else msgspec.json.decode(self.text.strip() or "{}", type=dict)


class Message(msgspec.Struct, frozen=True):
    """One message.

    Attributes:
        native: Whatever else its provider needs to replay it unchanged, such as signed thinking, as ASCII JSON.
        images: Those of a user's message. They are sent before its text.
        tool_calls: Those of an assistant's message.
        tool_call_id: The call whose result a `tool` message holds. All of a reply's results follow it, in order.
    """

    role: Role
    content: str
    reasoning: str = ""
    native: str = ""
    images: tuple[Image, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""

    @property
    def size(self) -> int:
        """The most tokens that it can take. No token of text is shorter than a byte."""
        size = len(f"{self.content}{self.reasoning}{self.native}{self.tool_call_id}".encode())
        if self.images or self.tool_calls:
            size += sum(image.most_tokens for image in self.images) + len(msgspec.json.encode(self.tool_calls))
        return size


class Usage(msgspec.Struct, frozen=True):
    """Tokens. `input` includes `cached` and `cache_written`, and `output` includes `reasoning`."""

    input: int
    output: int
    cached: int = 0
    cache_written: int = 0
    reasoning: int = 0


class Request(msgspec.Struct, frozen=True):
    """One call.

    `max_tokens` is the cap to send, if any. `conversation` is equal for the calls of one conversation and for
    no others of the run, and `continues` says that more of them are likely. `rates` are the prices of
    input and output that a budget has reserved. `program` is the reply of the protocol's own baseline player.
    """

    stage: str
    messages: Sequence[Message]
    max_tokens: int | None = None
    conversation: str = ""
    continues: bool = False
    rates: tuple[float, float] | None = None
    program: str | None = None
    tools: tuple[Tool, ...] = ()

    @property
    def tools_size(self) -> int:
        """The most tokens that the tools can take, with the instructions that a provider adds about them."""
        return 1000 + len(msgspec.json.encode(self.tools)) if self.tools else 0


class Reply(msgspec.Struct, frozen=True):
    """A model's own response.

    `finish` is the provider's word for how it ended, and `served` the model that really answered. `cost` is
    set only where the provider states it. `warning` is a fixed sentence that results repeat with a count.
    `unseen_output` says that the model generated something which neither `message` nor `usage` shows, such as a
    tool call. `billed` is false where the provider counts the tokens but does not charge for them.
    """

    message: Message
    outcome: Outcome = Outcome.ANSWERED
    finish: str = ""
    usage: Usage | None = None
    served: str = ""
    cost: float | None = None
    warning: str = ""
    detail: str = ""
    unseen_output: bool = False
    billed: bool = True
