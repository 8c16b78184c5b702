"""What a check finds."""

import json
from typing import Literal

import msgspec

from sparring.play.instance import Script, Trace
from sparring.text import shorten


class Problem(msgspec.Struct, frozen=True):
    """One flaw. Sending `commands` on `seed`, at `level` if there is one, shows it again."""

    check: str
    detail: str
    seed: int | None = None
    commands: list[str] = []
    level: int | None = None


class Verdict(msgspec.Struct):
    """All that the checks found in one environment."""

    problems: list[Problem] = []
    solvability: Literal["proven", "unproven"] = "unproven"
    policy_wins: float | None = None
    blind_wins: float | None = None
    notes: list[str] = []
    not_checked: list[str] = []
    naive_wins: float | None = None
    levels: list[int] = []  # those that were checked

    @property
    def ok(self) -> bool:
        return not self.problems


def problem(check: str, cause: str, script: Script) -> Problem:
    """A problem whose text also says how to reproduce it."""
    shown = json.dumps([shorten(command, 80) for command in script.commands])
    how = f"the commands {shown}" if script.commands else "no command"
    detail = f"{cause.rstrip('.')}. Reproduce with seed {script.seed} and {how}."
    return Problem(check, detail, script.seed, list(script.commands))


def failure(trace: Trace, check: str) -> Problem:
    """The problem of a trace in which the environment failed. `check` names what was being tried."""
    error = trace.error or ""
    if error.startswith("ContractError: "):
        return problem("contract", error.removeprefix("ContractError: "), trace.script)
    if not trace.commands:
        return problem("contract", f"The environment failed before its first turn: {error}", trace.script)
    return problem(check, f"The environment failed on turn {len(trace.commands)}: {error}", trace.script)
