"""The pipeline, as the runner sees it."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock, content
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.base import Load, Scenario
from sparring.protocols.old import OldProtocol
from sparring.protocols.pipeline import rules, scoring, summary, tables
from sparring.protocols.pipeline.baselines import Baseline
from sparring.protocols.pipeline.cases import cases
from sparring.protocols.pipeline.chains import read_chain, repeats_of
from sparring.protocols.pipeline.exams import Draw, sound_exams
from sparring.protocols.pipeline.folders import BUNDLED, read_pipeline
from sparring.protocols.pipeline.loads import pipeline_loads
from sparring.protocols.pipeline.records import PipelineJob, Sources, version_of
from sparring.protocols.pipeline.remarking import Remarking
from sparring.protocols.pipeline.settings import BUNDLED_NAME, MODES, PUBLISHED, PipelineSettings
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.results.results import Items
from sparring.run_files import RunFiles
from sparring.sandbox import Sandbox
from sparring.text import slug


class Pipeline(OldProtocol[PipelineSettings, Sources]):
    settings, sources = PipelineSettings, Sources
    folder = Path(__file__).parent
    anchor = "executed"
    metric = "reward"
    presets: ClassVar[dict[str, Any]] = {"published": PUBLISHED}
    writes = ("modules",)
    paths = ("folder",)

    def read_sources(self, config: Config, settings: PipelineSettings, base: Path, stored: Sources | None) -> Sources:
        """A run outlives its pipeline's folder, and any change that a release makes to the bundled one."""
        named = base / Path(settings.folder).expanduser()
        folder = BUNDLED if settings.folder == BUNDLED_NAME and not named.exists() else named
        if stored and stored.folder == settings.folder and not named.exists():
            pipeline = stored.pipeline
        else:
            pipeline = read_pipeline(folder)
        for name in map(config.names.__getitem__, config.programs):
            try:
                Baseline.named(config.models[name].remote_name, pipeline)
            except InputError as error:
                raise InputError(f"models.{name}: {error}") from None
        draw = Draw(config.seed, settings.hidden, settings.pass_mark)
        drawn = version_of(pipeline, *draw)
        exams = (
            stored.exams if stored and stored.drawn == drawn else sound_exams(folder, pipeline, draw, config.sandbox)
        )
        return Sources(settings.folder, pipeline, exams, drawn, stored.remembered() if stored else {})

    def named_files(self, settings: PipelineSettings) -> list[str]:
        return [settings.folder, str(BUNDLED)]

    def locks(self, job: PipelineJob) -> Iterator[Lock]:
        """A stage binds once it has been asked for, so more can be added at the end.

        Only what its opening request shows binds. Hidden tests, markers and references can be mended.
        """
        settings, pipeline = job.settings, job.sources.pipeline
        yield Lock("pipeline.", {key: getattr(settings, key) for key in ("attempts", "pass_mark")})
        yield Lock("pipeline.folder: ", {"brief.md": content(pipeline.brief), "first stage": pipeline.stages[0].name})
        for stage in pipeline.stages:
            values = {
                "earlier stages": [earlier.name for earlier in pipeline.before(stage)],
                "function": stage.terms.function,
                "brief.md": content(stage.brief),
                "seconds": stage.terms.seconds,
                "visible tests": content(version_of(job.sources.exams[stage.name].tests.visible)),
            }
            yield Lock(f"pipeline.folder: {stage.name}/", values, stage=f"pipeline.{stage.name}")

    async def play(self, run: Run, job: PipelineJob) -> bool:
        return await rules.play(run, job)

    def score(self, journal: Journal, job: PipelineJob) -> Findings:
        fields = {mode: scoring.read_field(journal, job, mode) for mode in job.settings.modes}
        data = scoring.score(fields, job)
        return Findings(
            "Staged pipeline",
            data,
            list(summary.summary(data, job)),
            list(tables.sections(data, job)),
            list(summary.warnings(data, fields)),
            headline=tables.headline(data, job),
        )

    def save(self, journal: Journal, job: PipelineJob, folder: RunFiles) -> None:
        for (model, name), repeat, mode in itertools.product(
            job.config.names.items(), repeats_of(job), job.settings.modes
        ):
            place = f"modules/{slug(name)}/repeat-{repeat}/{mode}"
            for stage, work in read_chain(journal, job, model, repeat, mode).items():
                if work.source is not None:
                    folder.write({f"{place}/{stage}.py": work.source})

    def cases(self, journal: Journal, job: PipelineJob) -> Iterator[Case]:
        return cases(journal, job)

    async def verify(self, journal: Journal, job: PipelineJob, box: Sandbox) -> tuple[int, list[str]]:
        return await Remarking(journal, job, box).run()

    def loads(self, job: PipelineJob, scenario: Scenario) -> Iterator[Load]:
        return pipeline_loads(job, scenario)

    def items(self, journal: Journal, job: PipelineJob) -> dict[str, Items]:
        """One reward a repeat, since its stages and modes are not independent: under cascade, if that was played."""
        mode = min(job.settings.modes, key=MODES.index)
        stages = [(stage.terms.weight, job.sources.exams[stage.name].version) for stage in job.sources.pipeline.stages]
        version = version_of(stages)
        return {
            name: {f"{mode}@{version} repeat {each.number}": {"reward": each.reward} for each in done}
            for name, done in scoring.read_field(journal, job, mode).items()
        }
