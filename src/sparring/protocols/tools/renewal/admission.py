"""The checks that a draft must pass, cheapest first: programs, a model that reads the policy, and a hinted verifier."""

from collections.abc import Iterator
from random import Random

from sparring.domains.backend import as_hints, as_json, transcript
from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.grading.facts import states
from sparring.protocols.tools import marking
from sparring.protocols.tools.episode import Episode
from sparring.protocols.tools.marking import Reference
from sparring.protocols.tools.renewal.workshop import CHECK, VERIFY, VERIFY_USER, Workshop
from sparring.text import derive_seed, shorten

_WITHHELD = 0.3  # the share of arguments that the verifier is not given
_VERIFIER_TRIES = 2  # the simulated user may spoil one


def faults_in_running(workshop: Workshop, reference: Reference, base: Reference | None) -> Iterator[str]:
    """What running the calls shows to be wrong. A hardened task's calls must fare as those of its `base` did."""
    task, domain = reference.task, workshop.sources.domain
    if unknown := task.db.keys() - domain.db.keys():
        yield f"`db` has no table '{min(unknown)}'."
    seen_to_write = {step.action.name for each in workshop.given for step in each.steps if step.wrote}
    for at, step in enumerate(reference.steps):
        if step.failed and not (base and base.steps[at].failed):
            yield f"Call {at + 1}, of {step.action.name}, fails: {shorten(step.result, 300)}"
        elif not step.wrote and (base.steps[at].wrote if base else step.action.name in seen_to_write):
            yield f"Call {at + 1}, of {step.action.name}, changes nothing."
    flaws = marking.find_flaws(domain, [reference])
    yield from (f"It is {flaw}: {why}." for _, flaw, why in flaws.rows if flaw != "broken")
    known = "\n".join([domain.policy, *(step.result for step in reference.steps)])
    for fact in [] if base else task.say:
        if not states(known, fact):
            yield f"The fact '{fact}' is neither in the policy nor in a result:\n{transcript(reference.steps)}"


async def check_policy(run: Run, workshop: Workshop, reference: Reference, calls: dict[str, int]) -> str | None:
    """A model's objection, if it has one. The call joins `calls`."""
    task = reference.task
    shown = {"database": workshop.records(task), "scenario": task.user}
    shown |= {"calls": transcript(reference.steps, 3000), "facts": as_json(task.say)}
    reply = await workshop.chat(run, workshop.verifier, CHECK).say(
        run.prompt("check", parts={tag: inert(text, shown) for tag, text in shown.items()}),
        read=lambda text: extract.verdict(text, ("VALID", "INVALID")),
        program="VERDICT: VALID" if run.baseline(workshop.verifier) else None,
    )
    calls["The policy check"] = reply.call
    return None if reply.value == "VALID" else f"A reviewer did not accept it: {shorten(reply.text, 3000)}"


async def verify(run: Run, workshop: Workshop, reference: Reference, calls: dict[str, int]) -> str | None:
    """How an agent with hints failed the task, if it failed each try. Its conversations join `calls`."""
    domain, user = workshop.sources.domain, workshop.sources.user
    for number in range(1, _VERIFIER_TRIES + 1):
        hints = as_hints(reference.task.actions, _WITHHELD, Random(derive_seed(run.place.scope, number)))
        system = run.prompt("verify", policy=domain.policy, hints=inert("\n".join(map(as_json, hints)), ["hints"]))
        stages = VERIFY, VERIFY_USER
        episode = Episode(run.scope(number), domain, reference, workshop.verifier, user, system=system, stages=stages)
        ending = await episode.play(workshop.toolbox)
        if episode.agent.last:
            calls[f"The verifier, try {number}"] = episode.agent.last.call
        failure = marking.mark(domain, reference, episode.state, episode.steps, episode.told).failure
        if ending == "stopped" and not failure:
            return None
    dialogue = shorten("\n".join(f"{speaker}: {text}" for speaker, text in episode.turns), 6000)
    return f"An agent with hints failed it ({failure or ending}).\n{dialogue}\n{transcript(episode.steps)}"
