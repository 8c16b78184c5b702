"""Where a repeat's work lies in the journal, and what each stage of it builds on."""

from collections.abc import Collection, Mapping

from sparring.engine.journal import Journal, Scope
from sparring.protocols.pipeline.records import Modules, PipelineJob, Stages, Work
from sparring.protocols.pipeline.settings import Mode

WORK = "work"
Chain = dict[str, Work]  # by stage, in order


def repeat_key(model: str, repeat: int) -> str:
    return f"{model} repeat {repeat}"


def branch(stage: str, swapped: bool) -> Scope:
    """Until a stage fails, both modes share one branch, and so its calls."""
    return "swapped" if swapped else "own", stage


def modules_of(pipeline: Stages, chain: Mapping[str, Work], references: Collection[str]) -> Modules:
    """What the next stage can import. A stage that brought no module leaves a gap."""
    sources = {name: pipeline.references[name] if name in references else work.source for name, work in chain.items()}
    return {name: source for name, source in sources.items() if source is not None}


def read_chain(journal: Journal, job: PipelineJob, model: str, repeat: int, mode: Mode) -> Chain:
    """The stages that are done."""
    chain: Chain = {}
    swapped = False
    for stage in job.sources.pipeline.stages:
        scope = (WORK, repeat_key(model, repeat), *branch(stage.name, swapped))
        work = journal.record(Work, scope, job.sources.work_key(stage))
        if work is None:
            break
        chain[stage.name] = work
        swapped |= mode == "swap" and work.marks.score < job.settings.pass_mark
    return chain


def repeats_of(job: PipelineJob) -> range:
    return range(1, job.settings.repeats + 1)
