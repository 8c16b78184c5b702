"""Practice, as the runner sees it."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from sparring.engine.config import Config
from sparring.engine.context import run_here
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock, content
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.base import Load, Scenario
from sparring.protocols.old import OldProtocol
from sparring.protocols.practice import baselines, scoring, summary, tables
from sparring.protocols.practice.adapters import check_trainable
from sparring.protocols.practice.board import read_board
from sparring.protocols.practice.cases import cases
from sparring.protocols.practice.games import GAMES
from sparring.protocols.practice.layout import ADAPTERS, EXPLORE, REMEMBER, Arena, PracticeJob, arenas, courses
from sparring.protocols.practice.loads import practice_loads
from sparring.protocols.practice.plugins import check_unedited, printing_aside, read_plugins
from sparring.protocols.practice.records import Lesson, Plugin, Sources
from sparring.protocols.practice.replaying import replay_all
from sparring.protocols.practice.rules import practice
from sparring.protocols.practice.settings import PUBLISHED, TRAINING, PracticeSettings, as_list
from sparring.protocols.practice.sources import read_games
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.results.results import Items
from sparring.sandbox import Sandbox


class Practice(OldProtocol[PracticeSettings, Sources]):
    settings, sources = PracticeSettings, Sources
    folder = Path(__file__).parent
    metric = "final score"
    restated = ("*.verdict",)
    anchor = "executed"
    driver_only = (Plugin,)  # it reads the user's own files
    presets: ClassVar[dict[str, Any]] = {"published": PUBLISHED}
    paths = ("games",)
    writes = (ADAPTERS,)

    def named_files(self, settings: PracticeSettings) -> list[str]:
        return [entry for entry in as_list(settings.games) if entry not in GAMES]

    def read_sources(self, config: Config, settings: PracticeSettings, base: Path, stored: Sources | None) -> Sources:
        sources = Sources(read_games(settings, base, stored), read_plugins(as_list(settings.pathways), base))
        if TRAINING in as_list(settings.pathways):
            check_trainable(config)
        for name in map(config.names.__getitem__, config.programs):
            for game in sources.games:
                baselines.check(name, config.models[name], Arena(game, settings, config.seed))
        return sources

    def locks(self, job: PracticeJob) -> Iterator[Lock]:
        settings = job.settings
        yield Lock("practice.", {"history_tokens": settings.history_tokens}, stage=EXPLORE)
        yield Lock("practice.", {"summary_afresh": settings.summary_afresh}, stage=REMEMBER)
        for arena in arenas(job):
            game = arena.strict
            played = {"env.py": content(game.source), "max_steps or max_turns": game.max_turns, "boxed": game.boxed}
            yield Lock(f"practice.games: {game.name}: ", played, scope=arena.home)
        training = {f"training.{key}": value for key, value in msgspec.structs.asdict(settings.training).items()}
        for course in (course for course in courses(job) if course.pathway == TRAINING):
            shaping = {"checkpoint_every": settings.checkpoint_every, **training}
            yield Lock(f"{course.model} on {course.arena.game.name}: practice.", shaping, scope=course.scope)

    def check_resumable(self, journal: Journal, job: PracticeJob) -> None:
        for course in courses(job):
            if course.plugin and (lessons := list(journal.records(Lesson, course.scope))):
                check_unedited(course.pathway, lessons[-1].version, course.plugin.version)

    async def play(self, run: Run, job: PracticeJob) -> bool:
        if TRAINING in as_list(job.settings.pathways) and run.context.executor is not run_here:
            raise InputError("practice.pathways: 'training' keeps its adapters on this machine. Leave out --executor.")
        with printing_aside() if job.sources.plugins else nullcontext():
            return await practice(run, job)

    def score(self, journal: Journal, job: PracticeJob) -> Findings:
        board = read_board(journal, job)
        data, finals = scoring.score(board, job), scoring.finals(board, job)
        return Findings(
            "Practice",
            data,
            list(summary.summary(data, finals, job)),
            tables.sections(data, board, job),
            list(summary.warnings(data, board, job)),
            faulty=all(progress.by_seed and not progress.sound for progress in board),
            headline=tables.headline(finals, job),
        )

    def cases(self, journal: Journal, job: PracticeJob) -> Iterator[Case]:
        return cases(journal, job)

    async def verify(self, journal: Journal, job: PracticeJob, box: Sandbox) -> tuple[int, list[str]]:
        return await replay_all(journal, job, box)

    def loads(self, job: PracticeJob, scenario: Scenario) -> Iterator[Load]:
        return practice_loads(job, scenario)

    def items(self, journal: Journal, job: PracticeJob) -> dict[str, Items]:
        return scoring.items(read_board(journal, job), job)
