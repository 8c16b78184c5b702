"""`sparring verify` for a pipeline: the code in every stored reply is marked again."""

import itertools
from collections.abc import AsyncIterator

from sparring.engine.journal import Journal
from sparring.engine.offline import Misreading
from sparring.models.reading import answer_text
from sparring.models.spec import ModelSpec
from sparring.protocols.pipeline import marking
from sparring.protocols.pipeline.chains import Chain, modules_of, read_chain, repeats_of
from sparring.protocols.pipeline.records import Marks, Modules, PipelineJob, Stage, Work, counted
from sparring.protocols.pipeline.replies import module_in
from sparring.report.sections import percent
from sparring.sandbox import Sandbox
from sparring.text import fingerprint


class Remarking:
    def __init__(self, journal: Journal, job: PipelineJob, box: Sandbox) -> None:
        self._journal, self._job, self._box = journal, job, box
        self._marks: dict[str, Marks] = {}

    async def run(self) -> tuple[int, list[str]]:
        """How many pieces of work were marked, and the faults found."""
        job, pipeline, seen, faults = self._job, self._job.sources.pipeline, set(), list[str]()
        for (model, name), repeat, mode in itertools.product(
            job.config.names.items(), repeats_of(job), job.settings.modes
        ):
            earlier: Chain = {}
            works = read_chain(self._journal, job, model, repeat, mode).values()
            for stage, work in zip(pipeline.stages, works, strict=False):
                if (key := (name, repeat, stage.name, bool(work.references))) not in seen:
                    seen.add(key)
                    modules = modules_of(pipeline, earlier, work.references)
                    found = self._faults(job.config.models[name], stage, work, modules)
                    place = f"{name}, repeat {repeat}, {mode}, {stage.name}"
                    faults += [Misreading(f"{place}: {fault}.") async for fault in found]
                earlier[stage.name] = work
        return len(seen), faults

    async def _faults(self, spec: ModelSpec, stage: Stage, work: Work, modules: Modules) -> AsyncIterator[str]:
        sources = {}
        for number, attempt in enumerate(work.attempts, 1):
            if attempt.visible is None:
                continue
            reply = answer_text(self._journal.transcript(attempt.call)[-1], spec)
            source = sources[attempt.call] = module_in(reply, stage.terms.function)
            if (score := (await self._mark(stage, "visible", modules, source)).score) != attempt.visible:
                recorded = f"is recorded at {percent(attempt.visible)} on the visible tests"
                yield f"attempt {number} {recorded}, but now scores {percent(score)}"
        best = counted(work.attempts)
        if work.source != (sources[best.call] if best else None):
            yield "the recorded module is not that of the stored reply that counts"
        elif (marks := await self._mark(stage, "hidden", modules, work.source)).scores != work.marks.scores:
            timed = "timeout" in marks.failures | work.marks.failures
            doubt = " (a time limit was passed, which depends on the machine)" if timed else ""
            yield f"recorded at {percent(work.marks.score)}, but its marks differ, at {percent(marks.score)}{doubt}"

    async def _mark(self, stage: Stage, kind: str, modules: Modules, source: str | None) -> Marks:
        if source is None:
            return Marks([])
        sources, modules = self._job.sources, {**modules, stage.name: source}
        if (key := fingerprint(stage.name, kind, modules)) not in self._marks:
            cases = getattr(sources.exams[stage.name].tests, kind)
            self._marks[key] = await marking.mark(self._box, sources.pipeline, stage, cases, modules, noted=False)
        return self._marks[key]
