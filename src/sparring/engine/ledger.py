"""The one interface to all that a run's tasks share: the journal, the budget and the limits.

Every argument, result and error can be pickled, so the ledger may live in another process.
"""

from typing import Protocol

import msgspec

from sparring.engine.journal import Scope, Stored
from sparring.engine.scores import Score
from sparring.models.faults import Fault, FaultKind
from sparring.models.types import Message, Reply, Request, Tool

Rank = tuple[int, ...]  # lower goes first
CORE = ""  # the slot of work that keeps a core busy and calls no model


class Call(msgspec.Struct, frozen=True):
    """A request's place and identity. Its messages are those of the call `parent`, then `added`."""

    scope: Scope
    position: int
    digest: bytes
    model: str
    stage: str
    cap: int
    parent: int | None
    added: list[Message]
    batched: bool = False
    tools: tuple[Tool, ...] = ()


class Attempt(msgspec.Struct, frozen=True):
    """How one try ended. `cost` is None where unknown."""

    reply: Reply
    cost: float | None
    seconds: float
    fault: FaultKind | None = None
    retry_after: float | None = None


class Ledger(Protocol):
    """Methods that open new work raise Stopped once the run has been halted."""

    async def recall(self, call: Call) -> Stored | None:
        """The reply that this call already has."""

    async def transcript(self, call: int) -> list[Message]:
        """The conversation that ends with a call's reply."""

    async def admit(self, call: Call, worst: float | None, rank: Rank) -> int:
        """Wait until the call may be tried, reserve its worst cost and return a ticket. May raise Missing."""

    async def batch(self, ticket: int, request: Request) -> Reply | Fault:
        """Send a batched call, or find it in a batch that was sent earlier, and wait for that to end."""

    async def commit(self, ticket: int, attempt: Attempt) -> int:
        """Store a reply, and return the call's id. Raises Missing if another model than before gave the reply."""

    async def retry(self, ticket: int, attempt: Attempt) -> None:
        """Store a failure and wait until the ticket may try again. Raises Missing if it may not."""

    async def peek(self, scope: Scope, key: str) -> str | None:
        """A record, if it exists."""

    async def claim(self, scope: Scope, key: str) -> str | None:
        """A record, or None: then the caller alone makes it, and must call `store` or `abandon`."""

    async def store(self, scope: Scope, key: str, kind: str, body: str) -> None:
        """Freeze a claimed record."""

    async def abandon(self, scope: Scope, key: str) -> None:
        """Give up a claim."""

    async def score(self, score: Score) -> None:
        """Take a score. One with the same key as an earlier one replaces it."""

    async def mark_incomplete(self) -> None:
        """Some work is missing, although the method goes on."""

    async def acquire_slot(self, model: str, rank: Rank, calls: int) -> None:
        """Wait for one of a model's slots, for work of at most about so many calls."""

    async def release_slot(self, model: str, calls: int) -> None:
        """Give a slot back."""

    async def advance(self, label: str, done: int, total: int) -> None:
        """Add to a count that the progress display shows."""

    async def halt(self, reason: BaseException) -> None:
        """Let the calls in flight land, and open nothing new."""
