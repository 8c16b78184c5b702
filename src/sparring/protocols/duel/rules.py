"""The duel, in the order of the method. Each environment is taken through from end to end."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sparring.engine.run import Run
from sparring.play.checks import Verdict
from sparring.play.environment import Environment
from sparring.protocols.duel import precision
from sparring.protocols.duel.audit import audit_instance
from sparring.protocols.duel.authoring import author_slot
from sparring.protocols.duel.countermove import countermove
from sparring.protocols.duel.gate import Gate, run_checks
from sparring.protocols.duel.grid import Grid
from sparring.protocols.duel.layout import (
    CHECK,
    ENVIRONMENTS,
    GROWTH,
    DuelJob,
    Layout,
    audit_scope,
    countermove_scope,
    in_turn,
    open_at_once,
    slots,
)
from sparring.protocols.duel.records import Growth, Play, Slot
from sparring.protocols.duel.solving import play_round, scout_round
from sparring.stats.intervals import Floats


class Item(NamedTuple):
    layout: Layout
    start: Slot | Environment
    number: int  # of its author's, from 0
    own_slots: Sequence[Slot]  # all of its author's, in order

    @property
    def key(self) -> str:
        return self.start.name


class Tally(NamedTuple):
    """What the stopping rule needs of an environment: its passes by condition, solver and seed, if it is scored."""

    author: str
    passed: Floats | None


async def duel(run: Run, job: DuelJob) -> bool:
    """With a wanted precision, the authors go on adding environments until it is reached."""
    layout, tallies = Layout.of(job), dict[str, Tally]()
    width = open_at_once(job, max(player.concurrency for player in run.context.players.values()))
    size: int | None = job.settings.written
    while size:
        starts: Sequence[Slot | Environment] = [*(in_turn(job.sources.pack) or slots(layout, size))]
        items = [item for item in _numbered(layout, starts) if item.key not in tallies]
        await run.ledger.advance(ENVIRONMENTS, 0, len(items))
        done = await run.scope(ENVIRONMENTS).map(take_through, items, width=width)
        if not all(done):
            return False
        tallies |= {item.key: tally for item, tally in zip(items, done, strict=True) if tally}
        size = await _grow(run.scope(GROWTH), layout, size, tallies.values()) if job.settings.precision else None
    return True


def _numbered(layout: Layout, starts: Sequence[Slot | Environment]) -> Iterator[Item]:
    earlier: Counter[str] = Counter()
    own_slots: defaultdict[str, list[Slot]] = defaultdict(list)
    for start in starts:
        if isinstance(start, Slot):
            own_slots[start.author].append(start)
    for start in starts:
        yield Item(layout, start, earlier[start.author], own_slots[start.author])
        earlier[start.author] += 1


async def _grow(run: Run, layout: Layout, size: int, tallies: Iterable[Tally]) -> int | None:
    """A decision to go on is frozen, so that what it bought still counts if the run's terms change."""
    if growth := await run.peek(Growth, str(size)):
        return growth.per_author
    scored = [(author, passed) for author, passed in tallies if passed is not None]
    plays = np.array([passed for _, passed in scored]).reshape(-1, 2, len(layout.solvers), layout.settings.seeds)
    grid, authors = Grid(plays[:, 0], plays[:, 1]), [author for author, _ in scored]
    width = precision.widest(grid, authors, layout.settings.hinted, layout.counted(grid, authors, layout.solvers))
    more = precision.next_size(layout.settings, size, width)
    return more and (await run.freeze(Growth(more), str(size))).per_author


async def take_through(run: Run, item: Item) -> Tally:
    layout, plays = item.layout, None
    gate = Gate(
        layout.settings,
        layout.brief,
        layout.seeds,
        layout.models,
        among_rivals=True,
        size_limits=layout.settings.size_limits,
    )
    if environment := await _admit(run, gate, item):
        plays = await _play_out(run, gate, layout, environment, layout.scouting(item.start.author, item.number))
    await run.ledger.advance(ENVIRONMENTS, 1, 0)
    return Tally(item.start.author, _passes(layout, plays) if plays and layout.settings.precision else None)


def _passes(layout: Layout, plays: Sequence[Play]) -> Floats:
    passed, seeds = np.full((2, len(layout.solvers), layout.settings.seeds), np.nan), layout.seeds
    for play in plays:
        at = layout.conditions.index(play.condition), layout.solvers.index(play.solver), seeds.index(play.seed)
        passed[at] = play.passed
    return passed


async def _admit(run: Run, gate: Gate, item: Item) -> Environment | None:
    layout, start = item.layout, item.start
    if isinstance(start, Slot):
        return (await author_slot(run, gate, start, item.own_slots)).environment
    if not layout.settings.check:
        return start
    checks = run.scope(CHECK)
    verdict = await checks.once(Verdict, lambda: run_checks(checks, gate, start), layout.check_key(start))
    return start if verdict.ok else None


async def _play_out(
    run: Run, gate: Gate, layout: Layout, environment: Environment, scouts: Sequence[str]
) -> list[Play] | None:
    """The plays that are scored, or None where the environment crashes."""
    author, rounds = layout.reviser(environment) or "", layout.rounds(environment)
    for round_ in range(rounds):
        if scouts:
            shown = await scout_round(run, layout, environment, round_, scouts)
        else:
            shown = await play_round(run, layout, environment, round_, layout.conditions)
        if shown is None:
            return None
        scope = run.scope(countermove_scope(round_))
        revision = await countermove(scope, gate, author, environment, shown, layout.settings.feedback_pairs)
        environment = revision.standing(environment)
    plays = await play_round(run, layout, environment, rounds, layout.conditions)
    if plays is None:
        return None
    if layout.settings.placebo and await play_round(run, layout, environment, rounds, ["placebo"]) is None:
        return None
    if layout.settings.audit and layout.models:
        for seed in layout.flagged(plays):
            await audit_instance(run.scope(*audit_scope(environment, seed)), layout.models, author, environment, seed)
    return plays
