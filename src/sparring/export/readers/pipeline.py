"""Work on a pipeline's stages. The reward is the hidden tests' score, and the pass mark wins."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from sparring.engine.journal import Journal
from sparring.export.rollouts import Reader
from sparring.protocols.pipeline.chains import modules_of, read_chain, repeats_of
from sparring.protocols.pipeline.records import PipelineJob, Work, counted
from sparring.results.rollouts import Group, Rollout
from sparring.text import fingerprint


def groups(journal: Journal, job: PipelineJob) -> Iterator[Group]:
    """An instance is a stage with the modules that it builds on. Work that both modes share is given once."""
    instances = defaultdict[tuple[str, str], dict[int, Rollout]](dict)
    for model, repeat, mode in itertools.product(job.config.names, repeats_of(job), job.settings.modes):
        earlier: dict[str, Work] = {}
        for stage, work in read_chain(journal, job, model, repeat, mode).items():
            basis = fingerprint(modules_of(job.sources.pipeline, earlier, work.references), work.references)
            best, score, last = counted(work.attempts), work.marks.score, work.attempts[-1].call
            turns = work.attempts.index(best) + 1 if best else None
            won = best is not None and score >= job.settings.pass_mark
            instances[stage, basis][last] = Rollout(last, score, won, counted=turns)
            earlier[stage] = work
    for (stage, basis), rollouts in instances.items():
        yield Group(stage, f"{stage}@{basis}", list(rollouts.values()))


READER = Reader(groups, lambda stage: stage.startswith("pipeline."))
