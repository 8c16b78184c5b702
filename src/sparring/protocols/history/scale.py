"""What can be sized in a run on event histories."""

from collections import Counter
from collections.abc import Mapping
from typing import ClassVar

from sparring.protocols.design.scale import GAP, ItemScale, Sizes
from sparring.protocols.history import judging, layout, rules
from sparring.protocols.history.layout import HistoryJob
from sparring.protocols.history.settings import DEFAULT_COUNT
from sparring.stats.power import Sampling, Spread

_MOST_SAMPLES = 5000  # in a tier


class HistoryScale(ItemScale):
    keys = ("count", "repeats")
    meanings: ClassVar = {"count": "samples in each tier", "repeats": "tries at each sample"}
    units = "samples"
    labels: ClassVar = {"score": "a model's avg in one tier", GAP: "the gap between two models over all tiers"}
    score, gap = Spread(0.14, 0.07), Spread(0.10, 0.14)

    def ranges(self, job: HistoryJob) -> dict[str, range]:
        most = max(_rows(job)) if job.settings.samples else _MOST_SAMPLES
        return {"count": range(min(2, most), most + 1), "repeats": range(1, 6)}

    def sizes(self, job: HistoryJob) -> Sizes:
        count = job.settings.count or (max(_rows(job)) if job.settings.samples else DEFAULT_COUNT)
        return {"count": count, "repeats": job.settings.repeats}

    def sampling(self, job: HistoryJob) -> dict[str, Sampling]:
        count, repeats = self.sizes(job)["count"], job.settings.repeats
        tiers = [min(count, rows) for rows in _rows(job)] or [count] * len(set(job.settings.tiers))
        whole = self.measured_on(len(layout.players(job.config, job.settings)), sum(tiers), repeats)
        return whole | {"score": Sampling(self.score, min(tiers), repeats)}

    def chain(self, job: HistoryJob, seats: int) -> Mapping[str, float]:
        return {rules.STAGE: 1, judging.STAGE: 1}


def _rows(job: HistoryJob) -> list[int]:
    """How many of a file's rows each tier has."""
    return list(Counter(row.tier for row in job.sources.rows if row.tier in job.settings.tiers).values())


SCALE = HistoryScale()
