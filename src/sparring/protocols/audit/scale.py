"""What can be sized in an audit. Its items are given, and they bound its precision."""

from collections.abc import Mapping
from typing import ClassVar

from sparring.protocols.audit import judging
from sparring.protocols.audit.layout import AuditJob, Layout
from sparring.protocols.audit.loop import CHECK, EDIT
from sparring.protocols.scale import ItemScale
from sparring.stats.power import Sampling, Spread


class AuditScale(ItemScale):
    keys = ("repeats",)
    meanings: ClassVar = {"repeats": "calls for each text"}
    units = "items"
    labels: ClassVar = {"score": "a judge's change in score, as a share of the scale"}
    score = Spread(0.02, 0.02)
    assumption = "A change in score is assumed to vary by a seventh of the scale between items, and between repeats."

    def ranges(self, job: AuditJob) -> dict[str, range]:
        """Instability needs two repeats."""
        return {"repeats": range(2, 21)}

    def sampling(self, job: AuditJob) -> dict[str, Sampling]:
        return {"score": Sampling(self.score, len(job.sources.items), job.settings.repeats)}

    def stratum(self, unit: str, item: str) -> str:
        return item

    def chain(self, job: AuditJob, seats: int) -> Mapping[str, float]:
        steps = job.settings.loop_steps * bool(Layout.of(job).editors)
        repeated = dict.fromkeys((judging.ONE_SHOT, judging.RESCORE), job.settings.repeats)
        return repeated | dict.fromkeys((judging.LOOP, EDIT, CHECK), steps)


SCALE = AuditScale()
