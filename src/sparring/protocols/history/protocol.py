"""Event histories, as the runner sees them."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.pins import Pin, content
from sparring.engine.run import Run
from sparring.grading.spot_check import read_cards
from sparring.protocols.base import Items, Load, Protocol, Scenario
from sparring.protocols.history import inputs, layout, summary, tables
from sparring.protocols.history.board import read_board
from sparring.protocols.history.cases import cases
from sparring.protocols.history.layout import HistoryJob
from sparring.protocols.history.loads import Sizes, history_loads, overflows, prompt_sizes
from sparring.protocols.history.records import Sources
from sparring.protocols.history.replaying import replay
from sparring.protocols.history.rules import examine
from sparring.protocols.history.scoring import score
from sparring.protocols.history.settings import PUBLISHED, HistorySettings
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.report.spot_check import card_warnings
from sparring.sandbox import Sandbox


class History(Protocol[HistorySettings, Sources]):
    settings, sources = HistorySettings, Sources
    folder = Path(__file__).parent
    anchor = "executed"
    metric = "accuracy"
    presets: ClassVar[dict[str, Any]] = {"published": PUBLISHED}
    paths = ("worlds", "samples")
    _measured: tuple[HistoryJob, Sizes] | None = None

    def read_sources(self, config: Config, settings: HistorySettings, base: Path, stored: Sources | None) -> Sources:
        return inputs.read_sources(config, settings, base, stored)

    def pins(self, job: HistoryJob) -> Iterator[Pin]:
        yield Pin("history.", {"samples: their origin": "a file" if job.settings.samples else "the worlds"})
        if not job.settings.samples:
            texts = {f"worlds: {name}": content(text) for name, text in job.sources.worlds.items()}
            yield Pin("history.", {"worlds": sorted(job.sources.worlds), **texts}, stage="history.answer")

    async def play(self, run: Run, job: HistoryJob) -> bool:
        return await examine(run, job)

    def score(self, journal: Journal, job: HistoryJob) -> Findings:
        data, names, labels = score(read_board(journal, job)), job.config.names, job.config.labels
        audited = read_cards(journal, layout.judges(job), (layout.JUDGE_AUDIT,))
        cards = data["judge_cards"] = {names[judge]: card for judge, card in audited.items()}
        return Findings(
            "Event histories",
            data,
            list(summary.summary(data, labels)),
            tables.sections(data, labels),
            [*summary.warnings(data["judging"]), *card_warnings(cards)],
            anchor="judged" if job.settings.judged else None,
            anchoring=summary.anchoring(data["judging"]),
            headline=tables.headline(data),
        )

    def cases(self, journal: Journal, job: HistoryJob) -> Iterator[Case]:
        return cases(journal, job)

    async def verify(self, journal: Journal, job: HistoryJob, box: Sandbox) -> tuple[int, list[str]]:
        return await replay(journal, read_board(journal, job), box)

    def loads(self, job: HistoryJob, scenario: Scenario) -> Iterator[Load]:
        return history_loads(job, self._sizes(job), scenario)

    def cautions(self, job: HistoryJob) -> Iterator[str]:
        return overflows(job, self._sizes(job))

    def _sizes(self, job: HistoryJob) -> Sizes:
        """Prompts are measured once for all scenarios."""
        if self._measured is None or self._measured[0] is not job:
            self._measured = job, prompt_sizes(job)
        return self._measured[1]

    def items(self, journal: Journal, job: HistoryJob) -> dict[str, Items]:
        """A sample's id says how it was drawn, and its digest that the world has not changed since."""
        board = read_board(journal, job)
        return {
            job.config.names[player]: {
                f"{facts.id}.{facts.digest[:6]}": {"avg": fmean(mark.correct for mark in unit)}
                for facts, unit in zip(board.facts, units, strict=True)
                if facts and unit
            }
            for player, units in board.marks.items()
        }
