"""What can be sized in practice. The episodes of exploration are what is tested, so they stay."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from sparring.protocols.practice.layout import EVALUATE, EXPLORE, REMEMBER, PracticeJob, courses
from sparring.protocols.practice.loads import typical_steps
from sparring.protocols.scale import GAP, ItemScale
from sparring.stats.power import Sampling, Spread


class PracticeScale(ItemScale):
    keys = ("seeds",)
    meanings: ClassVar = {"seeds": "held-out seeds at each checkpoint"}
    units = "seeds"
    labels: ClassVar = {
        "score": "a checkpoint's score in one game, as a share of the reference's",
        GAP: "the gap between two models there",
    }
    score, gap = Spread(0.08, 0), Spread(0.12, 0)
    assumption = "A score is assumed to vary between seeds by about three tenths of the reference player's."

    def ranges(self, job: PracticeJob) -> dict[str, range]:
        return {"seeds": range(2, 1001)}

    def sampling(self, job: PracticeJob) -> dict[str, Sampling]:
        return self.measured_on(len(job.config.models), job.settings.seeds)

    def stratum(self, unit: str, item: str) -> str:
        return f"{unit.rpartition('@')[0]}, {item}"

    def live_stages(self, job: PracticeJob) -> Collection[str]:
        return EXPLORE, EVALUATE

    def chain(self, job: PracticeJob, seats: int) -> Mapping[str, float]:
        """Each episode of exploration waits for the lesson of the one before."""
        episodes = job.settings.episodes
        steps = {stage: max(typical_steps(each, stage) for each in courses(job)) for stage in (EXPLORE, EVALUATE)}
        return {EXPLORE: episodes * steps[EXPLORE], REMEMBER: episodes, EVALUATE: steps[EVALUATE]}


SCALE = PracticeScale()
