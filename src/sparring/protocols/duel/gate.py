"""The terms on which a new or revised environment is admitted, and the checks that it must pass."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from sparring.engine.ledger import CORE
from sparring.engine.run import Run
from sparring.play.checks import Problem, Verdict, check_environment, check_runs, play_policy
from sparring.play.environment import Environment
from sparring.play.instance import Script, replay
from sparring.protocols.duel.records import Checked
from sparring.protocols.duel.settings import Authoring
from sparring.text import shorten

_SHOWN_CHARACTERS = 2500
_FILE_BYTES = 40_000  # so that no reviewer is kept out by the size of what it must read
_EXAMPLE_SEED = 0  # not one that is played: reviewers are solvers too


@dataclass(frozen=True)
class Gate:
    """The terms on which environments are admitted. `among_rivals` is true where reviewers compete with authors."""

    settings: Authoring
    brief: str
    seeds: Sequence[int]
    models: Sequence[str]
    among_rivals: bool = False
    size_limits: bool = False

    @property
    def wants_policy(self) -> bool:
        return self.settings.validity == "executed"


def as_text(observations: Sequence[str], actions: Sequence[str | None]) -> str:
    """An episode as prompts show it."""
    lines = []
    for turn, (observation, action) in enumerate(itertools.zip_longest(observations, actions, fillvalue="")):
        lines.append(shorten(observation or "", _SHOWN_CHARACTERS * (1 if turn else 4)))
        if action != "":
            lines.append(f"> {'(no usable command)' if action is None else shorten(action, 300)}")
    return "\n".join(lines)


async def run_checks(run: Run, gate: Gate, environment: Environment) -> Verdict:
    async with run.hold(CORE):
        if gate.wants_policy:
            return await check_environment(run.sandbox, environment, gate.seeds)
        return await check_runs(run.sandbox, environment, (0, 1))


async def check_draft(run: Run, gate: Gate, environment: Environment) -> Checked:
    """The frozen verdict on a draft."""

    async def check() -> Checked:
        for name, text in (("env.py", environment.source), ("policy.py", environment.policy or "")):
            if gate.wants_policy and (size := len(text.encode())) > _FILE_BYTES:
                cause = f"{name} has {size:,} bytes, and the limit is {_FILE_BYTES:,}."
                return Checked(Verdict([Problem("size", cause)]))
        verdict = await run_checks(run, gate, environment)
        return Checked(verdict, await example_of(run, environment) if verdict.ok else "")

    return await run.once(Checked, check)


async def example_of(run: Run, environment: Environment) -> str:
    """A play for reviewers to read: the policy's, or else just the opening."""
    if environment.policy is None:
        trace = await replay(run.sandbox, environment, Script(_EXAMPLE_SEED, []))
    else:
        trace = (await play_policy(run.sandbox, environment, _EXAMPLE_SEED)).trace
    return as_text(trace.observations, trace.commands)
