"""Adaptive play: in each environment, a solver goes up a level after a win and down after a loss."""

import functools
from collections.abc import Sequence

from sparring.engine.run import Run
from sparring.play.checks import Problem
from sparring.protocols.duel.gate import check_version
from sparring.protocols.duel.layout import PLAYS, Layout
from sparring.protocols.duel.records import Rung
from sparring.protocols.duel.solving import is_winnable, play_all, proven_seeds
from sparring.protocols.duel.story import Story
from sparring.stats import staircase


async def climb(run: Run, layout: Layout, story: Story) -> None:
    """Only unhinted plays steer. Each level is frozen, so more seeds, solvers or levels keep the path so far."""
    environment, seeds = story.rounds[-1].environment, await proven_seeds(run, layout, story)

    async def solve(solver: str) -> None:
        path: list[staircase.Play] = []
        # Without a policy, no higher level could be proven.
        top = layout.settings.max_level if environment.policy else min(layout.settings.max_level, environment.levels)
        for seed in seeds:
            choose = functools.partial(_next_rung, run, layout, story, path, top)
            rung = await run.scope("rungs", solver, seed).once(Rung, choose, verify=False)
            if rung.flaw and rung.flaw.level:
                story.flaws[rung.flaw.level], top = rung.flaw, min(top, rung.flaw.level - 1)
            # A seed that the policy loses at this level is played at the one where it was proven.
            level = (
                rung.level if await is_winnable(run, layout, environment.at(rung.level), seed) else environment.level
            )
            plays = await play_all(run, PLAYS, layout, story, layout.conditions, {solver: [seed]}, level)
            story.plays += plays
            if story.crash or not plays or plays[0].condition != "plain":
                return
            if level == rung.level:
                path.append(staircase.Play(level, plays[0].passed))

    await run.gather(*map(solve, layout.solvers))


async def _next_rung(run: Run, layout: Layout, story: Story, path: Sequence[staircase.Play], top: int) -> Rung:
    """From a level that fails the checks, go halfway back to one that was played."""
    rung = Rung(min(top, staircase.next_level(path, top)))
    while rung.level > 1 and (flaw := await _flaw(run, layout, story, rung.level)):
        below = max((play.level for play in path if play.level < rung.level), default=1)
        rung = Rung((below + rung.level) // 2, flaw)
    return rung


async def _flaw(run: Run, layout: Layout, story: Story, level: int) -> Problem | None:
    """Authored levels were checked on admission, and a pack's own are trusted if `check` is off."""
    environment = story.rounds[-1].environment
    if level <= environment.levels and (story.entry or not layout.settings.check):
        return None
    verdict = await check_version(run, layout, environment.at(level), briefly=True)
    return next(iter(verdict.problems), None)
