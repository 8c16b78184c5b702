"""Runs the programs of questions in the sandbox. The comparison happens outside it."""

import ast
import re

from sparring.grading import context
from sparring.grading.notation import plain
from sparring.grading.programs import run_function, run_script
from sparring.grading.values import same
from sparring.protocols.probe.questions import parsing
from sparring.protocols.probe.records import Question, Trial
from sparring.sandbox import Sandbox
from sparring.text import shorten

CPU_SECONDS = 5
_FLOAT_NOISE = re.compile(r"(?<![\w.])(?=[\d.]{16,22}(?![\d.]))(\d+)\.\d+")
_DECIMAL_COMMA = re.compile(r"-?\d+,(?!\d{3}$)\d+")
_FUNCTION = re.compile(r"^def (\w+)\(", re.MULTILINE)


async def compute(box: Sandbox, source: str, gold: str, author: str | None, question: str = "") -> Trial:
    """Whether a program prints the gold answer. One that only defines `solve` has its result printed."""
    silent = "solve" in _FUNCTION.findall(source) and not re.search(r"\bprint\s*\(", source)
    (outcome,) = await run_script(box, source + "\nprint(solve())\n" * silent, [""], cpu=CPU_SECONDS)
    if outcome.failure or not outcome.value.strip():
        return Trial(author, source, False, error=shorten(outcome.detail or "it printed nothing", 500))
    printed = outcome.value.strip()
    # A float's last digits are rounding error, but not the first four after its point.
    rounded = _FLOAT_NOISE.sub(lambda found: f"{float(found[0]):.{max(12, len(found[1]) + 4)}g}", printed)
    agrees = any(same(each, gold, question=question) for each in (printed, rounded))
    return Trial(author, source, agrees, shorten(printed, 500))


async def satisfy(box: Sandbox, source: str, answer: str) -> Trial:
    """Whether a predicate returns True for an answer, read as a Python literal or else as the text itself."""
    names = _FUNCTION.findall(source)
    name = "check" if "check" in names or not names else names[-1]
    trials = []
    for value in _readings(answer):
        (outcome,) = await run_function(box, source, name, [[value]], cpu=CPU_SECONDS)
        returned = str(outcome.value) if isinstance(outcome.value, bool) else "no bool"
        trials.append(Trial(None, source, outcome.value is True, returned, shorten(outcome.detail, 500)))
        if trials[-1].agrees:
            return trials[-1]
    return trials[0]


def _readings(answer: str) -> list[object]:
    """The literal as written, or else without its typesetting; then the text itself."""
    for text in (answer, plain(answer)):
        with parsing():
            return [ast.literal_eval(text), answer]
    return [answer]


async def is_right(box: Sandbox, question: Question, answer: str) -> bool:
    """The mark that needs no judge."""
    if question.kind == "puzzle":
        return (await satisfy(box, question.question, answer)).agrees
    return has_gold_value(question, answer)


def has_gold_value(question: Question, answer: str) -> bool:
    """A gold answer such as `5,5` may have a decimal comma, unless the question asks for several numbers."""
    readings = [question.answer]
    if _DECIMAL_COMMA.fullmatch(question.answer) and not context.Question(question.text).any_order:
        readings.append(question.answer.replace(",", "."))
    return any(same(answer, gold, question=question.text) for gold in readings)
