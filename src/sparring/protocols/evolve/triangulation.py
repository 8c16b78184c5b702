"""Runs a brute force and an oracle against the reference's answers, and says who is the odd one out."""

from collections.abc import Mapping

import msgspec

from sparring.grading.programs import Outcome, Program, same_data, same_output
from sparring.protocols.evolve.marking import agrees, failed, run_on
from sparring.protocols.evolve.records import EXAMPLE, Blame, Candidate, Case, Checker, Fault, Problem
from sparring.protocols.evolve.replies import Check
from sparring.protocols.evolve.suite import about
from sparring.protocols.evolve.syntax import working_lines
from sparring.sandbox import Sandbox
from sparring.text import fingerprint, shorten

CHECKERS: tuple[Checker, Checker] = ("brute", "oracle")
_NAMES = {"brute": "the brute force", "oracle": "the oracle"}
_LEAKED_LINES, _TELLING_LENGTH = 3, 20


class Triangulation(msgspec.Struct):
    """The stored record of running both checkers against a draft's tests."""

    fault: Fault | None = None


def leak(problem: Problem) -> Fault | None:
    """Checkers that could read the reference would not be independent of it."""
    code = [line for line in working_lines(problem.solution) if len(line) >= _TELLING_LENGTH]
    if code and sum(line in problem.statement for line in code) >= min(_LEAKED_LINES, len(code)):
        return Fault("statement", "The statement quotes your solution's code. Say what is wanted, and not how.")
    return None


async def triangulate(box: Sandbox, problem: Problem, checks: Mapping[Checker, Check], cpu: float) -> Triangulation:
    """The first disagreement. The oracle runs on every test, and the brute force on the small ones."""
    entry = problem.entry_point
    with (
        Program(box, checks["brute"].code, entry, cpu=cpu) as brute,
        Program(box, checks["oracle"].code, entry, cpu=cpu) as oracle,
    ):
        for case in problem.tests:
            asked = {CHECKERS[0]: brute} if case.tier in (EXAMPLE, "small") else {}
            asked[CHECKERS[1]] = oracle
            outcomes = {checker: await run_on(program, entry, case.input) for checker, program in asked.items()}
            if not all(agrees(entry, outcome, case.output) for outcome in outcomes.values()):
                return Triangulation(_blame(entry, case, outcomes, checks))
    return Triangulation()


async def triangulate_again(box: Sandbox, candidate: Candidate, cpu: float) -> str | None:
    """For `verify`: what is wrong, if a stored candidate's checkers do not agree with it."""
    checks = {checker: Check(code) for checker, code in candidate.checkers.items()}
    if (child := candidate.problem) and (fault := (await triangulate(box, child, checks, cpu)).fault):
        return f"{child.name}: it fails triangulation, with the blame on: {fault.blame}."
    return None


def _blame(
    entry: str | None, case: Case, outcomes: Mapping[Checker, Outcome], checks: Mapping[Checker, Check]
) -> Fault:
    odd = {checker: outcome for checker, outcome in outcomes.items() if not agrees(entry, outcome, case.output)}
    said = [f"{_NAMES[checker]} {_told(entry, outcome)}" for checker, outcome in outcomes.items()]
    doubts = [
        f"\n{_NAMES[c].capitalize()}'s author wrote: {check.unclear}" for c, check in checks.items() if check.unclear
    ]
    detail = f"{about(entry, case.tier, case.input)}your solution gave {shorten(case.output.strip(), 300)}"
    detail = "; ".join([detail, *said]) + "".join(doubts)

    crashed = [checker for checker, outcome in odd.items() if outcome.failure]
    if len(crashed) == len(CHECKERS):
        return Fault("generator", detail, "oracle")
    if crashed:
        # An input that defeats two programs in turn is likelier too large, or not what the statement allows.
        checker = crashed[0]
        return Fault(checker, detail, checker, fingerprint(checker, case.input), "generator")
    if len(odd) == len(CHECKERS):
        first, second = (outcome.value for outcome in odd.values())
        return Fault("reference" if (same_data if entry else same_output)(first, second) else "statement", detail)
    ((checker, outcome),) = odd.items()
    if doubts:
        return Fault("statement", detail, checker)
    # A second author who gives the same odd answer has the same other reading, or has found the reference out.
    again: Blame = "statement" if len(outcomes) == len(CHECKERS) else "reference"
    return Fault(checker, detail, checker, fingerprint(checker, case.input, _told(entry, outcome)), again)


def _told(entry: str | None, outcome: Outcome) -> str:
    if outcome.failure:
        return f"failed: {failed(outcome).detail}"
    try:
        return f"gave {shorten(repr(outcome.value) if entry else outcome.value.strip(), 300)}"
    except (ValueError, RecursionError):
        return "gave a value too large to show"
