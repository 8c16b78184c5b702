"""Reads the given problems and tries each one, before any call is paid for."""

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from sparring.content.problems import BUNDLED, HARD
from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.errors import InputError
from sparring.files import read_source
from sparring.loops import run_to_end
from sparring.protocols.evolve.baselines import origin
from sparring.protocols.evolve.lineage import PROBLEMS, EvolveConfig
from sparring.protocols.evolve.marking import constant_passes, mark, shown
from sparring.protocols.evolve.problems import read_problems
from sparring.protocols.evolve.records import Case, Problem, Sources
from sparring.protocols.evolve.settings import EvolveSettings, Roles
from sparring.results.commands import Harder
from sparring.sandbox import Sandbox
from sparring.text import count_of, derive_seed, printable

_LISTED, _AT_ONCE = 5, 8


def read_sources(config: Config[EvolveSettings], base: Path, stored: Sources | None) -> Sources:
    """The problems, with what is wrong with each. Too many faulty ones are refused."""
    settings = config.settings
    roles, places = Roles.of(config), dict[str, str]()

    def read(*files: Path) -> Sources:
        found, warnings = zip(*map(read_problems, files), strict=True)
        # The bundled layouts take turns, so that a limit keeps some of each.
        placed = [each for turn in itertools.zip_longest(*found) for each in turn if each]
        places.update((problem.name, place) for place, problem in placed)
        new = Sources(settings.problems, [problem for _, problem in placed], {}, [*itertools.chain(*warnings)])
        if stored:
            new.faults = stored.faults
            new.first_versions = {each.name: each.version for each in stored.problems} | stored.first_versions
        return new

    def read_named(path: Path) -> Sources:
        return read(HARD if settings.problems == HARD.stem and not path.is_file() else path)

    kept = stored if stored and stored.file == settings.problems else None
    sources = read_source(settings.problems, base, read_named, kept) if settings.problems else kept or read(*BUNDLED)
    wanted = sources.problems[: settings.limit]
    if untried := [problem for problem in wanted if _key(problem, settings) not in sources.faults]:
        sources.faults |= run_to_end(_try_all(untried, settings, config.sandbox))
    if stored is None or stored.draw:  # so that a run which is cut short, as by `precision`, is a fair sample
        lots = [(bool(sources.faults[_key(each, settings)]), derive_seed(config.seed, each.name)) for each in wanted]
        sources.draw = [*sorted(range(len(lots)), key=lots.__getitem__), *range(len(lots), len(sources.problems))]

    faulty = faulty_problems(sources, settings)
    if len(faulty) > settings.max_faulty * len(wanted) or len(faulty) == len(wanted):
        lines = [f"{places.get(name, sources.file or 'bundled')}: {name}: {fault}." for name, fault in faulty.items()]
        way_out = ", or leave them out with evolve.max_faulty = 1" * (len(faulty) < len(wanted))
        advice = f"{count_of(len(faulty), 'problem')} of {len(wanted):,} cannot be used. Mend the file{way_out}."
        raise InputError(printable("\n".join([*lines[:_LISTED], advice])))
    writers = [model for model in config.programs if model in (*roles.mutators, *roles.oracles)]
    if settings.generations and writers and not all(origin(p.statement) for p in sound_problems(sources, settings)):
        raise InputError(
            f"models.{config.names[writers[0]]}: a baseline evolves only the bundled problems. Name other "
            "models in evolve.mutators and evolve.oracles, or set evolve.generations = 0 to score only."
        )
    return sources


def harder(config: EvolveConfig) -> Harder | None:
    """The hard problems as they are, and after that, more generations of them. No built-in program can evolve them."""
    settings = config.settings
    if settings.problems != HARD.stem:
        return Harder("evolve", {"problems": HARD.stem, "generations": 0})
    return None if config.programs else Harder("evolve", {"generations": min(100, settings.generations + 2)})


def locks(config: EvolveConfig) -> Iterator[Lock]:
    """A problem's tests and solution may be mended, but not its statement."""
    for problem in config.sources.within(config.settings.limit):
        statement = {f"the statement of {problem.name}": content(problem.task)}
        yield Lock("evolve.problems: ", statement, scope=(PROBLEMS, problem.name))


def _key(problem: Problem, settings: EvolveSettings) -> str:
    return f"{problem.version} in {settings.cpu_seconds:g} s"


def faulty_problems(sources: Sources, settings: EvolveSettings) -> dict[str, str]:
    """What is wrong with each problem that is left out."""
    faults = {problem.name: sources.faults[_key(problem, settings)] for problem in sources.within(settings.limit)}
    return {name: fault for name, fault in faults.items() if fault}


def sound_problems(sources: Sources, settings: EvolveSettings) -> list[Problem]:
    faulty = faulty_problems(sources, settings)
    return [problem for problem in sources.within(settings.limit) if problem.name not in faulty]


async def _try_all(problems: Sequence[Problem], settings: EvolveSettings, backend: str) -> dict[str, str]:
    room = asyncio.Semaphore(_AT_ONCE)

    async def in_turn(problem: Problem) -> tuple[str, str]:
        async with room:
            return _key(problem, settings), await fault_of(box, problem, settings.cpu_seconds)

    async with Sandbox(backend) as box:
        return dict(await asyncio.gather(*map(in_turn, problems)))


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
