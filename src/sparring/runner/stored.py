"""Reads a stored run: its protocol, its config and its results."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.offline import OfflineLedger
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.engine.served import served_by_others
from sparring.errors import InputError, Missing
from sparring.loops import run_to_end
from sparring.protocols.base import Protocol, load_protocol
from sparring.report.evidence import Case
from sparring.results.cases import completed
from sparring.results.metrics import Metric, described
from sparring.results.results import Results
from sparring.sandbox import Sandbox

METRICS = "metrics"  # a key of the journal's `meta`, which only the run of a function has
OUT = "out"  # another: the folder as a training's command named it, from which the result's paths start
CHOICE = "choice"  # another, which only the journal of `sparring choose` has


class Origin(msgspec.Struct):
    """What a run keeps from the release that started it, whatever later releases would choose."""

    release: str
    rules: int
    defaults: dict[str, Any]
    templates: dict[str, str]
    sizing: str = ""  # how the defaults were cut down to fit a budget
    uncut: dict[str, int] = {}  # the default sizes before that


class Execution(msgspec.Struct):
    """How the last execution ended. One that was killed leaves these defaults."""

    complete: bool = False
    stopped: str | None = None
    made: int = 0
    replayed: int = 0
    asked: list[str] = []  # the models that answered anything but a preflight
    resumes: bool = True  # whether the same command would get further


class StoredRun(NamedTuple):
    """A run as its last execution left it."""

    journal: Journal
    protocol: Protocol[Any, Any]
    config: Config
    origin: Origin

    @classmethod
    def of(cls, journal: Journal) -> "StoredRun":
        """The run of a function opens without that function, and never imports it."""
        config, origin = journal.meta("config", Config), journal.meta("origin", Origin)
        if journal.meta(CHOICE, object):
            parts = ", ".join(str(path) for path in sorted(journal.folder.glob("parts/*")))
            raise InputError(f"{journal.folder}: holds a run of `choose`. Name one of the runs in it: {parts}.")
        if config is None or origin is None:
            raise InputError(f"{journal.folder}: this run stopped before it began. Run its command again.")
        config.served_by = served_by_others(journal, config)
        if (metrics := journal.meta(METRICS, list[Metric])) is not None:
            absent = Protocol[Any, Any](
                name=config.protocol, settings=dict, run=_absent, metrics=metrics, replayed=False
            )
            return cls(journal, absent, config, origin)
        protocol = load_protocol(config.protocol)
        if origin.rules > protocol.rules:
            raise InputError(
                f"{journal.folder}: made by Sparring {origin.release}, under newer rules. Upgrade to open it."
            )
        origin.defaults = protocol.migrate(origin.defaults)
        config.settings = msgspec.convert(protocol.migrate(config.settings), protocol.settings)
        config.sources = journal.meta("sources", protocol.sources) if protocol.sources else None
        return cls(journal, protocol, config, origin)

    @property
    def execution(self) -> Execution:
        return self.journal.meta("execution", Execution) or Execution()

    @property
    def paid_models(self) -> set[str]:
        """The ids of the models that have a reply on which scores may rest."""
        return {model for model, _ in self.journal.paid_stages()}

    @property
    def has_begun(self) -> bool:
        """Whether it holds work that later executions must stay true to."""
        return bool(self.paid_models) or (self.protocol.trains and self.journal.has_records())

    def prompts(self) -> Prompts:
        """The run's own templates, and those that were added since."""
        return Prompts(self.protocol.templates() | self.origin.templates)

    def results(self) -> Results[Any, Any]:
        """The scores so far. Running the method offline also turns an older release's records into scores."""
        ledger = OfflineLedger(self.journal, self.protocol.spooled)
        if self.protocol.replayed:
            run_to_end(self.replay(ledger))
            scores = list(ledger.scores.values())
        else:
            scores = [score for score in self.journal.scores() if score.model in self.config.models]
        values = defaultdict(list)
        for score in scores:
            values[score.metric].append(score.value)
        metrics = described(self.protocol.metrics, values)
        return Results(self.journal, self.config, scores, metrics, ledger.records, self.prompts())

    def cases(self, results: Results[Any, Any]) -> Iterator[Case]:
        """The evidence: the protocol's cases, and then the conversations that none of them holds."""
        return completed(self.protocol.cases(results), results)

    async def replay(self, ledger: OfflineLedger, sandbox: Sandbox | None = None) -> None:
        """Run the method under a ledger that only reads the journal."""
        run = ledger.start(self.config, self.config.settings, self.prompts(), sandbox, not self.protocol.replayed)
        try:
            await self.protocol.run(run, self.config)
        except Missing:
            await ledger.mark_incomplete()


async def _absent(run: Run, config: Config) -> None:
    raise InputError(f"This run was made by the function '{config.protocol}'. Give that function to sparring.run.")


def read_results(folder: str | os.PathLike[str]) -> Results[Any, Any]:
    """The scores of a run, to query. The run may still be under way."""
    with Journal.read(Path(folder)) as journal:
        return StoredRun.of(journal).results()
