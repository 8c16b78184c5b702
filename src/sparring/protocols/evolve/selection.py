"""Keeps a candidate only if the panel fails it more than its parent, by more than chance would explain.

A screen on a few attempts comes first. Confirmation is then a sequential sign test on fresh ones. Each attempt on the
child is paired with one by the same model on the parent. The evidence starts at 1, and each pair that differs
multiplies it by 1.7 or by 0.3. Unless the child is harder, no round raises its expected value, so by Ville's
inequality it ever reaches N at most once in N, whatever the pass rates and however long the test goes on.
"""

import itertools
import math
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from sparring.engine.offline import first_difference
from sparring.engine.run import Run
from sparring.protocols.evolve.attempts import Attempts
from sparring.protocols.evolve.lineage import Line
from sparring.protocols.evolve.records import Candidate, Confirmation, Contest, Purpose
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
        evidence, needed = confirmation.harder * _FOR + confirmation.easier * _AGAINST, math.log(confirmation.needed)
        cleared = cleared and evidence >= needed
        left = settings.confirm_attempts - confirmation.pairs
        if not cleared and left > 0 and evidence > _HOPELESS and evidence + left * _FOR >= needed:
            return None
    return "accepted" if cleared else "not confirmed"


async def select(run: Run, line: Line, candidate: Candidate, needed: float | None) -> Candidate:
    """The candidate with its fate. With no evidence `needed`, as in 0.1.0's records, one round confirms it."""
    assert candidate.problem
    child, parent = Attempts(run, line, candidate.problem), Attempts(run, line, line.head)
    # A parent that was once a child was chosen by its `confirm` attempts, so its children meet new ones.
    control: Purpose = "control" if line.evolved and needed else "confirm"
    screen = await run.gather(child.passes("screen", candidate.panel), parent.passes("screen", candidate.panel))
    contests: dict[Purpose, Contest] = {"screen": contest_of(*screen)}
    confirmation, ours, theirs = None, list[bool](), list[bool]()
    for round_ in itertools.count():
        if fate := fate_of(line.settings, contests, candidate.margin, confirmation):
            break
        new = await run.gather(
            child.passes("confirm", candidate.panel, round_), parent.passes(control, candidate.panel, round_)
        )
        ours, theirs = ours + new[0], theirs + new[1]
        contests["confirm"] = contest_of(ours, theirs)
        confirmation = confirmation_of(ours, theirs, needed) if needed else None
    return replace(candidate, fate=fate, contests=contests, confirmation=confirmation)


async def select_again(run: Run, line: Line, candidate: Candidate) -> str | None:
    """For `verify`: what is wrong, if a stored candidate's attempts do not give its pass rates and its fate."""
    if not candidate.problem:
        return None
    name, needed = candidate.problem.name, candidate.confirmation.needed if candidate.confirmation else None
    if not (again := await run.unless_missing(select(run, line, candidate, needed))):
        return f"{name}: attempts that its fate depends on are missing."
    if odd := [purpose for purpose, contest in candidate.contests.items() if again.contests.get(purpose) != contest]:
        return f"{name}: its attempts do not give the pass rates recorded for '{odd[0]}'."
    return (found := first_difference(candidate, again)) and f"{name}: {found}."
