"""Feeds exploration episodes to a memory, and freezes what it recalls."""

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
            with blamed(course.pathway, "recall"):
                recalled: object = await _settled(self._memory.recall())
        finally:
            # The memory may have caught it, and an outage must not be frozen as something learnt.
            if desk.failure:
                raise desk.failure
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
        self.exchanges: list[Exchange] = []
        self.failure: Exception | None = None

    async def ask(self, prompt: str) -> str:
        if not isinstance(prompt, str) or not prompt.strip():
            raise TypeError(f"ask takes a prompt as text, but was given {prompt!r:.80}")
        key = fingerprint(prompt)
        if self._earlier:
            # A memory that words its questions differently each time gets the old replies in their order.
            index = next((index for index, old in enumerate(self._earlier) if old.prompt == key), 0)
            return self._earlier.pop(index).reply
        self._asked[key] += 1
        run, messages = self._run.scope(f"{key}/{self._asked[key]}"), [Message("user", well_formed(prompt))]
        own = baselines.notes(run.tools.players[self._model].spec, prompt)
        try:
            answer = await run.ask(self._model, messages, stage=REMEMBER, read=str, program=own)
        except Exception as error:
            self.failure = error
            raise
        self.exchanges.append(Exchange(key, answer.value or ""))
        return answer.value or ""
