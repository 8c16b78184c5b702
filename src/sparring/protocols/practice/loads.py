"""The calls and tokens that practice can be expected to take. How models behave is assumed, not measured."""

from collections.abc import Iterator
from typing import NamedTuple

from sparring.protocols.base import Load, Scenario
from sparring.protocols.practice.layout import EVALUATE, EXPLORE, REMEMBER, Course, PracticeJob, courses
from sparring.protocols.practice.settings import TRAINING


class _Size(NamedTuple):
    """Steps are halfway between those of the random and the reference player. The rest are tokens."""

    lenient_steps: float
    strict_steps: float
    opening: int
    observation: int
    action: int


class _Habits(NamedTuple):
    size: float  # times the tokens below, for other tokenisers and other environments
    reply: int  # tokens a turn, reasoning included
    kept_reply: int  # of those, what stays in the conversation
    notes: int


_SIZES = {
    "chess": _Size(5, 5, 2200, 280, 135),
    "minesweeper": _Size(36, 26, 430, 125, 6),
    "nullify": _Size(5, 9, 335, 30, 2),
    "tetris": _Size(37, 36, 420, 155, 2),
    "snake": _Size(64, 34, 375, 150, 1),
    "pvz": _Size(40, 38, 720, 250, 5),
    "trust": _Size(10, 10, 155, 65, 2),
}
_HABITS: dict[Scenario, _Habits] = {
    "low": _Habits(0.1, 3, 3, 3),
    "typical": _Habits(1.0, 600, 200, 600),
    "high": _Habits(2.0, 3000, 1000, 2000),
}
_INSTRUCTION_TOKENS, _MARKUP_TOKENS = 220, 18  # the second is what a history adds to each step


def practice_loads(job: PracticeJob, scenario: Scenario) -> Iterator[Load]:
    started = set()
    for course in courses(job):
        settings, forecast = job.settings, _Forecast(course, scenario)
        if (start := course.checkpoint(0)[0]) not in started:
            started.add(start)
            yield forecast.episodes(EVALUATE, settings.seeds * settings.start_plays, after=0)
        for after in settings.checkpoints[1:]:
            yield forecast.episodes(EVALUATE, settings.seeds, after)
        for number in course.explorations:
            yield forecast.episodes(EXPLORE, 1, number - 1)
            if course.pathway == "summary" or (course.plugin and scenario != "low"):
                yield forecast.lesson(number)


def typical_steps(course: Course, stage: str) -> float:
    return _Forecast(course, "typical").steps(stage)


class _Forecast:
    """A plug-in is taken to cost what a summary does, and at worst to recall as much as a history."""

    def __init__(self, course: Course, scenario: Scenario) -> None:
        self._course, self._scenario, self._habits = course, scenario, _HABITS[scenario]
        self._limit = course.arena.strict.max_turns
        self._size = _SIZES.get(course.arena.game.entry, _Size(0.6 * self._limit, 0.6 * self._limit, 500, 80, 4))

    def episodes(self, stage: str, count: int, after: int) -> Load:
        habits, size, steps = self._habits, self._size, self.steps(stage)
        turn = habits.size * (size.observation + size.action) + habits.kept_reply
        prompt = habits.size * (_INSTRUCTION_TOKENS + size.opening) + self._memory(after) + (steps - 1) / 2 * turn
        return Load(self._course.model, stage, count * steps, prompt, habits.reply + habits.size * size.action)

    def lesson(self, number: int) -> Load:
        habits = self._habits
        read = max(self._episode(), self._history(number) if self._course.arena.settings.summary_afresh else 0)
        prompt = habits.size * _INSTRUCTION_TOKENS + habits.notes + read
        return Load(self._course.model, REMEMBER, 1, prompt, habits.reply + habits.notes)

    def steps(self, stage: str) -> float:
        usual = self._size.lenient_steps if stage == EXPLORE else self._size.strict_steps
        return {"low": 1, "typical": max(1, min(usual, self._limit)), "high": self._limit}[self._scenario]

    def _episode(self) -> float:
        """The tokens of one episode in a history."""
        size = self._size
        step = size.observation + size.action + _MARKUP_TOKENS
        return self._habits.size * (size.opening + self.steps(EXPLORE) * step)

    def _history(self, episodes: int) -> float:
        limit, episode = self._course.arena.settings.history_tokens * self._habits.size, self._episode()
        return min(episodes * episode, limit if self._scenario == "high" else limit // episode * episode)

    def _memory(self, episodes: int) -> float:
        course = self._course
        if not episodes or course.pathway in ("none", TRAINING):
            return 0
        raw = course.pathway in ("history", "oracle") or (course.plugin and self._scenario == "high")
        return self._history(episodes) if raw else self._habits.notes
