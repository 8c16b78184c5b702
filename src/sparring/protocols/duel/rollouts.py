"""A duel's plays as training data. One on a void environment or an excluded instance has no reward."""

from collections import defaultdict
from collections.abc import Iterator

from sparring.grading.extract import box
from sparring.play.environment import Environment
from sparring.protocols.duel.layout import DuelResults
from sparring.protocols.duel.scores import Plays
from sparring.results.rollouts import Group, Rollout


def groups(results: DuelResults) -> Iterator[Group]:
    """The latest version comes first. A play that a revision reused is given once."""
    plays = Plays(results)
    for story in plays.stories:
        waiting = {play.call: play for play in [*story.samples, *story.plays] if play.call}
        in_order = sorted(waiting.items(), key=lambda each: (each[1].seed, each[1].solver, each[1].condition))
        instances = defaultdict[str, list[Rollout]](list)
        for round_ in reversed(story.rounds):
            tasks = {level: _task(results, round_.environment.at(level)) for level in {p.level for _, p in in_order}}
            for call, play in in_order:
                if call in waiting and play.version == round_.versions[play.condition]:
                    del waiting[call]
                    task, system = tasks[play.level]
                    left_out = (story.name, play.seed) in plays.excluded or play.seed in round_.unproven
                    scored = story.status == "admitted" and play.ending != "crashed" and not left_out
                    reward, moves = float(play.passed) if scored else None, [box(each or "") for each in play.actions]
                    instances[f"{task} seed {play.seed}"].append(Rollout(call, reward, bool(reward), system, moves))
        yield from (Group(story.name, instance, rollouts) for instance, rollouts in instances.items())


def _task(results: DuelResults, environment: Environment) -> tuple[str, str]:
    """Its name, and its system message without the hint."""
    system = results.prompts.render("play", max_turns=environment.max_turns, hint=None)
    return f"{environment.name}@{environment.version(False)}", system
