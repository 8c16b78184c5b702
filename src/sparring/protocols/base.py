"""What a protocol must offer."""

import abc
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import msgspec

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.pins import Pin
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.registry import PROTOCOLS
from sparring.report.evidence import Case
from sparring.report.result import Anchor, Findings
from sparring.run_files import RunFiles
from sparring.sandbox import Sandbox

Settings = TypeVar("Settings", bound=msgspec.Struct)
Sources = TypeVar("Sources", bound=msgspec.Struct)
# Scores from 0 to 1, by sampling unit and then by item.
Items = dict[str, dict[str, float]]
Scenario = Literal["low", "typical", "high"]


class Load(NamedTuple):
    """Calls that a run expects to make, with the tokens of an average one."""

    model: str
    stage: str
    calls: float
    input_tokens: float
    output_tokens: float


class Misreading(str):
    """A fault that `verify` found: a stored reply is now read or marked otherwise than its record says.

    In a run that an earlier release began, it is a note and not a fault, since the readers have changed.
    """


@dataclass(frozen=True)
class Job(Generic[Settings, Sources]):
    """All that a run is asked to do. The journal stores each part."""

    config: Config
    settings: Settings
    sources: Sources


class Protocol(abc.ABC, Generic[Settings, Sources]):
    """An evaluation method. `Settings` is its table in the config, and `Sources` the tasks read from files."""

    settings: type[Settings]
    sources: type[Sources]
    folder: ClassVar[Path]  # holds prompts/*.jinja
    anchor: ClassVar[Anchor]
    metric: ClassVar[str] = "score"  # what `items` measures, as `compare` names it
    rules: ClassVar[int] = 1  # raised with any change to what is asked; older runs must still resume
    restated: ClassVar[tuple[str, ...]] = ()  # patterns of the keys in result.json that 0.1.0 computed otherwise
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    formats: ClassVar[tuple[str, ...]] = ()  # that `sparring export` can write
    writes: ClassVar[tuple[str, ...]] = ()  # names in the run folder that only this protocol overwrites
    paths: ClassVar[tuple[str, ...]] = ()  # settings that name a file, or a list of them
    homebound: ClassVar[tuple[type, ...]] = ()  # work that holds one of these stays on a cluster's driver

    @abc.abstractmethod
    def read_sources(self, config: Config, settings: Settings, base: Path, stored: Sources | None) -> Sources:
        """Read and validate the user's files, before any call is made."""

    @abc.abstractmethod
    def pins(self, job: Job[Settings, Sources]) -> Iterator[Pin]:
        """The settings that must not change once calls depend on them."""

    @abc.abstractmethod
    async def play(self, run: Run, job: Job[Settings, Sources]) -> bool:
        """Do the work, and say whether all of it is done."""

    @abc.abstractmethod
    def score(self, journal: Journal, job: Job[Settings, Sources]) -> Findings:
        """The findings so far, from records alone."""

    @abc.abstractmethod
    def loads(self, job: Job[Settings, Sources], scenario: Scenario) -> Iterator[Load]:
        """The calls to expect, for a dry run."""

    @abc.abstractmethod
    async def verify(self, journal: Journal, job: Job[Settings, Sources], box: Sandbox) -> tuple[int, list[str]]:
        """Run again what programs decided. Returns how many things were run, and the faults found."""

    def chosen_defaults(self, config: Config) -> Mapping[str, Any]:
        """Defaults for a new run alone. Those in `Settings` are also what older runs get for a newer key."""
        return {}

    def check_resumable(self, journal: Journal, job: Job[Settings, Sources]) -> None:
        """Refuse a job that the stored records contradict, where no pin can tell."""
        return

    def cautions(self, job: Job[Settings, Sources]) -> Iterable[str]:
        """What a dry run should warn of."""
        return ()

    def save(self, journal: Journal, job: Job[Settings, Sources], folder: RunFiles) -> None:
        """Write the protocol's own files into the run folder."""
        return

    def items(self, journal: Journal, job: Job[Settings, Sources]) -> dict[str, Items]:
        """Each model's items. Two runs give an item the same name only if it is the same task."""
        return {}

    def verdicts(self, journal: Journal, job: Job[Settings, Sources]) -> Mapping[str, str]:
        """Each model's verdict, in a protocol that is itself a gate: `passes`, `fails`, `unfit` or any other word."""
        return {}

    def cases(self, journal: Journal, job: Job[Settings, Sources]) -> Iterable[Case]:
        """The evidence so far, from records alone. Conversations are named by their last call, and not read."""
        return ()

    def export(self, journal: Journal, job: Job[Settings, Sources], format: str) -> Iterable[Mapping[str, Any]]:
        """The rows of one of its `formats`."""
        return ()

    def named_files(self, settings: Settings) -> list[str]:
        """The files and folders that the settings name. Agents are kept out of them."""
        values = [getattr(settings, key) for key in self.paths]
        return [path for value in values for path in ([value] if isinstance(value, str) else value or ()) if path]

    def packaged(self, name: str) -> Path:
        """The protocol's `starter.toml` or `demo.toml`."""
        path = self.folder / f"{name}.toml"
        if not path.exists():
            raise InputError(f"This protocol has no {name} config.")
        return path


def load_protocol(name: str) -> Protocol[Any, Any]:
    protocol: Protocol[Any, Any] = PROTOCOLS.load(name)()
    return protocol
