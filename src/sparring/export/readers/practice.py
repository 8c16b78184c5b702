"""Episodes of games. The reward is the game's score, and the best on a seed wins if it is positive."""

from collections import defaultdict
from collections.abc import Iterator

from sparring.engine.journal import Journal
from sparring.export.rollouts import Reader, stored_prompts
from sparring.protocols.practice.layout import EVALUATE, EXPLORE, PracticeJob, arenas
from sparring.protocols.practice.records import Play
from sparring.protocols.practice.replies import write_move
from sparring.results.rollouts import Group, Rollout


def groups(journal: Journal, job: PracticeJob) -> Iterator[Group]:
    """A memory is help, as a hint is."""
    prompts = stored_prompts(journal)
    for arena in arenas(job):
        seeds = defaultdict[int, list[Play]](list)
        for play in journal.records(Play, arena.home):
            seeds[play.seed].append(play)
        for seed, plays in sorted(seeds.items()):
            environment = arena.lenient if any(play.shown for play in plays) else arena.strict
            system = prompts.render("play", max_turns=environment.max_turns, memory="")
            best = max((play.score for play in plays if play.ending != "crashed"), default=0.0)
            rollouts = [_rollout(play.call, play, best, system) for play in plays if play.call]
            yield Group(arena.key, f"{arena.key}@{environment.version(False)} seed {seed}", rollouts)


def _rollout(call: int, play: Play, best: float, system: str) -> Rollout:
    moves = [write_move(turn.action or "", turn.self_score) for turn in play.turns]
    if play.ending == "crashed":
        return Rollout(call, None, False, system, moves)
    return Rollout(call, play.score, play.score == best > 0, system, moves)


READER = Reader(groups, lambda stage: stage in (EXPLORE, EVALUATE))
