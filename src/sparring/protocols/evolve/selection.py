"""Keeps a candidate only if the panel fails it more than its parent, by more than chance would explain.

A screen on a few attempts comes first. Confirmation is then a sequential sign test on fresh ones. Each attempt on the
child is paired with one by the same model on the parent. The evidence starts at 1, and each pair that differs
multiplies it by 1.7 or by 0.3. Unless the child is harder, no round raises its expected value, so by Ville's
inequality it ever reaches N at most once in N, whatever the pass rates and however long the test goes on.
"""

import itertools
import math
from collections.abc import Mapping, Sequence

import msgspec

from sparring.engine.run import Run
from sparring.protocols.evolve.attempts import attempted
from sparring.protocols.evolve.layout import Layout
from sparring.protocols.evolve.records import Brief, Candidate, Confirmation, Contest, Problem, Purpose
from sparring.protocols.evolve.settings import EvolveSettings

_FOR, _AGAINST = math.log(1.7), math.log(0.3)
_HOPELESS = math.log(1 / 20)
_ROUNDING = 1e-9


def most_rounds(settings: EvolveSettings, panel: int) -> int:
    """The rounds that one confirmation may take. In each, every model of the panel makes `attempts` attempts."""
    return math.ceil(settings.confirm_attempts / (settings.attempts * panel))


def contest_of(child: Sequence[bool], parent: Sequence[bool]) -> Contest:
    return Contest(*(sum(passes) / max(1, len(passes)) for passes in (child, parent)))


def confirmation_of(child: Sequence[bool], parent: Sequence[bool], needed: float) -> Confirmation:
    pairs = list(zip(child, parent, strict=False))
    return Confirmation(len(pairs), pairs.count((False, True)), pairs.count((True, False)), needed)


def _log_evidence(found: Confirmation) -> float:
    return found.harder * _FOR + found.easier * _AGAINST


def _objection(settings: EvolveSettings, contest: Contest, margin: float) -> str | None:
    drop = contest.parent - contest.child
    if contest.child < settings.min_pass_rate - _ROUNDING:
        return "too hard"
    if drop <= _ROUNDING:
        return "not harder"
    if contest.child > settings.max_pass_rate + _ROUNDING:
        return "too easy"
    return "repeated kind" if drop <= margin + _ROUNDING else None


def fate_of(
    settings: EvolveSettings,
    contests: Mapping[Purpose, Contest],
    margin: float,
    confirmation: Confirmation | None = None,
) -> str | None:
    """None while a contest is still to be held, or to go on."""
    if "screen" not in contests:
        return None
    if cause := _objection(settings, contests["screen"], margin):
        return cause
    if not settings.confirm:
        return "accepted"
    if "confirm" not in contests:
        return None
    cleared = not _objection(settings, contests["confirm"], margin)
    if confirmation:
        evidence, needed = _log_evidence(confirmation), math.log(confirmation.needed)
        cleared = cleared and evidence >= needed
        left = settings.confirm_attempts - confirmation.pairs
        if not cleared and left > 0 and evidence > _HOPELESS and evidence + left * _FOR >= needed:
            return None
    return "accepted" if cleared else "not confirmed"


def parents_purpose(given: Problem, parent: Problem) -> Purpose:
    """A parent that was once a child was chosen by its `confirm` attempts, so its children meet new ones."""
    return "confirm" if parent.name == given.name else "control"


async def select(
    home: Run, layout: Layout, given: Problem, parent: Problem, brief: Brief, candidate: Candidate
) -> Candidate:
    child, settings, margin = candidate.problem, layout.settings, brief.margins[candidate.kind]
    assert child

    async def passes(ours: Purpose, theirs: Purpose, round_: int) -> list[list[bool]]:
        sides = ((child, ours), (parent, theirs))
        return await home.gather(*(attempted(home, layout, *side, brief.panel, round_) for side in sides))

    contests: dict[Purpose, Contest] = {"screen": contest_of(*await passes("screen", "screen", 0))}
    confirmation, so_far = None, (list[bool](), list[bool]())
    for round_ in itertools.count():
        if fate := fate_of(settings, contests, margin, confirmation):
            break
        for side, new in zip(so_far, await passes("confirm", parents_purpose(given, parent), round_), strict=True):
            side += new
        contests["confirm"], confirmation = contest_of(*so_far), confirmation_of(*so_far, brief.needed)
    return msgspec.structs.replace(
        candidate, fate=fate, panel=brief.panel, margin=margin, contests=contests, confirmation=confirmation
    )
