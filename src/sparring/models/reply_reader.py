"""What all readers of a provider's response have in common."""

import abc
from collections.abc import Iterable
from typing import Any

from msgspec.structs import astuple, replace

from sparring.models.faults import Fault
from sparring.models.finishes import fault_of, is_blank, outcome_of
from sparring.models.types import Message, Outcome, Reply, ToolCall, Usage


class ReplyReader(abc.ABC):
    """Gathers one response, streamed or whole, into a Reply. `cap` is the output cap that was sent."""

    def __init__(self, cap: int | None = None) -> None:
        self.cap = cap
        self.finish = self.served = self.detail = self.warning = ""
        self.usage: Usage | None = None
        self.cost: float | None = None
        self.calls: list[ToolCall] = []
        self.begun = False  # tokens may have been billed
        self.is_whole = False  # it was not streamed, so it needs no finish reason to prove that nothing is missing
        self.unseen_output = False  # such as reasoning that is encrypted
        self.billed = True

    @abc.abstractmethod
    def add(self, event: Any) -> None:
        """Take one event of the stream, or a whole body. An error can arrive inside a 200, and raises Fault."""

    @abc.abstractmethod
    def fragment(self) -> str:
        """The answer so far."""

    @abc.abstractmethod
    def message(self) -> Message:
        """The finished message. It is asked for once, and `calls` is complete afterwards."""

    def outcome(self) -> Outcome | None:
        """None where the finish reason shows that the model did not end the reply."""
        return outcome_of(self.finish or "stop", bool(self.calls)) if self.finish or self.is_whole else None

    def reply(self) -> Reply:
        """Raises Fault unless the model ended the reply."""
        if not (self.finish or self.is_whole):
            raise Fault("transient", "the response ended before the reply did", billed=True)
        message = self.message()
        if (outcome := self.outcome()) is None:
            raise fault_of(self.finish)
        # Servers that do not count send zeros.
        usage = None if self.usage and not self.usage.output and not is_blank(message) else self.usage
        reply = Reply(message, outcome, self.finish, usage, self.served, self.cost, self.warning, self.detail)
        return replace(reply, unseen_output=self.unseen_output, billed=self.billed)

    def with_fragment(self, fault: Fault) -> Fault:
        """The fault, with what had arrived before it."""
        fragment = self.fragment()
        detail = f"{fault.detail} (after {fragment[-500:]!r})" if fragment else fault.detail
        return Fault(fault.kind, detail, fault.retry_after, fault.billed or self.begun, self.usage)


def tokens(counts: Any, *path: str) -> int | None:
    """The count at a path of keys, or None where it is absent or makes no sense."""
    for key in path:
        if not isinstance(counts, dict) or key not in counts:
            return None
        counts = counts[key]
    return int(counts) if type(counts) in (int, float) and 0 <= counts < 2**40 else None


def total(usages: Iterable[Usage]) -> Usage | None:
    columns = list(zip(*map(astuple, usages), strict=True))
    return Usage(*map(sum, columns)) if columns else None
