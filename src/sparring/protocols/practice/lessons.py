"""Feeds exploration episodes to a memory, and freezes what it recalls."""

import asyncio
import inspect
from collections import Counter
from collections.abc import Awaitable, Sequence
from typing import TypeVar

from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.practice import baselines
from sparring.protocols.practice.layout import REMEMBER, Course
from sparring.protocols.practice.memory import Episode, History, Memory, Render, Step, Summary
from sparring.protocols.practice.plugins import blamed, build_memory, check_unedited, version_of
from sparring.protocols.practice.records import Exchange, Lesson, Play
from sparring.text import fingerprint, shorten, well_formed

T = TypeVar("T")
_MEMORY_KEPT = 4000  # characters of each lesson, for the report


class Learner:
    """Keeps one course's memory. It is built only when a new lesson needs it, so reading a run never builds one.

    Attributes:
        memory: What it recalled after the latest episode.
        lessons: One for each episode learnt, with its text cut short.
    """

    def __init__(self, course: Course) -> None:
        self.memory = ""
        self.lessons: list[Lesson] = []
        self._course = course
        self._built: Memory | None = None
        self._backlog: list[tuple[Run, Episode, Sequence[Exchange]]] = []

    async def learn(self, run: Run, number: int, play: Play) -> None:
        """This is the one way from a play to a memory. True rewards pass only for `oracle`."""
        steps = (
            Step(shown, turn.action, turn.reward if self._course.pathway == "oracle" else turn.self_score)
            for shown, turn in zip(play.shown, play.turns, strict=True)
        )
        episode = Episode(self._course.setup.key, number, tuple(steps), play.closing)

        async def make() -> Lesson:
            while self._backlog:
                await self._lesson(*self._backlog.pop(0))
            return await self._lesson(run, episode, ())

        if stored := await run.peek(Lesson):
            self._backlog.append((run, episode, stored.exchanges))
        # While a run is read, `once` would keep every whole memory for the report.
        lesson = stored if stored and not run.live else await run.once(Lesson, make, verify=False)
        self.memory = lesson.memory
        self.lessons.append(Lesson(shorten(lesson.memory, _MEMORY_KEPT), version=lesson.version))

    async def _lesson(self, run: Run, episode: Episode, earlier: Sequence[Exchange]) -> Lesson:
        course = self._course
        if self._built is None:
            self._built = _new_memory(course, run.prompt)
        questions = _Questions(run, course.model, earlier)
        try:
            with blamed(course.pathway, f"learning episode {episode.number} of {episode.game}"):
                await _awaited(self._built.learn(episode, questions.ask))
            if not all(task.done() for task in questions.tasks):
                cause = "learn did not await ask(...). Use `async def learn`"
                raise InputError(f"practice.pathways: {course.pathway}: {cause}.")
        finally:
            # Let every call land. A failed one is raised again, since the memory may have caught it and gone on.
            await run.gather(*(task for task in questions.tasks if not task.cancelled()))
        with blamed(course.pathway, "recall"):
            recalled: object = await _awaited(self._built.recall())
        if not isinstance(recalled, str):
            raise InputError(f"practice.pathways: {course.pathway}: recall returned {recalled!r:.80}, not a str.")
        version = course.plugin.version if course.plugin else ""
        return Lesson(well_formed(recalled).strip(), questions.exchanges, version)


def _new_memory(course: Course, render: Render) -> Memory:
    if course.plugin:
        memory = build_memory(course.pathway, course.plugin.folder, course.key)
        check_unedited(course.pathway, course.plugin.version, version_of(memory))
        return memory
    settings = course.setup.settings
    history = History(render, settings.history_tokens, true_rewards=course.pathway == "oracle")
    return Summary(render, history if settings.summary_afresh else None) if course.pathway == "summary" else history


async def _awaited(value: Awaitable[T] | T) -> T:
    return await value if inspect.isawaitable(value) else value


class _Questions:
    """Takes a memory's questions on one episode. `earlier` are those that it asked when it first learnt it."""

    def __init__(self, run: Run, model: str, earlier: Sequence[Exchange]) -> None:
        self._run, self._model, self._earlier = run, model, list(earlier)
        self._asked: Counter[str] = Counter()
        self.tasks: list[asyncio.Task[str]] = []
        self.exchanges: list[Exchange] = []

    def ask(self, prompt: str) -> Awaitable[str]:
        if not isinstance(prompt, str) or not prompt.strip():
            raise TypeError(f"ask takes a prompt as text, but was given {prompt!r:.80}")
        self.tasks.append(asyncio.create_task(self._answer(well_formed(prompt))))
        return self.tasks[-1]

    async def _answer(self, prompt: str) -> str:
        key = fingerprint(prompt)
        if self._earlier:
            # A memory that words its questions differently each time gets the old replies in their order.
            index = next((index for index, old in enumerate(self._earlier) if old.prompt == key), 0)
            return self._earlier.pop(index).reply
        self._asked[key] += 1
        chat = self._run.scope(f"{key}/{self._asked[key]}").chat(self._model, stage=REMEMBER)
        answer = await chat.say(prompt, program=baselines.notes(self._run.baseline(self._model), prompt))
        self.exchanges.append(Exchange(key, answer.value or ""))
        return answer.value or ""
