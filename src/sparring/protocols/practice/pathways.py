"""The built-in memories."""

import re
from collections import deque
from collections.abc import Callable

from sparring.protocols.practice.layout import Course
from sparring.protocols.practice.memory import Ask, Episode, Memory
from sparring.protocols.practice.plugins import build_memory, check_unedited, version_of

Render = Callable[..., str]
# Boards are mostly lone symbols and digits, so a count of characters would miss by half.
_TOKEN = re.compile(r"[A-Za-z]{1,7}|\d{1,3}|\S|\n")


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


def new_memory(course: Course, render: Render) -> Memory:
    if course.plugin:
        memory = build_memory(course.pathway, course.plugin.folder, course.key)
        check_unedited(course.pathway, course.plugin.version, version_of(memory))
        return memory
    settings = course.arena.settings
    history = History(render, settings.history_tokens, true_rewards=course.pathway == "oracle")
    return Summary(render, history if settings.summary_afresh else None) if course.pathway == "summary" else history
