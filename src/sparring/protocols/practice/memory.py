"""What a memory must offer for `practice` to measure it, and the built-in memories."""

import re
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

# Puts a prompt to the model that is practising. The reply is its text outside the reasoning, or "" where it was
# cut off, refused or empty.
Ask = Callable[[str], Awaitable[str]]
Render = Callable[..., str]
# Boards are mostly lone symbols and digits, so a count of characters would miss by half.
_TOKEN = re.compile(r"[A-Za-z]{1,7}|\d{1,3}|\S|\n")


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


def count_tokens(text: str) -> int:
    """An estimate that is the same for every model, so that all of them are shown as much."""
    return len(_TOKEN.findall(text))


class History:
    """Past episodes in full. Past the limit, the oldest are dropped whole."""

    def __init__(self, render: Render, limit: int, true_rewards: bool = False) -> None:
        self._render, self._room, self._true_rewards = render, limit, true_rewards
        self.kept: deque[str] = deque()

    def learn(self, episode: Episode, ask: Ask) -> None:
        self.kept.append(self._render("episode", episode=episode))
        self._room -= count_tokens(self.kept[-1])
        while self._room < 0:
            self._room += count_tokens(self.kept.popleft())

    def recall(self) -> str:
        return self._render("history", episodes=self.kept, true_rewards=self._true_rewards) if self.kept else ""


class Summary:
    """Notes that the model rewrites after each episode: from its last notes, or afresh from a history."""

    def __init__(self, render: Render, history: History | None) -> None:
        self._render, self._history = render, history
        self._notes = ""

    async def learn(self, episode: Episode, ask: Ask) -> None:
        notes, episodes = self._notes, [self._render("episode", episode=episode)]
        if self._history:
            self._history.learn(episode, ask)
            notes, episodes = "", list(self._history.kept) or episodes
        self._notes = await ask(self._render("summarise", notes=notes, episodes=episodes)) or self._notes

    def recall(self) -> str:
        return self._notes
