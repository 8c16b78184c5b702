"""What can be sized in the renewal of a benchmark. Attempts decide what is accepted, so they stay."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from sparring.protocols.evolve.admission import sound_problems
from sparring.protocols.evolve.layout import EvolveJob, Layout
from sparring.protocols.evolve.selection import most_rounds
from sparring.protocols.scale import GAP, ItemScale, Sizes
from sparring.stats.power import Sampling, Spread


class EvolveScale(ItemScale):
    keys = ("limit",)
    meanings: ClassVar = {"limit": "problems, from the first"}
    units = "problems"
    labels: ClassVar = {"score": "a model's pass rate", GAP: "the gap between two models"}
    rank_only: ClassVar = {"generations": 0}
    score, gap = Spread(0.12, 0.09), Spread(0.06, 0.18)

    def ranges(self, job: EvolveJob) -> dict[str, range]:
        """A limit is refused if too many of the problems within it are faulty, so none below that is offered."""
        most = self.sizes(job)["limit"]
        sound, faulty, least = {each.name for each in sound_problems(job.sources, job.settings)}, 0, min(2, most)
        for count, problem in enumerate(job.sources.problems[: most - 1], start=1):
            faulty += problem.name not in sound
            if faulty > job.settings.max_faulty * count or faulty == count:
                least = count + 1
        return {"limit": range(least, most + 1)}

    def sizes(self, job: EvolveJob) -> Sizes:
        return {"limit": len(job.sources.problems[: job.settings.limit])}

    def sampling(self, job: EvolveJob) -> dict[str, Sampling]:
        problems = len(sound_problems(job.sources, job.settings))
        return self.measured_on(len(Layout.of(job).roles.solvers), problems, job.settings.attempts)

    def live_stages(self, job: EvolveJob) -> Collection[str]:
        return [f"evolve.{step}" for step in ("mutate", "generator", "statement", "repair")]

    def chain(self, job: EvolveJob, seats: int) -> Mapping[str, float]:
        tries = job.settings.generations * job.settings.candidates
        steps = ("mutate", "generator", "statement", "oracle", "repair")
        rounds = job.settings.confirm * most_rounds(job.settings, len(Layout.of(job).roles.panel))
        return {f"evolve.{step}": tries for step in steps} | {"evolve.solve": tries * (1 + rounds / 4) + 2}


SCALE = EvolveScale()
