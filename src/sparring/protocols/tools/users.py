"""Finds the failures that are the simulated user's fault, and so are not held against the agent."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from sparring.domains.backend import Action
from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.engine.scores import Vote
from sparring.grading.dialogue import invented_detail, stopped_early, swapped_choice
from sparring.models.types import Message
from sparring.protocols.tools.episode import Dialogue
from sparring.protocols.tools.marking import EXTRA, WRONG, Mark
from sparring.steps.panel import poll

REVIEW = "tools.review"
EARLY, DEPARTED, FAILED = "user stopped early", "user departed", "user failed"


class Fault(NamedTuple):
    """What the user did wrong. `kind` is empty if it did nothing wrong."""

    kind: str = ""
    why: str = ""
    votes: Sequence[Vote] = ()


def evident_fault(episode: Dialogue, marked: Mark) -> Fault:
    """What programs can tell. A user who leaves explains what was left undone, but no write that was wrong already."""
    miswrote = marked.failure in (WRONG, EXTRA)
    if episode.ending == FAILED and not miswrote:
        return Fault(FAILED, "The simulated user's reply was empty, cut off or refused.")
    if episode.ending == "stopped" and not miswrote and stopped_early(episode.turns):
        return Fault(EARLY, "The user ended the episode before the agent had a turn to act.")
    writes = [step.action for step in episode.steps if step.wrote]
    if writes and not miswrote:
        return Fault()
    # If the agent got as far as writing, a detail that it only looked up did no harm.
    if detail := _foreign_detail(episode, writes or [step.action for step in episode.steps]):
        return Fault(DEPARTED, f"The user gave '{detail}', which is not in the scenario, and the agent relied on it.")
    return Fault()


def _foreign_detail(episode: Dialogue, calls: Sequence[Action]) -> str | None:
    """An argument of these calls that came from the user, and not from its scenario."""
    task = episode.reference.task
    for call, right in itertools.product(calls, task.actions):
        for key, used in call.arguments.items() if call.name == right.name and call not in task.actions else ():
            if swapped_choice(episode.turns, task.user, right.arguments.get(key), used):
                return str(used)
    given = [task.user, *(action.arguments for action in task.actions)]
    return invented_detail(episode.turns, given, [call.arguments for call in calls])


async def find_fault(run: Run, episode: Dialogue, marked: Mark, reviewer: str | None) -> Fault:
    """Programs look first. The reviewer then reads the dialogue, and sees no tool call and no mark."""
    if (evident := evident_fault(episode, marked)).kind or not reviewer:
        return evident
    dialogue = inert("\n\n".join(f"{speaker.upper()}: {text}" for speaker, text in episode.turns), ["dialogue"])
    prompt = Message("user", run.prompt("review", scenario=episode.reference.task.user, dialogue=dialogue))
    [(vote, _)] = await poll(run.scope("review"), [reviewer], [prompt], stage=REVIEW, allowed=("FAITHFUL", "DEPARTED"))
    if vote.verdict == "DEPARTED":
        return Fault(DEPARTED, "The reviewer found that the user left the scenario.", [vote])
    return Fault(votes=[vote])
