"""Runs untrusted functions and programs on inputs, and compares what they give, outside the sandbox."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple, Self

from sparring.grading.demos import script_without_demo, without_demo
from sparring.sandbox import Guest, Sandbox, SandboxError
from sparring.text import well_formed

CPU_SECONDS = 2.0
TOLERANCE = 1e-6
_HARNESS = (resources.files("sparring.grading") / "harness.py").read_text(encoding="utf-8")
_HARNESS_TRACE = re.compile(r" \(<source>, line .*")
# Earlier inputs or the machine may have caused these, so the input is tried once more, in a new process.
_DOUBTFUL = ("died", "diverged", "stalled")
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class Outcome(NamedTuple):
    """What one input brought: a value, or else a `failure`, which is a kind of `SandboxError`, with its `detail`."""

    value: Any = None
    failure: str | None = None
    detail: str = ""


class Program:
    """Untrusted source in one process, which is replaced when it passes a limit or has used twice `cpu` in all.

    With `function`, `call` calls that function. Without, `feed` runs the source as a script. Loading and each input
    get `cpu` seconds of CPU time. Wall time is limited too, but so loosely that a busy machine changes no outcome.
    """

    def __init__(self, box: Sandbox, source: str, function: str | None = None, *, cpu: float = CPU_SECONDS) -> None:
        self._box, self._cpu = box, cpu
        self._loading = ("load_script", source) if function is None else ("load_function", source, function)
        self._guest: Guest | None = None
        self._unloadable: Outcome | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._guest:
            self._guest.close()
        self._guest = None

    async def call(self, arguments: Sequence[object], keywords: Mapping[str, object] | None = None) -> Outcome:
        """What the function returns, which must be plain data. Raising `SystemExit` is a failure like any other."""
        return await self._run("call_function", list(arguments), dict(keywords or {}))

    async def feed(self, text: str) -> Outcome:
        """What the script prints, given this standard input. An exit status other than 0 is a failure."""
        outcome = await self._run("call_script", text)
        if outcome.failure:
            return outcome
        printed = outcome.value
        return Outcome(well_formed(printed)) if isinstance(printed, str) else Outcome(None, "output", "printed no text")

    async def _run(self, *order: Any) -> Outcome:
        outcome = await self._attempt(*order)
        return await self._attempt(*order) if outcome.failure in _DOUBTFUL else outcome

    async def _attempt(self, *order: Any) -> Outcome:
        if not self._guest and not self._unloadable:
            # Code can switch off its own timer, but not the kernel's limit on the whole process.
            self._guest = Guest(self._box, _HARNESS, cpu_seconds=2 * self._cpu)
            if (loaded := await self._send(*self._loading)).failure:
                self._unloadable = None if loaded.failure in _DOUBTFUL else loaded
                return loaded
        return self._unloadable or await self._send(*order)

    async def _send(self, *order: Any) -> Outcome:
        assert self._guest
        try:
            return Outcome(await self._guest.call(*order, timeout=30 + 20 * self._cpu, cpu=self._cpu))
        except SandboxError as error:
            if error.kind != "exception":
                self.close()
            return Outcome(None, error.kind, _HARNESS_TRACE.sub("", str(error)))


def runnable(source: str, function: str | None = None) -> str:
    """A model's function, or else its script, less any demonstration that would fail it."""
    return without_demo(source, function) if function else script_without_demo(source)


async def run_function(
    box: Sandbox, source: str, function: str, inputs: Iterable[Sequence[object]], *, cpu: float = CPU_SECONDS
) -> list[Outcome]:
    """The outcome of `function(*arguments)` for each input. To stop at the first failure, use a `Program`."""
    with Program(box, runnable(source, function), function, cpu=cpu) as program:
        return [await program.call(arguments) for arguments in inputs]


async def run_script(box: Sandbox, source: str, inputs: Iterable[str], *, cpu: float = CPU_SECONDS) -> list[Outcome]:
    """What a script prints for each standard input."""
    with Program(box, runnable(source), cpu=cpu) as program:
        return [await program.feed(text) for text in inputs]


def defined_functions(source: str) -> list[str]:
    """The names of a program's top-level functions, even if it does not parse."""
    return re.findall(r"^def (\w+)\(", source, re.MULTILINE)


def same_data(given: object, expected: object, tolerance: float = TOLERANCE) -> bool:
    """Whether plain data is equal in value and in type: `True` is not 1, and a list is not a tuple.

    An integer and a float may be equal. Only an expected float has the tolerance, which is absolute or relative.
    """
    pending: list[tuple[Any, Any]] = [(given, expected)]
    while pending:
        ours, theirs = pending.pop()
        if type(ours) in (int, float) and type(theirs) in (int, float):
            if ours != theirs and not (isinstance(theirs, float) and _close(ours, theirs, tolerance)):
                return False
        elif isinstance(ours, set | frozenset) and isinstance(theirs, set | frozenset):
            pending.append((dict.fromkeys(ours), dict.fromkeys(theirs)))
        elif type(ours) is not type(theirs):
            return False
        elif isinstance(ours, dict):
            if ours.keys() != theirs.keys():
                return False
            keys = {key: key for key in theirs}
            pending += [pair for key in ours for pair in ((key, keys[key]), (ours[key], theirs[key]))]
        elif isinstance(ours, list | tuple) and len(ours) == len(theirs):
            pending += zip(ours, theirs, strict=True)
        elif ours != theirs:
            return False
    return True


def same_output(given: str, expected: str, tolerance: float = TOLERANCE) -> bool:
    """Whether two printouts have the same words. Only an expected number with a decimal point has the tolerance."""
    ours, theirs = given.split(), expected.split()
    return len(ours) == len(theirs) and all(_same_word(a, b, tolerance) for a, b in zip(ours, theirs, strict=True))


def _same_word(given: str, expected: str, tolerance: float) -> bool:
    if given == expected:
        return True
    numbers = "." in expected and all(len(word) < 100 and _DECIMAL.fullmatch(word) for word in (given, expected))
    return numbers and _close(float(given), float(expected), tolerance)


def _close(given: float, expected: float, tolerance: float) -> bool:
    try:
        both_undefined = math.isnan(given) and math.isnan(expected)
        return both_undefined or math.isclose(given, expected, rel_tol=tolerance, abs_tol=tolerance)
    except OverflowError:
        return False
