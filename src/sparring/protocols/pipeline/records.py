"""What a run stores: the pipeline, its tests, and the work done on each stage."""

import itertools
import json
import math
from typing import Annotated

import msgspec

from sparring.engine.config import Config
from sparring.engine.offline import Misreading, first_difference
from sparring.protocols.pipeline.settings import PipelineSettings, TestCount
from sparring.schema import Text
from sparring.text import fingerprint

Modules = dict[str, str]  # source by module name
SHORTFALLS_SHOWN = 3  # in a case, of each kind of test


class Bug(msgspec.Struct, frozen=True):
    """An edit to the reference, which baseline programs plant."""

    old: Text
    new: str


class Terms(msgspec.Struct, frozen=True):
    """A stage's table in pipeline.toml."""

    name: str
    function: str
    weight: Annotated[float, msgspec.Meta(gt=0, le=10**6)] = 1.0
    seconds: Annotated[float, msgspec.Meta(gt=0, le=60)] = 2.0
    visible: TestCount = 8
    hidden: TestCount = 40
    bugs: list[Bug] = []

    def __post_init__(self) -> None:
        for key, value in (("name", self.name), ("function", self.function)):
            if not (value.isascii() and value.isidentifier()):
                raise ValueError(f"`{key}` must be a Python name, such as my_stage, and '{value}' is not")


class Case(msgspec.Struct, frozen=True):
    """One test. `input` and `expected` are JSON text, which holds integers of any size."""

    function: str
    input: str
    expected: str

    @property
    def call(self) -> str:
        return f"{self.function}({', '.join(map(repr, json.loads(self.input)))})"


class Tests(msgspec.Struct, frozen=True):
    visible: list[Case]
    hidden: list[Case]


class Stage(msgspec.Struct, frozen=True):
    """A stage's folder."""

    terms: Terms
    brief: str
    reference: str
    tables: Tests
    generator: str | None = None
    marker: str | None = None

    @property
    def name(self) -> str:
        return self.terms.name


class Pipeline(msgspec.Struct, frozen=True):
    """A pipeline's folder."""

    brief: str
    stages: list[Stage]
    helpers: Modules

    @property
    def references(self) -> Modules:
        return {stage.name: stage.reference for stage in self.stages}

    @property
    def weights(self) -> dict[str, float]:
        return {stage.name: stage.terms.weight for stage in self.stages}

    def before(self, stage: Stage) -> list[Stage]:
        return self.stages[: list(self.references).index(stage.name)]

    def imports(self, stage: Stage, works: dict[str, "Work"], references: list[str]) -> Modules:
        """What a stage can import: these references, and else the model's work. A stage with no module leaves a gap."""
        sources = {s.name: s.reference if s.name in references else works[s.name].source for s in self.before(stage)}
        return {name: source for name, source in sources.items() if source is not None}


class Exam(msgspec.Struct, frozen=True):
    """The tests that a run drew for a stage. `stub` is the best score that doing no work earned on them."""

    tests: Tests
    version: str  # names all that a mark depends on, but for the modules marked
    stub: float


class Sources(msgspec.Struct):
    """A validated pipeline. `drawn` names what the exams were drawn from.

    `first` holds, under a name for each part of the marking, the version with which the run first recorded it.
    """

    folder: str
    pipeline: Pipeline
    exams: dict[str, Exam]
    drawn: str
    first: dict[str, str] = {}

    def remembered(self) -> dict[str, str]:
        """`first`, with the versions of the parts that are new."""
        now = {stage.name: self._version(stage) for stage in self.pipeline.stages}
        visible = {self._visible(stage): self.exams[stage.name].version for stage in self.pipeline.stages}
        return now | visible | self.first

    def work_key(self, stage: Stage) -> str:
        """Work is recorded again, from the same replies, once its stage or an earlier one has been mended."""
        versions = {each.name: self._version(each) for each in (*self.pipeline.before(stage), stage)}
        mended = {name: version for name, version in versions.items() if self.first.get(name, version) != version}
        return version_of(mended) if mended else ""

    def marks_key(self, stage: Stage, kind: str, modules: Modules) -> str:
        """Visible marks outlive a change to the hidden tests, since feedback that was paid for quotes them."""
        version = self.exams[stage.name].version
        return fingerprint(self.first.get(self._visible(stage), version) if kind == "visible" else version, modules)

    def _version(self, stage: Stage) -> str:
        return fingerprint(self.exams[stage.name].version, stage.reference)

    def _visible(self, stage: Stage) -> str:
        helpers = self.pipeline.helpers if stage.marker else {}
        return version_of(stage.name, self.exams[stage.name].tests.visible, stage.marker, helpers, stage.terms.seconds)


class Marks(msgspec.Struct, frozen=True):
    """A score for each test. Its note says why it falls short. `failures` counts by kind those with no score."""

    scores: list[float]
    notes: list[str] = []
    failures: dict[str, int] = {}

    @property
    def score(self) -> float:
        return round(math.fsum(self.scores) / len(self.scores), 9) if self.scores else 0.0

    def worst(self, cases: list[Case]) -> list[tuple[float, Case, str]]:
        """The tests that fall short, with their scores and notes: the worst first, and of equals the shortest."""
        marked = zip(self.scores, cases, self.notes or itertools.repeat(""), strict=False)
        return sorted((each for each in marked if each[0] < 1), key=lambda each: (each[0], len(each[1].input)))

    def with_fewer_notes(self, cases: list[Case]) -> "Marks":
        """Hidden tests are many, so only those that a case shows keep their notes."""
        shown = {case: note for _, case, note in self.worst(cases)[:SHORTFALLS_SHOWN]}
        return Marks(self.scores, [shown.get(case, "") for case in cases] if shown else [], self.failures)

    def difference(self, again: "Marks") -> str | None:
        """Only the scores must repeat, since a note may quote the time or an address."""
        found = first_difference(Marks(self.scores), Marks(again.scores))
        timed = found and "timeout" in self.failures | again.failures
        return Misreading(f"{found} (a time limit was passed, which depends on the machine)") if timed else found


class Attempt(msgspec.Struct, frozen=True):
    """One reply. `visible` is its score on the visible tests, or None if it held no usable module."""

    call: int
    visible: float | None


class Work(msgspec.Struct, frozen=True):
    """One stage of one repeat. `references` are the earlier stages whose reference it built on."""

    references: list[str]
    attempts: list[Attempt]
    source: str | None
    marks: Marks


def counted(attempts: list[Attempt]) -> Attempt | None:
    """The attempt that did best on the visible tests, and of equals the last."""
    usable = [attempt for attempt in reversed(attempts) if attempt.visible is not None]
    return max(usable, key=lambda attempt: attempt.visible or 0, default=None)


def version_of(*parts: object) -> str:
    return fingerprint(msgspec.to_builtins(parts))


PipelineConfig = Config[PipelineSettings, Sources]
