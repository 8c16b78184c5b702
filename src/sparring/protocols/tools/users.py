"""Finds the failures that are the simulated user's fault, and so are not held against the agent."""

from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.engine.scores import Vote
from sparring.grading import extract
from sparring.grading.dialogue import invented_detail, stopped_early
from sparring.protocols.tools.episode import Episode

REVIEW = "tools.review"
EARLY, DEPARTED, FAILED = "user stopped early", "user departed", "user failed"


def users_fault(episode: Episode) -> tuple[str, str] | None:
    """What the user did wrong, as far as a program can tell, and a sentence that shows it."""
    if episode.ending == FAILED:
        return FAILED, "The simulated user's reply was empty, cut off or refused."
    *before, last = episode.turns
    if episode.ending == "stopped" and stopped_early(before[-1].text if before else None, last.text):
        return EARLY, "The user ended the episode before the agent had a turn to act on their last words."
    # If the agent got as far as writing, a detail that it only looked up did no harm.
    task, relied_on = episode.reference.task, [step for step in episode.steps if step.wrote] or episode.steps
    given = [task.user, *(action.arguments for action in task.actions)]
    if detail := invented_detail(episode.turns, given, [step.action.arguments for step in relied_on]):
        return DEPARTED, f"The user gave '{detail}', which is not in the scenario, and the agent relied on it."
    return None


async def review(run: Run, reviewer: str, episode: Episode) -> Vote:
    """A model reads the dialogue, and says whether the user kept to the scenario. It sees no tool call and no mark."""
    dialogue = inert("\n\n".join(f"{speaker.upper()}: {text}" for speaker, text in episode.turns), ["dialogue"])
    prompt = run.prompt("review", scenario=episode.reference.task.user, dialogue=dialogue)
    reply = await run.chat(reviewer, stage=REVIEW).say(
        prompt, read=lambda text: extract.verdict(text, ("FAITHFUL", "DEPARTED"))
    )
    return Vote(reviewer, reply.value or "NONE", reply.call)
