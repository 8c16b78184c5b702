"""Keeps a candidate only if the panel fails it more than its parent."""

from collections.abc import Mapping

import msgspec

from sparring.engine.run import Run
from sparring.protocols.evolve.attempts import pass_rate
from sparring.protocols.evolve.layout import Layout
from sparring.protocols.evolve.records import Brief, Candidate, Contest, Problem, Purpose
from sparring.protocols.evolve.settings import EvolveSettings

_ROUNDING = 1e-9
_PURPOSES: tuple[Purpose, ...] = ("screen", "confirm")


def _objection(settings: EvolveSettings, contest: Contest, margin: float) -> str | None:
    drop = contest.parent - contest.child
    if contest.child < settings.min_pass_rate - _ROUNDING:
        return "too hard"
    if drop <= _ROUNDING:
        return "not harder"
    if contest.child > settings.max_pass_rate + _ROUNDING:
        return "too easy"
    return "repeated kind" if drop <= margin + _ROUNDING else None


def fate_of(settings: EvolveSettings, contests: Mapping[Purpose, Contest], margin: float) -> str | None:
    """None while a contest is still to be held."""
    for purpose in _PURPOSES[: 1 + settings.confirm]:
        if purpose not in contests:
            return None
        if cause := _objection(settings, contests[purpose], margin):
            return cause if purpose == "screen" else "not confirmed"
    return "accepted"


async def select(home: Run, layout: Layout, parent: Problem, brief: Brief, candidate: Candidate) -> Candidate:
    """The best of many noisy tries looks harder than it is, so it must clear the same bar again on fresh attempts."""
    assert candidate.problem
    margin, contests = brief.margins[candidate.kind], dict[Purpose, Contest]()
    while (fate := fate_of(layout.settings, contests, margin)) is None:
        purpose = _PURPOSES[len(contests)]
        rates = (pass_rate(home, layout, problem, purpose, brief.panel) for problem in (candidate.problem, parent))
        contests[purpose] = Contest(*await home.gather(*rates))
    return msgspec.structs.replace(candidate, fate=fate, panel=brief.panel, margin=margin, contests=contests)
