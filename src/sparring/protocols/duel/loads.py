"""The calls and tokens that a duel can be expected to take. These are assumptions, not measurements."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sparring.protocols.base import Load, Scenario
from sparring.protocols.duel.audit import AUDITORS
from sparring.protocols.duel.layout import DuelJob, Layout
from sparring.protocols.duel.precision import expected_end
from sparring.protocols.duel.reviews import AGREEING
from sparring.protocols.duel.settings import Authoring


class _Habits(NamedTuple):
    turn_share: float  # of the budget, that an episode uses
    reply: int  # tokens a turn, reasoning included
    observation: int
    opening: int
    writing: int  # tokens of a plan, a review or an analysis; code takes twice that
    code: int  # tokens of an environment with its policy
    retry_share: float  # of the repairs and restarts allowed
    replayed_share: float  # of the plays, that a countermove buys again
    flagged_share: float


_HABITS: dict[Scenario, _Habits] = {
    "low": _Habits(0.0, 3, 10, 100, 5, 100, 0.0, 0.0, 0.0),
    "typical": _Habits(0.6, 600, 80, 700, 5000, 3000, 0.15, 0.7, 0.05),
    "high": _Habits(1.0, 3000, 300, 1500, 16000, 6000, 1.0, 1.0, 1.0),
}
_INSTRUCTION_TOKENS, _KEPT_REPLY_TOKENS = 500, 400


def typical_turns(max_turns: int) -> float:
    return max(1.0, _HABITS["typical"].turn_share * max_turns)


def authoring_loads(
    settings: Authoring, author: str, models: Sequence[str], count: float, scenario: Scenario
) -> Iterator[Load]:
    habits = _HABITS[scenario]
    designs = count * (1 + habits.retry_share * settings.restarts)
    repairs = habits.retry_share * settings.repairs
    yield Load(author, "duel.plan", designs, _INSTRUCTION_TOKENS + habits.code / 4, habits.writing)
    yield Load(
        author,
        "duel.implement",
        designs * (1 + repairs),
        _INSTRUCTION_TOKENS + (1 + repairs) * habits.code / 2,
        2 * habits.writing,
    )
    yield from _reviews(settings, author, models, designs, habits)


def _reviews(settings: Authoring, author: str, models: Sequence[str], count: float, habits: _Habits) -> Iterator[Load]:
    yield Load(author, "duel.review", count, _INSTRUCTION_TOKENS + 1.5 * habits.code, habits.writing)
    others = [model for model in models if model != author] or [author]
    asked = min(1, AGREEING / len(others))
    for other in others if settings.password_review else ():
        yield Load(other, "duel.review", count * asked, _INSTRUCTION_TOKENS + 1.5 * habits.code, habits.writing)


def _written(layout: Layout, scenario: Scenario) -> int:
    """The environments of each author. Under a wanted precision, that depends on how much they vary."""
    settings = layout.settings
    if not settings.precision or scenario == "low":
        return settings.written
    if scenario == "high":
        return max(settings.written, settings.max_per_author)
    return expected_end(settings, len(layout.solvers), len(layout.models))


def _pairs(layout: Layout, rounds: int, habits: _Habits) -> float:
    """The pairs of plays that one solver makes of one environment, over all rounds."""
    again = habits.replayed_share if layout.settings.reuse else 1
    if rounds and layout.scouts:
        return layout.settings.seeds + layout.scouts / len(layout.solvers) * (1 + (rounds - 1) * again)
    return layout.settings.seeds * (1 + rounds * again)


def duel_loads(job: DuelJob, scenario: Scenario) -> Iterator[Load]:
    layout, settings, habits = Layout.of(job), job.settings, _HABITS[scenario]
    groups = Counter((layout.reviser(environment), environment.max_turns) for environment in job.sources.pack)
    written = {(author, settings.max_turns): _written(layout, scenario) for author in layout.models}
    for (author, max_turns), count in (groups or written).items():
        rounds = settings.rounds if author else 0
        if author and not groups:
            yield from authoring_loads(settings, author, layout.models, count, scenario)
        if author and rounds:
            yield Load(author, "duel.analyse", count * rounds, 3 * habits.code, habits.writing)
            yield Load(author, "duel.revise", count * rounds, 4 * habits.code, habits.writing)
            yield from _reviews(settings, author, layout.models, count * rounds * habits.replayed_share, habits)

        turns = max(1.0, habits.turn_share * max_turns)
        episodes = _pairs(layout, rounds, habits) * len(layout.conditions) + len(layout.placebo_seeds)
        prompt = habits.opening + (turns - 1) / 2 * (habits.observation + min(habits.reply, _KEPT_REPLY_TOKENS))
        for solver in layout.solvers:
            yield Load(solver, "duel.play", count * episodes * turns, prompt, habits.reply)
        for model in layout.models if settings.audit else ():
            audits = count * settings.seeds * habits.flagged_share * min(1, AUDITORS / len(layout.models))
            yield Load(model, "duel.audit", audits, 2 * habits.code, habits.writing)
