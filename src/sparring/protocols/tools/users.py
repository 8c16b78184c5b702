"""Finds the failures that are the simulated user's fault, and so are not held against the agent."""

from collections.abc import Sequence
from typing import NamedTuple

from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.engine.scores import Vote
from sparring.grading.dialogue import invented_detail, stopped_early
from sparring.models.types import Message
from sparring.protocols.tools.episode import Dialogue
from sparring.steps.panel import poll

REVIEW = "tools.review"
EARLY, DEPARTED, FAILED = "user stopped early", "user departed", "user failed"


class Fault(NamedTuple):
    """What the user did wrong. `kind` is empty if it did nothing wrong."""

    kind: str = ""
    why: str = ""
    votes: Sequence[Vote] = ()


def evident_fault(episode: Dialogue) -> Fault:
    """What programs can tell."""
    if episode.ending == FAILED:
        return Fault(FAILED, "The simulated user's reply was empty, cut off or refused.")
    if episode.ending == "stopped" and stopped_early(episode.turns):
        return Fault(EARLY, "The user ended the episode before the agent had a turn to act.")
    # If the agent got as far as writing, a detail that it only looked up did no harm.
    task, relied_on = episode.reference.task, [step for step in episode.steps if step.wrote] or episode.steps
    given = [task.user, *(action.arguments for action in task.actions)]
    if detail := invented_detail(episode.turns, given, [step.action.arguments for step in relied_on]):
        return Fault(DEPARTED, f"The user gave '{detail}', which is not in the scenario, and the agent relied on it.")
    return Fault()


async def find_fault(run: Run, episode: Dialogue, reviewer: str | None) -> Fault:
    """Programs look first. The reviewer then reads the dialogue, and sees no tool call and no mark."""
    if (evident := evident_fault(episode)).kind or not reviewer:
        return evident
    dialogue = inert("\n\n".join(f"{speaker.upper()}: {text}" for speaker, text in episode.turns), ["dialogue"])
    prompt = Message("user", run.prompt("review", scenario=episode.reference.task.user, dialogue=dialogue))
    [(vote, _)] = await poll(run.scope("review"), [reviewer], [prompt], stage=REVIEW, allowed=("FAITHFUL", "DEPARTED"))
    if vote.verdict == "DEPARTED":
        return Fault(DEPARTED, "The reviewer found that the user left the scenario.", [vote])
    return Fault(votes=[vote])
