"""What can be sized in a tournament."""

import math
from collections.abc import Collection, Mapping
from typing import ClassVar

from sparring.protocols.probe.layout import Layout, ProbeJob
from sparring.protocols.scale import GAP, ItemScale
from sparring.stats.power import Sampling, Spread

_MOST_MEETINGS = 1000  # over all pairs


class ProbeScale(ItemScale):
    keys = ("matchups",)
    meanings: ClassVar = {"matchups": "for each pair of players"}
    units = "matches or saved questions"
    labels: ClassVar = {"score": "a model's accuracy", GAP: "the gap in accuracy between two models"}
    score = Spread(0.015, 0.19)
    assumption = "Scores are assumed to vary as they do where models answer about four questions in five."

    def ranges(self, job: ProbeJob) -> dict[str, range]:
        """A suite of saved questions has one size."""
        pairs = math.comb(len(Layout.of(job.config, job.settings).players), 2)
        return {} if job.sources.questions else {"matchups": range(1, max(10, _MOST_MEETINGS // pairs) + 1)}

    def sampling(self, job: ProbeJob) -> dict[str, Sampling]:
        players = len(Layout.of(job.config, job.settings).players)
        if job.sources.questions:
            return self.measured_on(players, len(job.sources.questions))
        return self.measured_on(players, job.settings.matchups * (players - 1), job.settings.rounds)

    def live_stages(self, job: ProbeJob) -> Collection[str]:
        return ["probe.ask"] if job.settings.rounds > 1 else []

    def chain(self, job: ProbeJob, seats: int) -> Mapping[str, float]:
        rounds = 1 if job.sources.questions else job.settings.rounds
        return {f"probe.{step}": rounds for step in ("ask", "validate", "program", "answer", "grade")}


SCALE = ProbeScale()
