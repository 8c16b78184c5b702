"""The method, in its order: generations of mutation and selection, then fresh attempts to score."""

import itertools
import math
from functools import partial
from statistics import fmean
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.protocols.evolve.admission import sound_problems
from sparring.protocols.evolve.attempts import attempted
from sparring.protocols.evolve.layout import PROBLEMS, EvolveJob, Layout, candidate_scope
from sparring.protocols.evolve.memory import Memory, make_brief, note
from sparring.protocols.evolve.records import PARENT_TOO_HARD, Brief, Candidate, Note, Problem
from sparring.protocols.evolve.selection import select
from sparring.protocols.evolve.workshop import Workshop

_WIDTH = 64


class Line(NamedTuple):
    """A given problem and its latest descendant, as a generation begins."""

    layout: Layout
    given: Problem
    head: Problem
    tried: tuple[Note, ...] = ()
    generation: int = 0
    memory: Memory = Memory({}, [])

    @property
    def key(self) -> str:
        return self.given.name


async def evolve(run: Run, job: EvolveJob) -> bool:
    layout, generations = Layout.of(job), job.settings.generations
    lines = [Line(layout, problem, problem) for problem in sound_problems(job.sources, job.settings)]
    run, width = run.scope(PROBLEMS), _width(run, job)
    await run.ledger.advance(PROBLEMS, 0, len(lines) * (generations + 1))
    for generation in range(1, generations + 1):
        memory = Memory.of(line.head for line in lines)
        starts = (line._replace(generation=generation, memory=memory) for line in lines)
        bred = await run.map(breed, starts, width=width)
        if None in bred:
            # The next generation waits, or its memory would depend on what an outage took. The rest can be scored.
            await run.map(score, filter(None, bred if generation == generations else ()), width=width)
            return False
        lines = list(filter(None, bred))
    return all(await run.map(score, lines, width=width))


def _width(run: Run, job: EvolveJob) -> int:
    """Under a budget, open only what fills the seats, so that the money finishes what it starts."""
    seats = max(player.open_work for player in run.context.players.values())
    return max(_WIDTH, seats) if job.config.budget is None else math.ceil(seats / job.settings.attempts) + 1


async def breed(home: Run, line: Line) -> Line:
    """One generation of one line: candidates in turn, until one is accepted."""
    for number in range(1, line.layout.settings.candidates + 1):
        run = home.scope(*candidate_scope(line.generation, number))
        candidate = await run.once(Candidate, partial(_candidate, run, home, line), line.layout.revision(line.given))
        if candidate.kind:
            line = line._replace(tried=(*line.tried, note(candidate)))
        if candidate.accepted and candidate.problem:
            line = line._replace(head=candidate.problem)
        if candidate.accepted or candidate.fate == PARENT_TOO_HARD:
            break
    await home.ledger.advance(PROBLEMS, 1, 0)
    return line


async def _candidate(run: Run, home: Run, line: Line) -> Candidate:
    layout, parent = line.layout, line.head
    run, brief = await _briefed(run, line)
    if fmean(await attempted(home, layout, parent, "screen", brief.panel)) <= layout.settings.min_pass_rate:
        return Candidate(PARENT_TOO_HARD)  # no child could be both harder and within the band
    candidate = await Workshop(run, layout, parent, brief).build()
    return await select(home, layout, line.given, parent, brief, candidate) if candidate.problem else candidate


async def _briefed(run: Run, line: Line) -> tuple[Run, Brief]:
    """Unfinished work starts again if one of its models has left the run, or a mended line has another head."""
    for start in itertools.count(1):
        own = run.scope(f"start {start}")
        brief = await own.freeze(make_brief(line.layout, line.head, line.memory, line.tried), "brief")
        present = {brief.mutator, brief.oracle, *brief.panel} <= run.context.players.keys()
        if present and brief.parent in ("", line.head.name):
            break
    return own, brief


async def score(home: Run, line: Line) -> bool:
    """These attempts play no part in selection."""
    problems = {problem.name: problem for problem in (line.given, line.head)}.values()
    await home.gather(*(attempted(home, line.layout, each, "score", line.layout.roles.solvers) for each in problems))
    await home.ledger.advance(PROBLEMS, 1, 0)
    return True
