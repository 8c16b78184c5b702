"""What a memory system must offer, for `practice` to measure it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

# Puts a prompt to the model that is practising. The reply is its text outside the reasoning, or "" where it was
# cut off, refused or empty.
Ask = Callable[[str], Awaitable[str]]


@dataclass(frozen=True)
class Step:
    """What the agent saw, what it did, and the reward that it expected. None marks what its reply lacked."""

    observation: str
    action: str | None
    score: float | None


@dataclass(frozen=True)
class Episode:
    """An exploration episode, counted from 1. `closing` is the observation after its last step, or ""."""

    game: str
    number: int
    steps: tuple[Step, ...]
    closing: str


class Memory(Protocol):
    """Built with no arguments, once for each model and game. Either method may be plain or async.

    It never meets a true reward or an evaluation episode. When a run resumes, a new one is taught the earlier
    episodes again, and what it asks about them is answered from the journal.
    """

    def learn(self, episode: Episode, ask: Ask) -> Awaitable[None] | None:
        """Take in an episode. Calls made through `ask` are journalled, and count against the budget."""

    def recall(self) -> Awaitable[str] | str:
        """The text that goes in the agent's system message until the next episode has been learnt."""
