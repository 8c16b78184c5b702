"""A duel's plays. One on a void environment or an excluded instance has no reward."""

from collections import defaultdict
from collections.abc import Iterator

from sparring.engine.journal import Journal
from sparring.export.rollouts import Reader, stored_prompts
from sparring.grading.extract import box
from sparring.protocols.duel.exclusions import excluded_instances
from sparring.protocols.duel.history import histories
from sparring.protocols.duel.layout import DuelJob, Layout, home
from sparring.protocols.duel.records import Play
from sparring.results.rollouts import Group, Rollout


def groups(journal: Journal, job: DuelJob) -> Iterator[Group]:
    """The version that stands comes first. A play that a revision reused is given once."""
    layout, prompts, stories = Layout.of(job), stored_prompts(journal), list(histories(journal, job))
    excluded = set(excluded_instances(journal.folder, stories)[0])
    for story in stories:
        waiting = {play.call: play for play in journal.records(Play, home(story.name)) if play.call}
        instances = defaultdict[str, list[Rollout]](list)
        for number, round_ in reversed(list(enumerate(story.rounds))):
            environment = round_.environment
            system = prompts.render("play", max_turns=environment.max_turns, hint=None)
            for call, play in sorted(
                waiting.items(), key=lambda each: (each[1].seed, each[1].solver, each[1].condition)
            ):
                if play.version != layout.version(environment, play.condition, number):
                    continue
                del waiting[call]
                sound = story.status == "admitted" and play.ending != "crashed"
                scored = sound and (story.name, play.seed) not in excluded and play.seed not in round_.unproven
                moves = [box(action or "") for action in play.actions]
                rollout = Rollout(call, float(play.passed) if scored else None, scored and play.passed, system, moves)
                instances[f"{story.name}@{environment.version(False)} seed {play.seed}"].append(rollout)
        yield from (Group(story.name, instance, rollouts) for instance, rollouts in instances.items())


READER = Reader(groups, lambda stage: stage == "duel.play")
