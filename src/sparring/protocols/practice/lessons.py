"""Feeds exploration episodes to a memory, and freezes what it recalls."""

import asyncio
import inspect
from collections import Counter
from collections.abc import Awaitable, Sequence
from typing import TypeVar

from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.models.types import Message
from sparring.protocols.practice import baselines
from sparring.protocols.practice.layout import REMEMBER, Course
from sparring.protocols.practice.memory import Episode, Memory, Step
from sparring.protocols.practice.pathways import new_memory
from sparring.protocols.practice.plugins import blamed
from sparring.protocols.practice.records import Exchange, Lesson, Play
from sparring.text import fingerprint, well_formed

T = TypeVar("T")


def as_remembered(course: Course, number: int, play: Play) -> Episode:
    """The one way from a play to a memory. True rewards pass only for `oracle`."""
    steps = (
        Step(shown, turn.action, turn.reward if course.pathway == "oracle" else turn.self_score)
        for shown, turn in zip(play.shown, play.turns, strict=True)
    )
    return Episode(course.arena.game.name, number, tuple(steps), play.closing)


class Tutor:
    """Keeps one course's memory. On a resume, it is rebuilt only if a new lesson needs it."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._memory: Memory | None = None
        self._backlog: list[tuple[Run, Episode, Sequence[Exchange]]] = []

    async def teach(self, run: Run, episode: Episode) -> str:
        """What the memory recalls once it has learnt this episode."""
        if lesson := await run.peek(Lesson):
            self._backlog.append((run, episode, lesson.exchanges))

        async def make() -> Lesson:
            while self._backlog:
                await self._lesson(*self._backlog.pop(0))
            return await self._lesson(run, episode, ())

        return (await run.once(Lesson, make)).memory

    async def _lesson(self, run: Run, episode: Episode, earlier: Sequence[Exchange]) -> Lesson:
        course = self._course
        if self._memory is None:
            self._memory = new_memory(course, run.prompt)
        desk = _Desk(run, course.model, earlier)
        try:
            with blamed(course.pathway, f"learning episode {episode.number} of {episode.game}"):
                await _settled(self._memory.learn(episode, desk.ask))
            if desk.waiting:
                cause = "learn did not await ask(...). Use `async def learn`"
                raise InputError(f"practice.pathways: {course.pathway}: {cause}.")
        finally:
            await desk.close()
        with blamed(course.pathway, "recall"):
            recalled: object = await _settled(self._memory.recall())
        if not isinstance(recalled, str):
            raise InputError(f"practice.pathways: {course.pathway}: recall returned {recalled!r:.80}, not a str.")
        return Lesson(well_formed(recalled).strip(), desk.exchanges, course.plugin.version if course.plugin else "")


async def _settled(value: Awaitable[T] | T) -> T:
    return await value if inspect.isawaitable(value) else value


class _Desk:
    """Takes a memory's questions on one episode. `earlier` are those that it asked when it first learnt it."""

    def __init__(self, run: Run, model: str, earlier: Sequence[Exchange]) -> None:
        self._run, self._model, self._earlier = run, model, list(earlier)
        self._asked: Counter[str] = Counter()
        self._questions: list[asyncio.Task[str]] = []
        self.exchanges: list[Exchange] = []

    async def close(self) -> None:
        """Let every call land. A failed one is raised again, since the memory may have caught it and gone on."""
        await self._run.gather(*(question for question in self._questions if not question.cancelled()))

    @property
    def waiting(self) -> bool:
        return not all(question.done() for question in self._questions)

    def ask(self, prompt: str) -> Awaitable[str]:
        if not isinstance(prompt, str) or not prompt.strip():
            raise TypeError(f"ask takes a prompt as text, but was given {prompt!r:.80}")
        self._questions.append(asyncio.create_task(self._answer(well_formed(prompt))))
        return self._questions[-1]

    async def _answer(self, prompt: str) -> str:
        key = fingerprint(prompt)
        if self._earlier:
            # A memory that words its questions differently each time gets the old replies in their order.
            index = next((index for index, old in enumerate(self._earlier) if old.prompt == key), 0)
            return self._earlier.pop(index).reply
        self._asked[key] += 1
        run = self._run.scope(f"{key}/{self._asked[key]}")
        own = baselines.notes(run.context.players[self._model].spec, prompt)
        answer = await run.ask(self._model, [Message("user", prompt)], stage=REMEMBER, read=str, program=own)
        self.exchanges.append(Exchange(key, answer.value or ""))
        return answer.value or ""
