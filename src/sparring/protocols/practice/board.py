"""What the journal holds of each course, laid out for scoring."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparring.engine.journal import Journal
from sparring.protocols.practice.layout import Arena, Course, PracticeJob, arenas, courses
from sparring.protocols.practice.records import Adapter, Benchmark, Lesson, Play
from sparring.protocols.practice.references import SCOPE
from sparring.stats.curves import Curve
from sparring.stats.intervals import Floats
from sparring.stats.means import reach_of

Pass = list[Play]  # one play of each held-out seed
# Each reference player's score on each held-out seed. A player that failed on any is absent.
Scale = dict[str, Floats]


@dataclass(frozen=True)
class Progress:
    """One course so far.

    `checkpoints` stops before the first that lacks a play. Long episodes are the likeliest to be lost or still
    under way, so scoring part of a checkpoint would bias it.
    """

    course: Course
    explored: list[Play]
    checkpoints: list[list[Pass]]
    played: int
    planned: int
    scale: Scale
    versions: set[str]
    blank_lessons: int
    adapters: dict[int, Adapter]  # by checkpoint

    @property
    def places(self) -> list[int]:
        return self.course.arena.settings.checkpoints[: len(self.checkpoints)]

    @cached_property
    def by_seed(self) -> list[list[Play]]:
        """Each held-out seed's plays, in order."""
        return [list(plays) for plays in zip(*itertools.chain(*self.checkpoints), strict=True)]

    @cached_property
    def sound(self) -> list[int]:
        """The seeds that count. One on which the game crashed has no score there, so it leaves every checkpoint."""
        return [seed for seed, plays in enumerate(self.by_seed) if all(play.ending != "crashed" for play in plays)]

    @property
    def plays(self) -> list[Play]:
        return [*self.explored, *itertools.chain(*self.by_seed)]

    @cached_property
    def curve(self) -> Curve | None:
        return self.curve_on(self.sound, len(self.checkpoints))

    def curve_on(self, seeds: list[int], checkpoints: int) -> Curve | None:
        """The curve over these seeds and the first so many checkpoints."""
        if not seeds:
            return None
        starts = self.course.arena.settings.start_plays
        scores = np.array([[play.score for play in self.by_seed[seed]] for seed in seeds])
        reach = reach_of(np.concatenate([scores.ravel(), *self.scale.values()]))
        places = np.array(self.places[:checkpoints], dtype=float)
        return Curve(places, scores[:, :starts], scores[:, starts : starts + checkpoints - 1], reach)


def read_board(journal: Journal, job: PracticeJob) -> list[Progress]:
    scales = {arena.game.name: _scale(journal, arena) for arena in arenas(job)}
    return [_progress(journal, course, scales[course.arena.game.name]) for course in courses(job)]


def _scale(journal: Journal, arena: Arena) -> Scale:
    scale = {}
    for name, source in arena.references.items():
        found = (
            journal.record(Benchmark, (*arena.home, SCOPE), arena.benchmark_key(source, s)) for s in arena.held_out
        )
        scores = [each.score if each else None for each in found]
        if None not in scores:
            scale[name] = np.array(scores, dtype=float)
    return scale


def _progress(journal: Journal, course: Course, scale: Scale) -> Progress:
    settings = course.arena.settings
    explored = [play for n in course.explorations if (play := journal.record(Play, course.exploration(n)))]
    lessons = [lesson for n in course.explorations if (lesson := journal.record(Lesson, course.lesson(n)))]
    checkpoints = [
        [
            [play for index in range(settings.seeds) if (play := journal.record(Play, (*scope, str(index))))]
            for scope in course.checkpoint(after)
        ]
        for after in settings.checkpoints
    ]
    passes = list(itertools.chain(*checkpoints))
    return Progress(
        course,
        explored,
        list(itertools.takewhile(lambda each: all(len(plays) == settings.seeds for plays in each), checkpoints)),
        played=len(explored) + sum(map(len, passes)),
        planned=len(course.explorations) + settings.seeds * len(passes),
        scale=scale,
        versions={lesson.version for lesson in lessons},
        blank_lessons=sum(not lesson.memory for lesson in lessons),
        adapters={n: adapter for n in course.blocks if (adapter := journal.record(Adapter, course.training(n)))},
    )
