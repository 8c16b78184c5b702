"""The checks that a new or revised environment must pass."""

import itertools
import textwrap
from collections.abc import Sequence

from sparring.engine.ledger import CORE
from sparring.engine.run import Run
from sparring.play.checks import (
    Problem,
    Verdict,
    check_briefly,
    check_environment,
    check_levels,
    check_runs,
    play_policy,
)
from sparring.play.environment import Environment
from sparring.play.instance import Script, replay
from sparring.protocols.duel.layout import Layout, Terms
from sparring.protocols.duel.records import Checked
from sparring.text import fingerprint, shorten

_SHOWN_CHARACTERS = 2500
_REASONING_CHARACTERS = 16_000  # of one play
_FILE_BYTES = 40_000  # so that no reviewer is kept out by the size of what it must read
_EXAMPLE_SEED = 0  # not one that is played: reviewers are solvers too


def as_text(observations: Sequence[str], actions: Sequence[str | None], replies: Sequence[str] = ()) -> str:
    """An episode as prompts show it, with the reasoning in any `replies`."""
    lines = []
    for turn, (observation, action) in enumerate(itertools.zip_longest(observations, actions, fillvalue="")):
        lines.append(shorten(observation or "", _SHOWN_CHARACTERS * (1 if turn else 4)))
        if turn < len(replies):
            lines.append(textwrap.indent(shorten(replies[turn], _REASONING_CHARACTERS // len(replies)), "| "))
        if action != "":
            lines.append(f"> {'(no usable command)' if action is None else shorten(action, 300)}")
    return "\n".join(lines)


async def play_text(run: Run, call: int | None, actions: Sequence[str | None], reasoning: bool) -> str:
    """A model's episode as prompts show it."""
    messages = await run.ledger.transcript(call) if call else []
    replies = [f"{each.reasoning}\n{each.content}".strip() for each in messages if each.role == "assistant"]
    return as_text([each.content for each in messages if each.role == "user"], actions, replies if reasoning else ())


async def run_checks(run: Run, terms: Terms, environment: Environment, every_level: bool = False) -> Verdict:
    async with run.hold(CORE):
        if terms.wants_policy:
            return await (check_levels if every_level else check_environment)(run.sandbox, environment, terms.seeds)
        return await check_runs(run.sandbox, environment, (0, 1))


async def check_version(run: Run, layout: Layout, environment: Environment, briefly: bool = False) -> Verdict:
    """The frozen verdict on a finished environment, at one level."""

    async def check() -> Verdict:
        if not briefly:
            return await run_checks(run, layout, environment)
        async with run.hold(CORE):
            return await check_briefly(run.sandbox, environment)

    run = run.scope("check")
    key = fingerprint(environment.version(True), environment.policy, layout.settings.validity, layout.run_seed)
    return await run.once(Verdict, check, key + fingerprint(environment.naive) * bool(environment.naive), verify=False)


async def check_draft(run: Run, terms: Terms, environment: Environment) -> Checked:
    """The frozen verdict on a draft."""

    async def check() -> Checked:
        for name, text in (("env.py", environment.source), ("policy.py", environment.policy or "")):
            if terms.wants_policy and (size := len(text.encode())) > _FILE_BYTES:
                cause = f"{name} has {size:,} bytes, and the limit is {_FILE_BYTES:,}."
                return Checked(Verdict([Problem("size", cause)]))
        verdict = await run_checks(run, terms, environment, every_level=True)
        return Checked(verdict, await example_of(run, environment) if verdict.ok else "")

    return await run.once(Checked, check)


async def example_of(run: Run, environment: Environment) -> str:
    """A play for reviewers to read: the policy's, or else just the opening."""
    if environment.policy is None:
        trace = await replay(run.sandbox, environment, Script(_EXAMPLE_SEED, []))
    else:
        trace = (await play_policy(run.sandbox, environment, _EXAMPLE_SEED)).trace
    return as_text(trace.observations, trace.commands)
