"""Adaptive play in one environment, at levels that have been shown to be sound."""

from sparring.engine.run import Run
from sparring.play.checks import Problem
from sparring.protocols.duel.gate import check_version
from sparring.protocols.duel.layout import PLAYS, Layout
from sparring.protocols.duel.solving import is_winnable, play_all, proven_seeds
from sparring.protocols.duel.story import Story
from sparring.steps import adaptive


async def climb(run: Run, layout: Layout, story: Story) -> None:
    """Each round plays the next seed. Only unhinted plays steer."""
    environment, seeds = story.rounds[-1].environment, await proven_seeds(run, layout, story)

    async def play(solver: str, level: int, path: adaptive.Plays) -> bool | None:
        plays = await play_all(run, PLAYS, layout, story, layout.conditions, {solver: [seeds[len(path)]]}, level)
        story.plays += plays
        return next((each.passed for each in plays if each.condition == "plain"), None)

    async def settle(wanted: int, path: adaptive.Plays) -> int:
        """From a level that fails the checks, go halfway back to one that was played."""
        level = int(min(wanted, story.highest_sound_level))
        while level:
            if flaw := await _flaw(run, layout, story, level):
                story.flaws[level] = await run.scope("flaws", level).freeze(flaw)
                level = (level + max((each.level for each in path if each.level < level), default=0)) // 2
            elif await is_winnable(run, layout, environment.at(level), seeds[len(path)]):
                return level
            else:
                level -= 1
        return environment.level

    for scope in run.stored_scopes(Problem):
        if flaw := await run.scope(*scope).peek(Problem):
            story.flaws[int(scope[-1])] = flaw
    top = layout.settings.max_level
    await adaptive.climb(run, layout.solvers, len(seeds), top, play, settle, shared=layout.one_environment)


async def _flaw(run: Run, layout: Layout, story: Story, level: int) -> Problem | None:
    """Authored levels were checked on admission, and a pack's own are trusted if `check` is off."""
    environment = story.rounds[-1].environment
    if level <= environment.levels and (story.entry or not layout.settings.check):
        return None
    verdict = await check_version(run, layout, environment.at(level), briefly=True)
    return next(iter(verdict.problems), None)
