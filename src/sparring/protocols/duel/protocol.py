"""The duel, as the runner sees it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock, content
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.base import Load, Scenario
from sparring.protocols.duel import artefacts, baselines, exclusions, packs
from sparring.protocols.duel.cases import cases
from sparring.protocols.duel.findings import findings, read_board
from sparring.protocols.duel.history import histories
from sparring.protocols.duel.layout import ENVIRONMENTS, DuelJob, Layout, home
from sparring.protocols.duel.loads import duel_loads
from sparring.protocols.duel.records import Sources
from sparring.protocols.duel.replaying import replay_plays
from sparring.protocols.duel.rules import duel
from sparring.protocols.duel.settings import PUBLISHED, Authoring, DuelSettings, economical
from sparring.protocols.old import OldProtocol
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.report.sentences import listed
from sparring.results.results import Items
from sparring.run_files import RunFiles
from sparring.sandbox import Sandbox


def authoring_locks(table: str, settings: Authoring, brief: str) -> Iterator[Lock]:
    """What authors were told, and the terms on which their work was admitted."""
    values = msgspec.structs.asdict(settings)
    told = {key: values[key] for key in ("max_turns", "repairs", "restarts", "distinct")}
    yield Lock(f"{table}.", told | {"brief": content(brief)}, stage="duel.plan")
    yield Lock(
        f"{table}.",
        {"validity": settings.validity, "password_review": settings.password_review},
        stage="duel.implement",
    )


class Duel(OldProtocol[DuelSettings, Sources]):
    settings, sources = DuelSettings, Sources
    folder = Path(__file__).parent
    metric = "unhinted pass rate"
    anchor = "executed"
    presets: ClassVar[dict[str, Any]] = {"published": PUBLISHED | {"reuse": False, "distinct": False}}
    restated = (
        *(f"authors.*.{key}*" for key in ("difficulty", "hinted", "lift", "fixed", "broken", "rescue", "harm")),
        *("rankings.difficulty*", "rankings.lift*", "domains.*", "before_countermove.authors.*"),
        *("margins.*", "precision.widest", "precision.reached"),
    )
    paths = ("environments", "brief")

    def chosen_defaults(self, config: Config) -> dict[str, Any]:
        named = [key for key, value in config.settings.items() if value is not None]
        published = config.settings.get("preset") == "published"
        unchecked_pack = "environments" in named and config.settings.get("check") is False
        chosen = {} if published else economical(named, len(config.models)) | {"size_limits": not unchecked_pack}
        return chosen | {"per_domain": None} if "per_author" in named else chosen

    def read_sources(self, config: Config, settings: DuelSettings, base: Path, stored: Sources | None) -> Sources:
        sources = Sources(packs.read_brief(settings.brief, base, stored), pack_name=settings.environments)
        if settings.environments:
            sources.pack = packs.read_pack(settings.environments, base, stored)
        elif len(config.programs) == len(config.models):
            raise InputError(
                'Baseline programs write no environments. Name a pack, as in duel.environments = "bundled".'
            )
        for name in map(config.names.__getitem__, config.programs):
            try:
                baselines.slips(config.models[name].remote_name)
            except InputError as error:
                raise InputError(f"models.{name}: {error}") from None
            lacking = [environment.name for environment in sources.pack if environment.policy is None]
            if lacking or not (sources.pack or settings.validity == "executed"):
                where = listed(lacking) or 'validity = "published"'
                raise InputError(
                    f"models.{name}: a baseline plays from each environment's policy.py, and there is none in {where}."
                )
        return sources

    def locks(self, job: DuelJob) -> Iterator[Lock]:
        settings = job.settings
        yield from authoring_locks("duel", settings, job.sources.brief)
        yield Lock("duel.", {"reuse": settings.reuse}, stage="duel.play")
        yield Lock(
            "duel.",
            {"feedback_pairs": settings.feedback_pairs, "validity": settings.validity},
            stage="duel.analyse",
        )
        for environment in job.sources.pack:
            played = {
                "env.py": content(environment.source),
            }
            if settings.hinted or settings.rounds:
                played["hint.txt"] = content(environment.hint)
            details = {"max_turns": environment.max_turns, "boxed": environment.boxed}
            yield Lock(f"duel.environments: {environment.name}/", played | details, scope=home(environment.name))

    async def play(self, run: Run, job: DuelJob) -> bool:
        return await duel(run, job)

    def score(self, journal: Journal, job: DuelJob) -> Findings:
        return findings(journal, job)

    def cases(self, journal: Journal, job: DuelJob) -> Iterator[Case]:
        return cases(journal, job)

    def save(self, journal: Journal, job: DuelJob, folder: RunFiles) -> None:
        stories = list(histories(journal, job))
        exclusions.list_for_confirmation(journal.folder, stories)
        revised = any(history.revisions for history in stories)
        written = [history for history in stories if history.entry or (history.rounds and revised)]
        for history in written:
            first = history.rounds[0].environment if history.rounds else None
            kept = history.environment if history.status == "admitted" else None
            artefacts.save_work(folder, history.author, history.entry, history.revisions, first, kept)
        admitted = [history.name for history in written if history.status == "admitted"]
        artefacts.retire_others(folder, admitted, journal.children((ENVIRONMENTS,)))

    async def verify(self, journal: Journal, job: DuelJob, box: Sandbox) -> tuple[int, list[str]]:
        return await replay_plays(journal, job, box)

    def loads(self, job: DuelJob, scenario: Scenario) -> Iterator[Load]:
        return duel_loads(job, scenario)

    def items(self, journal: Journal, job: DuelJob) -> dict[str, Items]:
        """Unhinted plays, named by the environment, its code and the seed."""
        board, seeds = read_board(journal, job)[0], Layout.of(job).seeds
        items: dict[str, Items] = {solver: {} for solver in board.solvers}
        for round_, plays in zip(board.rounds, board.played, strict=True):
            unit = f"{round_.environment.name}@{round_.environment.version(False)}"
            for solver, row in zip(board.solvers, plays, strict=True):
                scores = zip(seeds, row, strict=True)
                items[solver][unit] = {f"seed {seed}": float(score) for seed, score in scores if not np.isnan(score)}
        return items
