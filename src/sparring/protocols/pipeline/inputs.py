"""The pipeline that a config names, and what in it may not change once a run depends on it."""

from collections.abc import Iterator
from pathlib import Path

from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.files import read_source
from sparring.protocols.pipeline.baselines import check_baselines
from sparring.protocols.pipeline.exams import Draw, sound_exams
from sparring.protocols.pipeline.folders import EDITOR, find_pipeline, read_pipeline
from sparring.protocols.pipeline.records import PipelineConfig, Sources, version_of
from sparring.protocols.pipeline.settings import PipelineSettings
from sparring.results.commands import Harder


def read_sources(config: Config[PipelineSettings], base: Path, stored: Sources | None) -> Sources:
    """A run outlives its pipeline's folder, and any change that a release makes to the bundled one."""
    settings = config.settings
    kept = stored.pipeline if stored and stored.folder == settings.folder else None
    folder = find_pipeline(settings.folder, base)
    pipeline = read_source(settings.folder, base, lambda _: read_pipeline(folder), kept)
    check_baselines(config, pipeline)
    draw = Draw(config.seed, settings.hidden, settings.pass_mark)
    drawn = version_of(pipeline, *draw)
    exams = stored.exams if stored and stored.drawn == drawn else sound_exams(folder, pipeline, draw, config.sandbox)
    return Sources(settings.folder, pipeline, exams, drawn, stored.remembered() if stored else {})


def harder(config: PipelineConfig) -> Harder | None:
    """The editor, unless that is what was run, or a baseline names a stage that it lacks."""
    names_a_stage = any(spec.model.startswith("baseline/bug-in-") for spec in config.models.values())
    return None if names_a_stage or config.settings.folder == EDITOR else Harder("pipeline", {"folder": EDITOR})


def locks(config: PipelineConfig) -> Iterator[Lock]:
    """A stage binds once it has been asked for, so more can be added at the end.

    Only what its opening request shows binds. Hidden tests, markers and references can be mended.
    """
    pipeline = config.sources.pipeline
    yield Lock("pipeline.folder: ", {"brief.md": content(pipeline.brief), "first stage": pipeline.stages[0].name})
    for stage in pipeline.stages:
        values = {
            "earlier stages": [earlier.name for earlier in pipeline.before(stage)],
            "function": stage.terms.function,
            "brief.md": content(stage.brief),
            "seconds": stage.terms.seconds,
            "visible tests": content(version_of(config.sources.exams[stage.name].tests.visible)),
        }
        yield Lock(f"pipeline.folder: {stage.name}/", values, stage=f"pipeline.{stage.name}")
