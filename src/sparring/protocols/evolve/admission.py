"""Reads the given problems and tries each one, before any call is paid for."""

import asyncio
import concurrent.futures
import itertools
from collections.abc import Sequence
from pathlib import Path

from sparring.errors import InputError
from sparring.protocols.evolve.marking import constant_passes, mark, shown
from sparring.protocols.evolve.problems import BUNDLED, read_problems
from sparring.protocols.evolve.records import Case, Problem, Sources
from sparring.protocols.evolve.settings import EvolveSettings
from sparring.sandbox import Sandbox
from sparring.text import count_of, printable

_LISTED, _AT_ONCE = 5, 8


def read_sources(settings: EvolveSettings, base: Path, stored: Sources | None, backend: str) -> Sources:
    """A run outlives its file of problems, and any change that a release makes to the bundled ones."""
    path = base / Path(settings.problems).expanduser() if settings.problems else None
    if stored and stored.file == settings.problems and not (path and path.exists()):
        places, sources = {}, stored
    else:
        read = [read_problems(file) for file in ([path] if path else BUNDLED)]
        # The bundled layouts take turns, so that a limit keeps some of each.
        placed = [each for turn in itertools.zip_longest(*(found for found, _ in read)) for each in turn if each]
        places = {problem.name: place for place, problem in placed}
        warnings = [warning for _, warnings in read for warning in warnings]
        sources = Sources(settings.problems, [each for _, each in placed], stored.faults if stored else {}, warnings)
        if stored:
            sources.first_versions = {each.name: each.version for each in stored.problems} | stored.first_versions

    wanted = sources.problems[: settings.limit]
    untried = [problem for problem in wanted if _key(problem, settings) not in sources.faults]
    # A loop may be running in this thread, as it is in every run.
    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        faults = thread.submit(asyncio.run, _try_all(untried, settings.cpu_seconds, backend)).result()
    sources.faults.update(zip((_key(problem, settings) for problem in untried), faults, strict=True))

    faulty = faulty_problems(sources, settings)
    if len(faulty) > settings.max_faulty * len(wanted) or len(faulty) == len(wanted):
        lines = [f"{places.get(name, path)}: {name}: {fault}." for name, fault in list(faulty.items())[:_LISTED]]
        way_out = ", or leave them out with evolve.max_faulty = 1" * (len(faulty) < len(wanted))
        advice = f"{count_of(len(faulty), 'problem')} of {len(wanted):,} cannot be used. Mend the file{way_out}."
        raise InputError(printable("\n".join([*lines, advice])))
    return sources


def _key(problem: Problem, settings: EvolveSettings) -> str:
    return f"{problem.version} in {settings.cpu_seconds:g} s"


def faulty_problems(sources: Sources, settings: EvolveSettings) -> dict[str, str]:
    """What is wrong with each problem that is left out."""
    faults = {problem.name: sources.faults[_key(problem, settings)] for problem in sources.problems[: settings.limit]}
    return {name: fault for name, fault in faults.items() if fault}


def sound_problems(sources: Sources, settings: EvolveSettings) -> list[Problem]:
    faulty = faulty_problems(sources, settings)
    return [problem for problem in sources.problems[: settings.limit] if problem.name not in faulty]


async def _try_all(problems: Sequence[Problem], cpu: float, backend: str) -> list[str]:
    if not problems:
        return []
    room = asyncio.Semaphore(_AT_ONCE)

    async def in_turn(problem: Problem) -> str:
        async with room:
            return await fault_of(box, problem, cpu)

    async with Sandbox(backend) as box:
        return await asyncio.gather(*map(in_turn, problems))


async def fault_of(box: Sandbox, problem: Problem, cpu: float) -> str:
    """Why a problem's tests prove nothing, or else nothing."""
    if (verdict := await mark(box, problem, problem.solution, cpu)).failure:
        return f"its own solution fails ({verdict.detail})"
    if await constant_passes(box, problem, cpu):
        return "its tests pass a stub that gives one answer to everything"
    if problem.tests and all(_is_example(problem, case) for case in problem.tests):
        return "its tests are only the examples in its statement"
    return ""


def _is_example(problem: Problem, case: Case) -> bool:
    if problem.entry_point:
        return shown(problem.entry_point, case) in problem.statement
    return all(_padded(part) in _padded(problem.statement) for part in (case.input, case.output))


def _padded(text: str) -> str:
    """Text in which only whole lines can be found."""
    return "\n".join(["", *filter(None, map(str.strip, text.splitlines())), ""])
