"""What one course has played so far, and the learning curve that it gives."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sparring.protocols.practice.layout import EVALUATE, Course
from sparring.protocols.practice.records import Adapter, Lesson, Play
from sparring.stats.curves import Curve
from sparring.stats.intervals import Floats
from sparring.stats.means import reach_of
from sparring.text import fingerprint

# A checkpoint's passes over the held-out seeds. None marks an episode that is missing.
Passes = list[list[Play | None]]


@dataclass
class Progress:
    """The method fills this in, and hands it to the report.

    Attributes:
        evaluated: By the number of exploration episodes that came before. So are `adapters`.
        references: Each reference player's score on each held-out seed.
    """

    course: Course
    explored: list[Play] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)
    evaluated: dict[int, Passes] = field(default_factory=dict)
    adapters: dict[int, Adapter] = field(default_factory=dict)
    references: dict[str, Floats] = field(default_factory=dict)

    @cached_property
    def places(self) -> list[int]:
        """The checkpoints before the first that lacks a play.

        Long episodes are the likeliest to be lost or still under way, so scoring part of a checkpoint would bias it.
        """
        whole = {after for after, passes in self.evaluated.items() if all(map(all, passes))}
        return list(itertools.takewhile(whole.__contains__, self.course.setup.settings.checkpoints))

    @cached_property
    def by_seed(self) -> list[list[Play]]:
        """Each held-out seed's plays at those checkpoints, in order."""
        passes = (plays for after in self.places for plays in self.evaluated[after])
        return [list(plays) for plays in zip(*passes, strict=True)]

    @cached_property
    def sound(self) -> list[int]:
        """The seeds that count. One on which the game crashed has no score there, so it leaves every checkpoint."""
        return [seed for seed, plays in enumerate(self.by_seed) if all(play.ending != "crashed" for play in plays)]

    @property
    def plays(self) -> list[Play]:
        return [*self.explored, *itertools.chain(*self.by_seed)]

    @property
    def coverage(self) -> dict[str, int]:
        settings = self.course.setup.settings
        planned = len(self.course.explorations) + settings.seeds * (settings.start_plays + len(self.course.blocks))
        evaluated = sum(bool(play) for passes in self.evaluated.values() for plays in passes for play in plays)
        return {"planned": planned, "played": len(self.explored) + evaluated, "seeds": len(self.sound)}

    @cached_property
    def curve(self) -> Curve | None:
        return self.curve_on(self.sound, len(self.places))

    def curve_on(self, seeds: list[int], checkpoints: int) -> Curve | None:
        """The curve over these seeds and the first so many checkpoints."""
        if not seeds:
            return None
        starts = self.course.setup.settings.start_plays
        scores = np.array([[play.score for play in self.by_seed[seed]] for seed in seeds])
        reach = reach_of(np.concatenate([scores.ravel(), *self.references.values()]))
        places = np.array(self.places[:checkpoints], dtype=float)
        return Curve(places, scores[:, :starts], scores[:, starts : starts + checkpoints - 1], reach)

    @cached_property
    def final_shares(self) -> dict[str, float]:
        """Each seed's last score, on a scale that depends on that seed alone, and so is the same in any run."""
        game, reference = self.course.setup.environment(EVALUATE), self.references.get("reference")
        version, shares = fingerprint(game.version(False), None if reference is None else game.policy), {}
        for seed, earned in zip(self.sound, self.curve.scores[:, -1] if self.curve else (), strict=True):
            top = 0.0 if reference is None else reference[seed]
            share = min(1.0, max(0.0, earned / top)) if top > 0 else (1 + earned / (1 + abs(earned))) / 2
            shares[f"{game.name}@{version} seed {self.by_seed[seed][0].seed}"] = float(share)
        return shares
