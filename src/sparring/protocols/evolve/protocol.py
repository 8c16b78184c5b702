"""Evolve, as the runner sees it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from sparring.analyses.saturation import compare_saturation, renewal_section
from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock, content
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.base import Load, Scenario
from sparring.protocols.evolve import admission, baselines, benchmark, presentation, scoring, tables
from sparring.protocols.evolve.cases import cases
from sparring.protocols.evolve.history import histories
from sparring.protocols.evolve.layout import EvolveJob, Layout, home
from sparring.protocols.evolve.loads import evolve_loads
from sparring.protocols.evolve.records import Sources
from sparring.protocols.evolve.replaying import replay
from sparring.protocols.evolve.rules import evolve
from sparring.protocols.evolve.settings import PUBLISHED, EvolveSettings, Roles
from sparring.protocols.old import OldProtocol
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.results.results import Items
from sparring.run_files import RunFiles
from sparring.sandbox import Sandbox

_SELECTION = (
    "candidates",
    "repairs",
    "attempts",
    "min_pass_rate",
    "max_pass_rate",
    "repeat_margin",
    "confirm",
    "confirm_attempts",
)


class Evolve(OldProtocol[EvolveSettings, Sources]):
    settings, sources = EvolveSettings, Sources
    folder = Path(__file__).parent
    anchor = "executed"
    metric = "pass rate"
    presets: ClassVar[dict[str, Any]] = {"published": PUBLISHED}
    paths = ("problems",)

    def read_sources(self, config: Config, settings: EvolveSettings, base: Path, stored: Sources | None) -> Sources:
        roles = Roles.of(config, settings)
        for name in map(config.names.__getitem__, config.programs):
            try:
                baselines.skill(config.models[name].remote_name)
            except InputError as error:
                raise InputError(f"models.{name}: {error}") from None
        sources = admission.read_sources(settings, base, stored, config.sandbox)
        writers = [player for player in config.programs if player in (*roles.mutators, *roles.oracles)]
        problems = admission.sound_problems(sources, settings)
        if settings.generations and writers and not all(baselines.origin(each.statement) for each in problems):
            raise InputError(
                f"models.{config.names[writers[0]]}: a baseline evolves only the bundled problems. Name other "
                "models in evolve.mutators and evolve.oracles, or set evolve.generations = 0 to score only."
            )
        return sources

    def locks(self, job: EvolveJob) -> Iterator[Lock]:
        settings = job.settings
        yield Lock("evolve.", {"cpu_seconds": settings.cpu_seconds})
        yield Lock("evolve.", {key: getattr(settings, key) for key in _SELECTION}, stage="evolve.mutate")
        for problem in job.sources.problems[: settings.limit]:
            yield Lock(
                "evolve.problems: ", {f"the statement of {problem.name}": content(problem.task)}, scope=home(problem)
            )

    async def play(self, run: Run, job: EvolveJob) -> bool:
        return await evolve(run, job)

    def score(self, journal: Journal, job: EvolveJob) -> Findings:
        settings, stories, solvers = job.settings, histories(journal, job), _solvers(job)
        renewed, renewal = benchmark.renewed(stories), None
        if renewed:
            old, new = scoring.items(stories, solvers, after=False), scoring.items(renewed, solvers, after=True)
            renewal = compare_saturation(old, new)
        data = scoring.score(stories, solvers, settings.attempts) | {
            "left_out": admission.faulty_problems(job.sources, settings),
            "benchmark": benchmark.benchmark_path(journal.folder, stories).name if renewed else None,
            "renewal": renewal,
        }
        places = scoring.places(stories, solvers, settings.attempts, after=presentation.main_measure(data) == "after")
        return Findings(
            "Evolved benchmark" if settings.generations else "Coding benchmark",
            data,
            list(presentation.summary(data, places, job.config.labels, settings.generations)),
            [*tables.sections(data, stories, job), *([renewal_section(renewal)] if renewal else [])],
            [*job.sources.warnings, *presentation.warnings(data, Layout.of(job).roles, settings.generations)],
            headline=tables.headline(data, stories),
            shows_saturation=renewal is not None,
        )

    def save(self, journal: Journal, job: EvolveJob, folder: RunFiles) -> None:
        benchmark.save_benchmark(folder, histories(journal, job))

    def cases(self, journal: Journal, job: EvolveJob) -> Iterator[Case]:
        return cases(journal, job)

    async def verify(self, journal: Journal, job: EvolveJob, box: Sandbox) -> tuple[int, list[str]]:
        return await replay(journal, job, box)

    def loads(self, job: EvolveJob, scenario: Scenario) -> Iterator[Load]:
        return evolve_loads(job, scenario)

    def items(self, journal: Journal, job: EvolveJob) -> dict[str, Items]:
        """Pass rates on the renewed benchmark, or on the given one if nothing evolved."""
        stories = histories(journal, job)
        return scoring.items(benchmark.renewed(stories) or stories, _solvers(job), after=True)


def _solvers(job: EvolveJob) -> list[str]:
    return [job.config.names[player] for player in Layout.of(job).roles.solvers]
