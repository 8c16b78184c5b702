"""An author sees how its environment was played, and may revise it."""

import itertools
import re
from collections.abc import Sequence

import msgspec

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.play.checks import Verdict, play_policy
from sparring.play.checks.verdict import problem
from sparring.play.environment import Environment
from sparring.play.instance import Script, Trace, replay
from sparring.protocols.duel.gate import check_draft, play_text
from sparring.protocols.duel.layout import Layout
from sparring.protocols.duel.records import Feedback, Play, Revision
from sparring.protocols.duel.reviews import review
from sparring.protocols.duel.settings import DuelSettings
from sparring.text import derive_seed

# (passed plain, passed hinted), from most to least to learn from: too easy, hint too weak, hint harmful, ideal.
_LESSONS = ((True, True), (False, False), (True, False), (False, True))


async def countermove(run: Run, layout: Layout, author: str, old: Environment, plays: Sequence[Play]) -> Revision:
    """The author analyses the plays, and then revises. There are no repairs: if that fails, the old version stands."""
    settings = layout.settings
    top = (
        settings.max_level if old.levels and old.policy and not settings.level else 0
    )  # to which it may raise the level

    async def revise() -> Revision:
        feedback = await run.scope("feedback").once(Feedback, lambda: _feedback(run, settings, old, plays))
        async with run.hold(author, calls=3):
            chat = run.scope("revise").chat(author, stage="duel.analyse")
            prompt = run.prompt(
                "analyse", environment=old, feedback=feedback.text, top=top, reasoning=settings.feedback_reasoning
            )
            analysis = await chat.say(prompt, continues=True)
            chat.stage = "duel.revise"
            prompt = run.prompt("revise", wants_policy=layout.wants_policy, environment=old, top=top)
            answer = await chat.say(prompt, read=_read_changes, continues=False)
        if answer.value is None:
            return Revision("no_revision", analysis.text, reason=f"The reply was {answer.outcome.value}.")
        changes = dict(answer.value)
        wanted = re.fullmatch(r"[0-9]{1,9}", changes.pop("level", ""))
        new = msgspec.structs.replace(old, **changes).at(max(old.level, min(top, int(wanted[0]) if wanted else 0)))
        if new.version(True) == old.version(True):
            return Revision("unchanged", analysis.text)

        checked = await check_draft(run.scope("check"), layout, new)
        verdict = checked.verdict
        if verdict.ok:
            unraised = new.at(old.level)
            verdict = await run.scope("kept").once(Verdict, lambda: _keeps_instances(run, layout, old, unraised, plays))
        if not verdict.ok:
            return Revision("failed_checks", analysis.text, new, "\n".join(p.detail for p in verdict.problems))
        reviews, objection, reason = await review(run.scope("review"), layout, author, new, checked.example, old)
        return Revision(objection or "revised", analysis.text, new, reason, reviews)

    return await run.once(Revision, revise, verify=False)


def _read_changes(reply: str) -> dict[str, str] | None:
    found = {
        "hint": extract.element(reply, "hint"),
        "source": extract.code(reply, "env"),
        "policy": extract.code(reply, "policy"),
        "naive": extract.code(reply, "naive"),
        "level": extract.element(reply, "level"),
    }
    changes = {field: text for field, text in found.items() if text}
    return changes if changes or "<unchanged" in reply else None


async def _feedback(run: Run, settings: DuelSettings, environment: Environment, plays: Sequence[Play]) -> Feedback:
    """Statistics under numbers that differ for each environment, and pairs that each teach something else."""
    order = sorted({play.solver for play in plays}, key=lambda solver: derive_seed(environment.name, solver))
    pairs: dict[tuple[str, int], list[Play]] = {}
    for play in sorted(plays, key=lambda play: derive_seed(environment.name, play.solver, play.seed)):
        pairs.setdefault((play.solver, play.seed), []).append(play)
    by_lesson = [[p for p in pairs.values() if (p[0].passed, p[-1].passed) == lesson] for lesson in _LESSONS]
    chosen = [pair for turn in itertools.zip_longest(*by_lesson) for pair in turn if pair][: settings.feedback_pairs]

    async def told(play: Play) -> dict[str, object]:
        text = await play_text(run, play.call, play.actions, settings.feedback_reasoning)
        return {"hinted": play.condition == "hinted", "passed": play.passed, "text": text}

    def tally(solver: str, condition: str) -> list[bool]:
        return [play.passed for play in plays if (play.solver, play.condition) == (solver, condition)]

    examples = [(order.index(pair[0].solver) + 1, [await told(play) for play in pair]) for pair in chosen]
    tallies = [(tally(solver, "plain"), tally(solver, "hinted")) for solver in order]
    return Feedback(run.prompt("feedback", tallies=tallies, examples=examples))


async def _keeps_instances(
    run: Run, layout: Layout, old: Environment, new: Environment, plays: Sequence[Play]
) -> Verdict:
    """A seed still gives the same instance if a win of either version also wins the other, for the same reward.

    Either direction will do, since a revision may close the shortcut that the old win took.
    """

    async def wins(environment: Environment, commands: Sequence[str], seed: int) -> Trace | None:
        trace = await replay(run.sandbox, environment, Script(seed, commands))
        return trace if trace.won else None

    for seed in layout.seeds if new.source != old.source else ():
        known = [[a for a in play.actions if a] for play in plays if play.seed == seed and play.passed]
        own = [(await play_policy(run.sandbox, e, seed)).trace.commands for e in (old, new) if e.policy]
        for commands in [*own, *known]:
            before, after = await wins(old, commands, seed), await wins(new, commands, seed)
            if before and after and before.steps[-1].reward == after.steps[-1].reward:
                break
        else:
            if own:  # without a policy, a lost win may just be a closed shortcut: the reviewer decides
                cause = "The revision changes the instance or its reward: no known win holds in both versions"
                return Verdict([problem("instance", cause, Script(seed, own[0]))])
    return Verdict()
