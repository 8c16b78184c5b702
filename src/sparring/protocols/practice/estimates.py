"""The calls, tokens and precision to expect. How models behave is assumed, not measured."""

from collections.abc import Collection, Iterator, Mapping
from typing import ClassVar, NamedTuple

from sparring.content.games import SIZES, Size
from sparring.protocols.base import Load, Scenario
from sparring.protocols.practice.layout import EVALUATE, EXPLORE, REMEMBER, Course, PracticeConfig, courses
from sparring.protocols.practice.settings import TRAINING, as_list
from sparring.protocols.scale import GAP, ItemScale
from sparring.stats.power import Sampling, Spread


class _Habits(NamedTuple):
    size: float  # times the tokens below, for other tokenisers and other environments
    reply: int  # tokens a turn, reasoning included
    kept_reply: int  # of those, what stays in the conversation
    notes: int


_HABITS: dict[Scenario, _Habits] = {
    "low": _Habits(0.1, 3, 3, 3),
    "typical": _Habits(1.0, 600, 200, 600),
    "high": _Habits(2.0, 3000, 1000, 2000),
}
_INSTRUCTION_TOKENS, _MARKUP_TOKENS = 220, 18  # the second is what a history adds to each step


def expected_calls(config: PracticeConfig, scenario: Scenario) -> Iterator[Load]:
    for course in courses(config):
        settings, forecast = config.settings, _Forecast(course, scenario)
        if course.pathway == as_list(settings.pathways)[0]:  # the others share its start
            yield forecast.episodes(EVALUATE, settings.seeds * settings.start_plays, after=0)
        for after in settings.checkpoints[1:]:
            yield forecast.episodes(EVALUATE, settings.seeds, after)
        for number in course.explorations:
            yield forecast.episodes(EXPLORE, 1, number - 1)
            if course.pathway == "summary" or (course.plugin and scenario != "low"):
                yield forecast.lesson(number)


class _Forecast:
    """A plug-in is taken to cost what a summary does, and at worst to recall as much as a history."""

    def __init__(self, course: Course, scenario: Scenario) -> None:
        self._course, self._scenario, self._habits = course, scenario, _HABITS[scenario]
        self._limit = course.setup.environment(EVALUATE).max_turns
        self._size = SIZES.get(course.setup.game.entry, Size(0.6 * self._limit, 0.6 * self._limit, 500, 80, 4))

    def episodes(self, stage: str, count: int, after: int) -> Load:
        habits, size, steps = self._habits, self._size, self.steps(stage)
        turn = habits.size * (size.observation + size.action) + habits.kept_reply
        prompt = habits.size * (_INSTRUCTION_TOKENS + size.opening) + self._memory(after) + (steps - 1) / 2 * turn
        return Load(self._course.model, stage, count * steps, prompt, habits.reply + habits.size * size.action)

    def lesson(self, number: int) -> Load:
        habits = self._habits
        read = max(self._episode(), self._history(number) if self._course.setup.settings.summary_afresh else 0)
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
        limit, episode = self._course.setup.settings.history_tokens * self._habits.size, self._episode()
        return min(episodes * episode, limit if self._scenario == "high" else limit // episode * episode)

    def _memory(self, episodes: int) -> float:
        course = self._course
        if not episodes or course.pathway in ("none", TRAINING):
            return 0
        raw = course.pathway in ("history", "oracle") or (course.plugin and self._scenario == "high")
        return self._history(episodes) if raw else self._habits.notes


class PracticeScale(ItemScale):
    """Only the seeds can be sized. The episodes of exploration are what is tested, so they stay."""

    keys = ("seeds",)
    meanings: ClassVar = {"seeds": "held-out seeds at each checkpoint"}
    units = "seeds"
    labels: ClassVar = {
        "score": "a checkpoint's score in one game, as a share of the reference's",
        GAP: "the gap between two models there",
    }
    score, gap = Spread(0.08, 0), Spread(0.12, 0)
    assumption = "A score is assumed to vary between seeds by about three tenths of the reference player's."

    def ranges(self, config: PracticeConfig) -> dict[str, range]:
        return {"seeds": range(2, 1001)}

    def sampling(self, config: PracticeConfig) -> dict[str, Sampling]:
        return self.measured_on(len(config.models), config.settings.seeds)

    def stratum(self, unit: str, item: str) -> str:
        return f"{unit.rpartition('@')[0]}, {item}"

    def live_stages(self, config: PracticeConfig) -> Collection[str]:
        return EXPLORE, EVALUATE

    def chain(self, config: PracticeConfig, seats: int) -> Mapping[str, float]:
        """Each episode of exploration waits for the lesson of the one before."""
        episodes = config.settings.episodes
        steps = {
            stage: max(_Forecast(each, "typical").steps(stage) for each in courses(config))
            for stage in (EXPLORE, EVALUATE)
        }
        return {EXPLORE: episodes * steps[EXPLORE], REMEMBER: episodes, EVALUATE: steps[EVALUATE]}
