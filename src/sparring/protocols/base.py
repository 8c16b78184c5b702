"""The declaration of a protocol: its method, and what the runner cannot tell from the method's scores."""

import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple

from sparring.engine.config import Config, Settings, Sources
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock
from sparring.engine.prompts import read_templates
from sparring.engine.run import Run
from sparring.engine.scores import DecidedBy
from sparring.errors import InputError, suggestion
from sparring.protocols.registry import PROTOCOLS
from sparring.protocols.scale import Scale
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.results import standard
from sparring.results.cases import score_cases
from sparring.results.commands import Harder
from sparring.results.metrics import Metric, Rate
from sparring.results.results import Items, Results, rescaled
from sparring.results.rollouts import Group, scored_rollouts
from sparring.run_files import RunFiles

Scenario = Literal["low", "typical", "high"]
Need = Literal["tools", "images"]


class Load(NamedTuple):
    """Calls that a run expects to make, with the tokens of an average one."""

    model: str
    stage: str
    calls: float
    input_tokens: float
    output_tokens: float


def _nothing(*_: object) -> Any:
    return ()


@dataclass(frozen=True, kw_only=True)
class Protocol(Generic[Settings, Sources]):
    """An evaluation method. `Settings` is its table in the config, and `Sources` the tasks that it reads from files.

    Only `name`, `settings` and `run` are needed. docs/extending.md says what each of the others adds.
    """

    name: str
    settings: type[Settings]
    run: Callable[[Run, Config[Settings, Sources]], Awaitable[object]]
    metrics: Sequence[Metric] = ()  # the main one first
    decided_by: DecidedBy = "executed"  # unless the report says otherwise
    replayed: bool = True  # a stored run is read by running the method offline, and not from its stored scores
    needs: Sequence[Need] = ()  # a model that cannot take one is refused before any call
    trains: bool = False  # the method loads `local` models itself, so its work is in records and not in paid calls
    conducts: bool = False  # `run` is no method: it takes the runner's place, and runs other protocols as its parts
    shared_prompts: Sequence[Path] = ()  # the folders of prompts of the steps that it uses

    # The config and the user's files.
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    small: Mapping[str, Any] = field(default_factory=dict)  # settings for a small run, where there is no config
    needs_config: bool = True  # if not, its command's flags say all, and it has no starter and no demo
    own_table: Callable[[Mapping[str, Any], str], dict[str, Any]] | None = None  # if drawn from several of the config's
    check_config: Callable[[Config, Settings], None] = _nothing  # raises InputError, before any model is connected
    paths: Sequence[str] = ()  # settings that name a file, or a list of them
    private_files: Callable[[Settings], list[str]] | None = None  # that agents may not read, if not those in `paths`
    sources: type[Sources] | None = None
    read_sources: Callable[[Config[Settings], Path, Sources | None], Sources] | None = None
    baseline: Callable[[str], object] | None = None  # raises InputError unless baseline/NAME is one of its players

    # Resuming.
    prepare_folder: Callable[[Path], None] = _nothing  # brings the journal into line with the files beside it
    read_edits: Callable[[Config[Settings, Sources], Path], None] = _nothing  # adds those in the run folder to sources
    locked: Mapping[str | None, Sequence[str]] = field(default_factory=dict)  # settings, by the stage that they shape
    locks: Callable[[Config[Settings, Sources]], Iterable[Lock]] = _nothing  # for what is no plain setting
    check_resumable: Callable[[Journal, Config[Settings, Sources]], None] = _nothing
    migrate: Callable[[dict[str, Any]], dict[str, Any]] = dict  # adds newer keys to a stored run's settings
    rules: int = 1  # raised when the method changes so that an earlier release could not read its runs
    # Patterns of the keys in result.json that 0.1.0 computed otherwise, or a function that gives those of one run.
    restated: Sequence[str] | Callable[[Results[Settings, Sources]], Sequence[str]] = ()
    driver_only: Sequence[type] = ()  # work that holds one of these stays on a cluster's driver
    spooled: Sequence[type] = ()  # records and notes that are many and hold texts, and so wait for the report on disk

    # Dry runs and plans.
    calls: Callable[[Config[Settings, Sources], Scenario], Iterable[Load]] | None = None
    cautions: Callable[[Config[Settings, Sources]], Iterable[str]] = _nothing
    scale: Scale | None = None

    # What is made of the results.
    report: Callable[[Results[Settings, Sources]], Findings] = standard.findings
    cases: Callable[[Results[Settings, Sources]], Iterable[Case]] = score_cases
    harder: Callable[[Config[Settings, Sources]], Harder | None] = lambda config: None  # where every model passes
    items: Callable[[Results[Settings, Sources]], dict[str, Items]] | None = None  # if not the main metric's
    verdicts: Callable[[Results[Settings, Sources]], Mapping[str, str]] | None = None  # if it is itself a gate
    rollouts: Callable[[Results[Settings, Sources]], Iterable[Group]] | None = scored_rollouts  # to train on
    attempt_stages: Sequence[str] = ()  # patterns of the stages whose calls attempt a task
    exports: Mapping[str, Callable[[Results[Settings, Sources]], Iterable[Mapping[str, Any]]]] = field(
        default_factory=dict
    )
    save: Callable[[Results[Settings, Sources], RunFiles], None] = _nothing
    writes: Sequence[str] = ()  # names in the run folder that `save` overwrites

    @property
    def folder(self) -> Path | None:
        """Holds its `prompts/*.jinja`, `starter.toml` and `demo.toml`. It is the folder of the method's module."""
        file = getattr(sys.modules.get(self.run.__module__), "__file__", None)
        return Path(file).parent if file and self.replayed else None

    def compared(
        self, results: Results[Settings, Sources], metric: str | None = None
    ) -> tuple[Metric, dict[str, Items]]:
        """A metric, by default the main one, with each model's score on each item."""
        main = next(iter(results.metrics.values()), Rate("score"))
        if metric is None and self.items:
            return Rate(main.name, title=main.title), self.items(results)
        if metric is not None and metric not in results.metrics:
            known = suggestion(metric, results.metrics)
            raise InputError(f"{results.journal.folder}: the run has no metric '{metric}'. {known}")
        chosen = results.metrics[metric] if metric else main
        return chosen, results.where(chosen.name).items() if results.metrics else {}

    def shares(self, results: Results[Settings, Sources]) -> dict[str, Items]:
        """The main metric's items from 0 for the worst to 1 for the best. A scale with no ends gives none."""
        metric, items = self.compared(results)
        return {} if metric.low is None or metric.high is None else rescaled(items, metric, metric.low, metric.high)

    def templates(self) -> dict[str, str]:
        """This release's prompts, by name."""
        folders = [*self.shared_prompts, self.folder / "prompts"] if self.folder else []
        return {name: text for folder in folders for name, text in read_templates(folder).items()}

    def named_files(self, settings: Settings) -> list[str]:
        """The files and folders that the settings name."""
        if self.private_files:
            return self.private_files(settings)
        values = [getattr(settings, key) for key in self.paths]
        return [path for value in values for path in ([value] if isinstance(value, str) else value or ()) if path]

    def all_locks(self, config: Config[Settings, Sources]) -> Iterable[Lock]:
        """The settings that must not change once calls depend on them."""
        for stage, keys in self.locked.items():
            yield Lock(f"{self.name}.", {key: getattr(config.settings, key) for key in keys}, stage=stage)
        yield from self.locks(config)

    def packaged(self, name: str) -> Path:
        """The protocol's `starter.toml` or `demo.toml`."""
        if not self.needs_config:
            raise InputError(f"`sparring {self.name}` needs no config: see `sparring {self.name} --help`.")
        if self.folder is None or not (path := self.folder / f"{name}.toml").exists():
            raise InputError(f"'{self.name}' has no {name} config. See `sparring {self.name} --help`.")
        return path


def load_protocol(name: str) -> Protocol[Any, Any]:
    """A bundled protocol, or one that another package names in the entry point group `sparring.protocols`."""
    protocol = PROTOCOLS.load(name)
    if not isinstance(protocol, Protocol):
        raise InputError(f"The entry point '{name}' must name a function that is marked with @sparring.protocol.")
    if protocol.name != name:
        raise InputError(f"The entry point '{name}' names the protocol '{protocol.name}'. Give both one name.")
    return protocol
