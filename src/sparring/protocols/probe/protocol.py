"""Peer probing, as the runner sees it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock
from sparring.engine.offline import Misreading
from sparring.engine.run import Run
from sparring.errors import InputError, suggestion
from sparring.grading.corpus.index import open_index
from sparring.protocols.base import Load, Scenario
from sparring.protocols.old import OldProtocol
from sparring.protocols.probe import baselines, opinions, suite, summary, tables
from sparring.protocols.probe.board import read_board
from sparring.protocols.probe.cases import cases
from sparring.protocols.probe.layout import Layout, ProbeJob
from sparring.protocols.probe.loads import probe_loads
from sparring.protocols.probe.records import Sources
from sparring.protocols.probe.replaying import replay_rounds
from sparring.protocols.probe.rules import tournament
from sparring.protocols.probe.scoring import score
from sparring.protocols.probe.settings import PUBLISHED, ProbeSettings
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.results.judge_cards import card_warnings
from sparring.results.results import Items
from sparring.sandbox import Sandbox
from sparring.steps.spot_check import read_cards
from sparring.text import shorten

_PINNED = {
    "probe.ask": ("mode", "rounds", "bonus_rounds", "decay", "sees", "distinct", "confirm_dimension", "sample"),
    "probe.validate": ("panel",),
    "probe.grade": ("panel", "wrong_by"),
}


class Probe(OldProtocol[ProbeSettings, Sources]):
    settings, sources = ProbeSettings, Sources
    folder = Path(__file__).parent
    anchor = "executed"
    metric = "accuracy"
    rules = 2
    restated: ClassVar[tuple[str, ...]] = (
        *(f"models.*.{key}*" for key in ("rating", "tier", "weakest")),
        *("ranking.*", "groups.*", "spearman.*"),
    )
    presets: ClassVar[dict[str, Any]] = {"published": PUBLISHED}
    paths = ("questions", "corpus")
    formats = ("questions",)

    def read_sources(self, config: Config, settings: ProbeSettings, base: Path, stored: Sources | None) -> Sources:
        _check_roles(config, layout := Layout.of(config, settings))
        sources = Sources(questions_name=settings.questions, rules=stored.rules if stored else self.rules)
        if settings.questions:
            path = base / Path(settings.questions).expanduser()
            if stored and stored.questions_name == settings.questions and not path.exists():
                sources.questions = stored.questions
            else:
                sources.questions, sources.warnings = suite.read_questions(path)
            sources.scopes = suite.scopes(sources.questions, stored or Sources())
        if sources.rules > 1:  # a run that let players judge themselves can still be resumed for its finished work
            _check_judges(config, layout, sources)
        if settings.corpus:
            sources.corpus = str((base / Path(settings.corpus).expanduser()).resolve())
            with open_index(sources.corpus) as index:
                sources.corpus_version = index.fingerprint
        return sources

    def locks(self, job: ProbeJob) -> Iterator[Lock]:
        for stage, keys in _PINNED.items():
            yield Lock("probe.", {key: getattr(job.settings, key) for key in keys}, stage=stage)
        kind = "a suite of saved questions" if job.settings.questions else "a tournament"
        yield Lock("probe.", {"questions: the run": kind})

    async def play(self, run: Run, job: ProbeJob) -> bool:
        layout = Layout.of(job.config, job.settings)
        parts = await (suite.examine(run, layout, job.sources) if job.sources.questions else tournament(run, layout))
        exchanges = [exchange for part in parts for exchange in part or ()]
        if job.sources.corpus:
            await opinions.count_in_corpus(run, job.sources, exchanges)
        if None in parts:
            return False
        return not job.settings.audit_judges or await opinions.audit_judges(run, layout, exchanges)

    def score(self, journal: Journal, job: ProbeJob) -> Findings:
        board, names, labels = read_board(journal, job), job.config.names, job.config.labels
        data = score(board, names)
        if job.sources.corpus:
            data["corpus"] = opinions.corpus_opinion(journal, job.sources, board.exchanges)
        audited = read_cards(journal, board.layout.judges, (opinions.JUDGE_AUDIT,))
        cards = data["judge_cards"] = {names[judge]: card for judge, card in audited.items()}
        judged = data["anchors"]["judged"] if data["anchors"] else job.settings.mode == "judged"
        return Findings(
            "Saved questions" if job.sources.questions else "Peer probing",
            data,
            list(summary.summary(data, board, names, labels)),
            tables.sections(data, board, names, labels),
            [*job.sources.warnings, *summary.warnings(data, board), *card_warnings(cards)],
            anchor="judged" if judged else "executed",
            anchoring=summary.anchoring(data["anchors"]),
            headline=tables.headline(data),
        )

    def cases(self, journal: Journal, job: ProbeJob) -> Iterator[Case]:
        return cases(journal, job)

    async def verify(self, journal: Journal, job: ProbeJob, box: Sandbox) -> tuple[int, list[str]]:
        replayed, faults = await replay_rounds(journal, job, box)
        if job.sources.questions and any(isinstance(fault, Misreading) for fault in faults):
            # Today's comparer marks saved questions, so the scores of this one run follow it.
            self.restated = ("models.*", "ranking.*", "saturation.*")  # type: ignore[misc]
        return replayed, faults

    def cautions(self, job: ProbeJob) -> Iterator[str]:
        layout = Layout.of(job.config, job.settings)
        if job.settings.mode == "checked" and (pairs := layout.unjudged_pairs()):
            yield summary.without_judges(pairs, job.config.names)

    def loads(self, job: ProbeJob, scenario: Scenario) -> Iterator[Load]:
        return probe_loads(job, scenario)

    def items(self, journal: Journal, job: ProbeJob) -> dict[str, Items]:
        """A suite's questions. In a tournament, whose questions are always new, the accuracy in each match."""
        board, names = read_board(journal, job), job.config.names
        matches = {m.key: f"{names[m.questioner]} asking, matchup {m.matchup}" for m in board.matches}
        marks: dict[str, dict[str, list[bool]]] = {player: defaultdict(list) for player in board.layout.players}
        for exchange in board.exchanges:
            marks[exchange.attempt.model][matches.get(exchange.unit, exchange.unit)].append(exchange.attempt.correct)
        return {
            names[player]: {unit: {"accuracy": fmean(each)} for unit, each in units.items()}
            for player, units in marks.items()
        }

    def export(self, journal: Journal, job: ProbeJob, format: str) -> Iterable[Mapping[str, Any]]:
        return suite.rows(read_board(journal, job).exchanges, job.config.names, job.config.programs)


def _check_roles(config: Config, layout: Layout) -> None:
    settings, names = layout.settings, [config.names[player] for player in layout.players]
    if len(names) < 2 and not settings.questions:
        raise InputError("A tournament needs two players or more. To test one model, give it probe.questions.")
    if unknown := [name for name in settings.reference if name not in names]:
        raise InputError(f"probe.reference: '{unknown[0]}' is no player. {suggestion(unknown[0], names)}")
    if settings.audit_judges and not layout.judges:
        raise InputError("probe.audit_judges: the puzzle mode has no judge to audit.")
    for player, program in layout.programs.items():
        try:
            baselines.reach(program)
        except InputError as error:
            raise InputError(f"models.{config.names[player]}: {error}") from None
    if set(layout.judges) & set(layout.programs) and not set(layout.players) <= set(layout.programs):
        raise InputError("probe.judges: a baseline program cannot judge a model. Name a model as the judge.")


def _check_judges(config: Config, layout: Layout, sources: Sources) -> None:
    """Refuses work that only a judge can decide, where every judge is one of the players concerned."""
    if layout.settings.mode == "judged" and (pairs := layout.unjudged_pairs()):
        first, second = (config.names[player] for player in pairs[0])
        raise InputError(
            f"probe.mode: the judged mode needs a judge for the matches of {first} and {second}, and neither of them "
            "may be it, under any name. Add another model and name it in probe.judges, or set probe.mode to "
            '"checked", in which programs can decide alone.'
        )
    if not layout.eligible(layout.players) and (long := suite.needing_judges(sources.questions)):
        raise InputError(
            f"probe.judges: only a judge can mark an answer such as '{shorten(long[0].answer, 60)}', and no model "
            "that answers the questions may judge them, under any name. Add another model and name it in "
            'probe.judges, or give such rows the kind "computed" to mark them by value.'
        )
