"""A few unscored plays set a new environment's level, or show that it is too easy."""

from sparring.engine.run import Run
from sparring.play.checks import Problem, Verdict, play_policy
from sparring.play.checks.verdict import problem
from sparring.play.environment import Environment
from sparring.play.instance import Script
from sparring.protocols.duel.gate import play_text, run_checks
from sparring.protocols.duel.layout import Terms
from sparring.protocols.duel.records import Design, Panel
from sparring.protocols.duel.solving import play_model
from sparring.stats.staircase import Play, next_level
from sparring.steps.episode import Episode, commands
from sparring.text import derive_seed

STAGE = "duel.scout"
_WINS_AT_THE_TOP = 2  # that end the scouting; one may be a lucky guess


async def calibrate(run: Run, terms: Terms, design: Design, environment: Environment) -> None:
    """Give the design the lowest level that beat the scouts, or else another fate than `admitted`."""
    panel = await run.scope("panel").freeze(Panel(terms.rivals(environment.author, environment.name) or terms.players))
    scouts = [model for model in panel.models if model in terms.players] or terms.players
    first, top = derive_seed("scouting", terms.seeds[0], environment.source) % 10**9, environment.levels
    path, at_the_top = list[Play](), list[Episode]()
    for number in range(terms.settings.scouting_plays):
        scout, tried, seed = scouts[number % len(scouts)], environment.at(next_level(path, top)), first + number
        if not (await play_policy(run.sandbox, tried, seed)).trace.won:
            continue
        episode = await play_model(run.scope(number), scout, tried, seed, hint=None, size_limits=True, stage=STAGE)
        if episode.ending == "crashed":
            cause = f"It failed in play at level {tried.level}: {episode.error}"
            _fail(design, [problem("crash", cause, Script(seed, commands(episode.actions)))])
            return
        path.append(Play(tried.level, episode.won))
        design.scouted.append((tried.level, episode.won))
        at_the_top += [episode] * (tried.level == top)
        if len(at_the_top) == _WINS_AT_THE_TOP and all(play.won for play in path):
            break
    if at_the_top and all(play.won for play in path):
        design.fate, design.reason = "easy", f"It is too easy. Without the hint, scouts {design.scouting}."
        design.transcripts = [await play_text(run, each.call, each.actions, reasoning=True) for each in at_the_top]
    elif (level := _unbeaten_level(path, top)) > 1:
        design.level = level
        verdict = await run.scope("check").once(Verdict, lambda: run_checks(run, terms, environment.at(design.level)))
        if not verdict.ok:
            _fail(design, verdict.problems)


def _unbeaten_level(path: list[Play], top: int) -> int:
    """The lowest that was lost, of those above every win. A few plays are too few to fit a curve."""
    won = max((play.level for play in path if play.won), default=0)
    return min((play.level for play in path if play.level > won), default=min(top, won + 1))


def _fail(design: Design, problems: list[Problem]) -> None:
    design.fate, design.reason = "failed_checks", "\n".join(each.detail for each in problems)
    design.drafts[-1].problems = problems
