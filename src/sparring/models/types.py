"""What goes to a model and what comes back."""

import enum
from collections.abc import Sequence
from typing import Literal

import msgspec

Role = Literal["system", "user", "assistant"]


class Outcome(enum.StrEnum):
    """How a call ended. `error` is the plumbing's failure; all others are the model's own."""

    ANSWERED = "answered"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    EMPTY = "empty"
    UNPARSED = "unparsed"
    TOO_LONG = "too_long"
    ERROR = "error"


class Message(msgspec.Struct, frozen=True):
    """One message. `native` is whatever else its provider needs to replay it unchanged, as ASCII JSON."""

    role: Role
    content: str
    reasoning: str = ""
    native: str = ""

    @property
    def size(self) -> int:
        """In bytes."""
        return len(f"{self.content}{self.reasoning}{self.native}".encode())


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
