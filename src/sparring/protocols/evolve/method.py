"""The method: generations of mutation and selection, and then fresh attempts to score."""

import itertools
import math
from functools import partial
from statistics import fmean

from msgspec.structs import replace

from sparring.engine.run import Run
from sparring.protocols.evolve.attempts import Attempts
from sparring.protocols.evolve.inputs import sound_problems
from sparring.protocols.evolve.lineage import PROBLEMS, Child, EvolveConfig, Line, candidate_scope
from sparring.protocols.evolve.memory import make_brief, what_worked
from sparring.protocols.evolve.mutation import Mutation
from sparring.protocols.evolve.records import PARENT_TOO_HARD, Brief, Candidate
from sparring.protocols.evolve.selection import select, select_again
from sparring.protocols.evolve.settings import Roles
from sparring.protocols.evolve.triangulation import triangulate_again

_WIDTH = 64


async def evolve(run: Run, config: EvolveConfig) -> None:
    """Each given problem starts a line. All the lines finish a generation before any begins the next."""
    settings, roles, first = config.settings, Roles.of(config), config.sources.first_versions
    lines = [
        Line(settings, roles, config.seed, problem, first.get(problem.name, problem.version))
        for problem in sound_problems(config.sources, settings)
    ]
    run, width = run.scope(PROBLEMS), _width(run, config)
    await run.advance(PROBLEMS, total=len(lines) * (settings.generations + 1))
    for generation in range(1, settings.generations + 1):
        worked = what_worked(lines)
        bred = await run.map(
            breed, (each._replace(generation=generation, worked=worked) for each in lines), width=width
        )
        lines = [new or old._replace(unfinished=True) for old, new in zip(lines, bred, strict=True)]
        if run.live and any(line.unfinished for line in lines):
            # The next generation waits, or its memory would depend on what an outage took.
            lines = [line for line in lines if generation == settings.generations and not line.unfinished]
            break
    await run.map(score, map(run.note, lines), width=width)


async def breed(run: Run, line: Line) -> Line:
    """One generation of one line: candidates in turn, until one is accepted."""
    for number in range(1, line.settings.candidates + 1):
        own = run.scope(*candidate_scope(line.generation, number))
        make, key = partial(mutate_and_select, run, own, line), line.revision(line.given)
        # Its models may have left the run, so `verify` repeats its checks and not its conversations.
        candidate = await run.unless_missing(own.once(Candidate, make, key, verify=False))
        if candidate is None:
            return line._replace(unfinished=True)
        if candidate.fate == PARENT_TOO_HARD:
            line = line._replace(too_hard=True)
            break
        await run.verify(partial(triangulate_again, run.sandbox, candidate, line.settings.cpu_seconds))
        await run.verify(partial(select_again, run, line, candidate))
        line = line._replace(children=(*line.children, Child(line.generation, number, line.head, candidate)))
        if candidate.accepted:
            break
    await run.advance(PROBLEMS, done=1)
    return line


async def mutate_and_select(run: Run, own: Run, line: Line) -> Candidate:
    """One candidate. The mutator works in its `own` scope, and attempts are shared by the whole line."""
    own, brief = await _frozen_brief(own, line)
    if fmean(await Attempts(run, line, line.head).passes("screen", brief.panel)) <= line.settings.min_pass_rate:
        return Candidate(PARENT_TOO_HARD)  # no child could be both harder and within the band
    candidate = await Mutation(own, line, brief).write()
    if not candidate.problem:
        return candidate
    candidate = replace(candidate, panel=brief.panel, margin=brief.margins[candidate.kind])
    return await select(run, line, candidate, brief.needed)


async def score(run: Run, line: Line) -> None:
    """The solvers attempt the given problem and its last descendant. These attempts play no part in selection."""
    for problem in () if run.live else line.problems:
        await Attempts(run, line, problem).review()
    ends = [line.given, line.head] if line.evolved else [line.given]
    await run.gather(*(Attempts(run, line, problem).score() for problem in ends))
    await run.advance(PROBLEMS, done=1)


async def _frozen_brief(run: Run, line: Line) -> tuple[Run, Brief]:
    """Unfinished work starts again if one of its models has left the run, or a mended line has another head."""
    for start in itertools.count(1):
        own = run.scope(f"start {start}")
        brief = await own.freeze(make_brief(line), "brief")
        present = {brief.mutator, brief.oracle, *brief.panel} <= run.context.players.keys()
        if present and brief.parent in ("", line.head.name):
            break
    return own, brief


def _width(run: Run, config: EvolveConfig) -> int:
    """How many lines are open at once. Under a budget, only enough to keep the models busy, so that some finish."""
    concurrency = max(player.open_work for player in run.context.players.values())
    return max(_WIDTH, concurrency) if config.budget is None else math.ceil(concurrency / config.settings.attempts) + 1
