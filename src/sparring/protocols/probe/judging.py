"""Chooses the judges of a match or a saved question, and freezes what they have decided."""

import contextlib
import graphlib
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from sparring.engine.journal import Scope
from sparring.engine.run import Run
from sparring.errors import Missing
from sparring.protocols.probe.layout import Layout
from sparring.protocols.probe.records import Round, Stall
from sparring.steps.marking import Attempt, Marker
from sparring.text import fingerprint

Decided = TypeVar("Decided", Round, Attempt)


class Panel(msgspec.Struct, frozen=True):
    judges: list[str]


class Unsettled(NamedTuple):
    """A note of the scope of a round or an answer that stayed open."""

    scope: Scope


async def choose_judges(run: Run, layout: Layout, involved: Sequence[str]) -> Marker:
    """The first panel is frozen, and only a judge who may no longer sit is replaced.

    A checked match that began with no judge gets none later, since its questioner was told other rules.
    """
    drawn = layout.draw_panel(involved, run.place.scope)
    first, settings = (await run.freeze(Panel(drawn), "panel")).judges, layout.settings
    staying = [judge for judge in first if judge in layout.eligible(involved)]
    size = len(first) if first or (settings.mode == "checked" and not settings.questions) else len(drawn)
    return layout.marker(list(dict.fromkeys([*staying, *drawn]))[:size])


async def decide_once(
    run: Run, kind: type[Decided], marker: Marker, decide: Callable[[Run, Marker], Awaitable[Decided]], key: str = ""
) -> Decided:
    """`run.once` for work that judges have a part in. If it must stay open, the cause is stored for the report."""

    async def made() -> Decided:
        stored = await run.peek(kind, key)  # there is one only when verifying
        return await (decide(run.with_former_models(), _as_it_was(marker, stored)) if stored else decide(run, marker))

    try:
        return await run.once(kind, made, key)
    except Missing as missing:
        if run.live:
            await run.freeze(Stall(str(missing)), fingerprint(str(missing)))
        run.note(Unsettled(run.place.scope))
        raise


def _as_it_was(marker: Marker, stored: Round | Attempt) -> Marker:
    """The judges who sat at the time, in their order. Any of them may have missed a turn, if a quorum allowed it."""
    if isinstance(stored, Attempt):
        return marker._replace(judges=[vote.judge for vote in stored.votes], quorum=1)
    if not stored.review:
        return marker
    turns = [[vote.judge for vote in each.votes] for each in stored.attempts]
    turns.append([vote.judge for vote in stored.review.votes])
    turns.append([trial.author for trial in stored.review.trials if trial.author])
    order = graphlib.TopologicalSorter[str]()
    for judges in turns:
        for at, judge in enumerate(judges):
            order.add(judge, *judges[:at])
    with contextlib.suppress(graphlib.CycleError):  # in a damaged record, which then differs from its remaking
        return marker._replace(judges=list(order.static_order()), quorum=1)
    return marker
