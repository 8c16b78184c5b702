"""Decides whether code passes a problem. The code never shares a process with a test or an expected value."""

from importlib import resources
from typing import Any

from sparring.grading.programs import Outcome, Program, same_data, same_output
from sparring.protocols.evolve.records import Case, Miss, Problem, Verdict
from sparring.protocols.evolve.syntax import literal
from sparring.sandbox import Sandbox
from sparring.text import shorten, spelled, well_formed

_RELAY, _ASSERTING = (
    (resources.files("sparring.protocols.evolve") / name).read_text(encoding="utf-8")
    for name in ("relay.py", "assert_harness.py")
)
_ASSERT_HARNESS = _RELAY + _ASSERTING
# The relay gets a namespace of its own, since solutions give their functions names such as `list` and `answer`.
_RELAYING = """
import builtins as __plain__
__plain__.exec({relay!r}, __relay__ := {{}})
__relayed__ = __relay__["relayed"](__plain__.globals(), {entry!r})
"""
_ASSERTS_CPU = 10  # the limit for a whole script, in limits for one call
_MOST_REPLAYS, _LONGEST_VALUE = 200, 2000
_FAILURES = {"timeout": "timeout", "stalled": "timeout", "memory": "memory"}
PASSED = Verdict()
EXAMPLES_HEADING = "\n\nExamples:\n\n"


async def run_on(program: Program, entry_point: str | None, given: str) -> Outcome:
    return await (program.call(literal(given)) if entry_point else program.feed(given))


def agrees(entry_point: str | None, outcome: Outcome, expected: str) -> bool:
    if outcome.failure:
        return False
    return same_data(outcome.value, literal(expected)) if entry_point else same_output(outcome.value, expected)


def failed(outcome: Outcome, miss: Miss | None = None) -> Verdict:
    return Verdict(_FAILURES.get(outcome.failure or "", "error"), shorten(outcome.detail, 300), miss)


async def mark(box: Sandbox, problem: Problem, source: str, cpu: float) -> Verdict:
    """It stops at the first test that fails."""
    if problem.asserts:
        relayed = source + _RELAYING.format(relay=_RELAY, entry=problem.entry_point)
        with Program(box, relayed, "__relayed__", cpu=cpu) as program:
            return await _mark_asserts(box, problem, program, cpu)
    with Program(box, source, problem.entry_point, cpu=cpu) as program:
        for number, case in enumerate(problem.tests, 1):
            outcome = await run_on(program, problem.entry_point, case.input)
            if not agrees(problem.entry_point, outcome, case.output):
                return _missed(problem.entry_point, number, case, outcome)
    return PASSED


def _missed(entry_point: str | None, number: int, case: Case, outcome: Outcome) -> Verdict:
    given = call_text(entry_point, case.input)
    if outcome.failure:
        return failed(outcome, _miss(given, case.output, outcome.detail or outcome.failure))
    actual = spelled(outcome.value, _LONGEST_VALUE) if entry_point else outcome.value
    return Verdict("wrong", f"wrong answer on test {number}", _miss(given, case.output, actual))


def _miss(*texts: str) -> Miss:
    return Miss(*(well_formed(shorten(text.rstrip(), _LONGEST_VALUE)) for text in texts))


async def _mark_asserts(box: Sandbox, problem: Problem, program: Program, cpu: float) -> Verdict:
    """The solver answers the calls that the reference was asked, and any others that its own answers lead to."""
    parts = problem.solution, problem.entry_point, problem.asserts
    with Program(box, _ASSERT_HARNESS, "obey", cpu=_ASSERTS_CPU * cpu) as asserts:
        recording = await asserts.call(["record", *parts])
        if recording.failure:
            return _broken(problem, recording)
        script, answers = recording.value, dict[str, Any]()
        calls = asked = script.pop("calls")
        for _ in range(_MOST_REPLAYS):
            for key, call in calls.items():
                outcome = await program.call([call, key in script["raised"]])
                if outcome.failure:
                    return failed(outcome)
                answers[key] = outcome.value
            replay = await asserts.call(["replay", *parts, answers, script])
            if replay.failure:
                differing = await asserts.call(["contrast", problem.solution, problem.entry_point, asked, answers])
                return _broken(problem, replay, _miss(*differing.value) if differing.value else None)
            if not (calls := replay.value):
                return PASSED
    return Verdict("error", "the tests make other calls each time that they run")


def _broken(problem: Problem, outcome: Outcome, miss: Miss | None = None) -> Verdict:
    cause = outcome.detail.partition(" (<program>")[0]
    return Verdict("wrong", shorten(f"the tests of {problem.entry_point} stop with {cause}", 300), miss)


async def constant_passes(box: Sandbox, problem: Problem, cpu: float) -> bool:
    """Whether code that ignores its input can pass."""
    entry = problem.entry_point
    if not problem.asserts:
        first = Outcome(literal(problem.tests[0].output) if entry else problem.tests[0].output)
        return all(agrees(entry, first, case.output) for case in problem.tests)
    with Program(box, _ASSERT_HARNESS, "obey", cpu=_ASSERTS_CPU * cpu) as asserts:
        return bool((await asserts.call(["constant", problem.solution, entry, problem.asserts])).value)


def shown(entry_point: str | None, case: Case) -> str:
    """A test as a statement shows it."""
    if entry_point is None:
        return f"Input:\n{case.input.rstrip()}\nOutput:\n{case.output.rstrip()}"
    return f"{call_text(entry_point, case.input)} == {case.output}"


def call_text(entry_point: str | None, given: str) -> str:
    return f"{entry_point}({', '.join(map(repr, literal(given)))})" if entry_point else given.rstrip()
