"""What can be sized in a pipeline."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from sparring.protocols.pipeline.loads import typical_attempts
from sparring.protocols.pipeline.records import PipelineJob
from sparring.protocols.scale import GAP, ItemScale
from sparring.stats.power import Sampling, Spread


class PipelineScale(ItemScale):
    keys = ("repeats",)
    meanings: ClassVar = {"repeats": "runs of the whole pipeline by each model"}
    units = "repeats"
    labels: ClassVar = {"score": "a model's mean reward", GAP: "the gap between two models"}
    score = Spread(0.06, 0)
    assumption = "A model's reward is assumed to vary by about 25 points between repeats."

    def ranges(self, job: PipelineJob) -> dict[str, range]:
        return {"repeats": range(2, 2001)}

    def sampling(self, job: PipelineJob) -> dict[str, Sampling]:
        return self.measured_on(len(job.config.models), job.settings.repeats)

    def live_stages(self, job: PipelineJob) -> Collection[str]:
        return [f"pipeline.{stage.name}" for stage in job.sources.pipeline.stages if job.settings.attempts > 1]

    def chain(self, job: PipelineJob, seats: int) -> Mapping[str, float]:
        return {f"pipeline.{stage.name}": typical_attempts(job) for stage in job.sources.pipeline.stages}


SCALE = PipelineScale()
