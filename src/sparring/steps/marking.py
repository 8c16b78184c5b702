"""Asks a model a question, and marks its boxed answer: by value, by a predicate, or by judges.

A protocol that uses this step lists `PROMPTS` in its `shared_prompts`. If the answerer may see a program, it also has
the prompt `shown`.
"""

import ast
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from sparring.engine.images import ImageSource
from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.engine.scores import Vote
from sparring.grading import context, extract
from sparring.grading.fences import parsing
from sparring.grading.notation import plain
from sparring.grading.programs import Outcome, defined_functions, run_function, run_script
from sparring.grading.values import same
from sparring.models.types import Message
from sparring.sandbox import Sandbox
from sparring.steps.panel import majority, poll
from sparring.steps.questions import Question
from sparring.text import shorten

PROMPTS = Path(__file__).with_name("prompts")
CPU_SECONDS = 5  # for a question's predicate or program
_TAGS = ("question", "gold", "verification", "answer", "program")
_DECIMAL_COMMA = re.compile(r"-?\d+,(?!\d{3}$)\d+")
_FLOAT_NOISE = re.compile(r"(?<![\w.])(?=[\d.]{16,22}(?![\d.]))(\d+)\.\d+")
_LONGEST_ANSWER = 4000  # characters that a judge sees


class Attempt(msgspec.Struct, frozen=True):
    """One model's answer. Where a program decided, any `votes` are only a measurement of the judges."""

    model: str
    answer: str | None
    outcome: str
    call: int
    correct: bool
    votes: list[Vote] = []


class Printed(NamedTuple):
    """What a program printed, and whether that is the gold answer. `error` says why it printed nothing."""

    agrees: bool
    output: str = ""
    error: str = ""


class Marker(NamedTuple):
    """Asks questions and marks the answers. Give each answer a scope of its own.

    Attributes:
        protocol: The calls belong to the stages `PROTOCOL.answer` and `PROTOCOL.grade`.
        judges: With none, every answer is marked by a program.
        quorum: How many judges must give a verdict. By default, all.
        wrong_by: Which of the judges must find an answer wrong. A split panel finds it right.
        baseline_answer: The reply of the baseline player with this name.
        baseline_grade: A baseline judge's reply to an answer.
    """

    protocol: str
    judges: Sequence[str] = ()
    quorum: int | None = None
    wrong_by: Literal["majority", "unanimity"] = "majority"
    baseline_answer: Callable[[str, Question], str] | None = None
    baseline_grade: Callable[[Question, str], str] | None = None

    async def attempt(self, run: Run, model: str, question: Question, *, also_judged: bool = False) -> Attempt:
        """A model's answer, marked. A reply with no answer is wrong, and troubles no judge."""
        said, judged = await self.ask(run, model, question), question.kind == "judged"
        if (given := said.answer) is None:
            return said
        if self.judges and (judged or also_judged):
            said = await self.grade(run, question, said)
        return said if self.judges and judged else replace(said, correct=await is_right(run.sandbox, question, given))

    async def ask(
        self,
        run: Run,
        model: str,
        question: Question,
        advice: str = "",
        plays_as: str = "",
        images: Sequence[ImageSource] = (),
    ) -> Attempt:
        """A model's answer in a fresh conversation, not yet marked. `plays_as` replaces a baseline's own name."""
        rules = run.prompt("answer", kind=question.kind, seconds=CPU_SECONDS)
        shown = run.prompt("shown", program=question.verification) if question.shown else ""
        system, program = "\n\n".join(filter(None, [rules, shown, advice])), None
        if run.live and self.baseline_answer and (name := run.baseline(model)):
            program = self.baseline_answer(plays_as or name, question)
        chat = run.chat(model, stage=f"{self.protocol}.answer", system=system)
        reply = await chat.say(question.question, read=extract.boxed, images=images, program=program)
        return Attempt(model, reply.value, reply.outcome.value, reply.call, False)

    async def grade(self, run: Run, question: Question, said: Attempt) -> Attempt:
        """An answer with the judges' votes, and the mark that they give it."""
        given, scripted = said.answer or "", self.baseline_grade if self.has_baseline_judge(run) else None
        replies = await poll(
            run.scope("grade"),
            self.judges,
            grading_prompt(run, question, given),
            stage=f"{self.protocol}.grade",
            quorum=self.quorum,
            program=scripted(question, given) if scripted else None,
        )
        votes = [vote for vote, _ in replies]
        return replace(said, correct=self.passes(votes), votes=votes)

    def passes(self, votes: Sequence[Vote]) -> bool:
        if self.wrong_by == "unanimity":
            return any(vote.verdict == "CORRECT" for vote in votes)
        return not majority(votes, "WRONG")

    def has_baseline_judge(self, run: Run) -> bool:
        return any(map(run.baseline, self.judges))


def for_judges(question: Question) -> dict[str, str]:
    """A question's texts, made safe to put in a judge's prompt."""
    texts = {"question": question.question, "gold": question.answer, "verification": question.verification}
    return {name: inert(text, _TAGS) for name, text in texts.items()}


def grading_prompt(run: Run, question: Question, answer: str) -> list[Message]:
    shown = inert(shorten(answer, _LONGEST_ANSWER), _TAGS)
    return [Message("user", run.prompt("grade", **for_judges(question), answer=shown))]


async def is_right(box: Sandbox, question: Question, answer: str) -> bool:
    """The mark that needs no judge."""
    if question.kind == "puzzle":
        return (await run_predicate(box, question.question, answer)).value is True
    return has_gold_value(question, answer)


def has_gold_value(question: Question, answer: str) -> bool:
    """A gold answer such as `5,5` may have a decimal comma, unless the question asks for several numbers."""
    readings = [question.answer]
    if _DECIMAL_COMMA.fullmatch(question.answer) and not context.Question(question.text).any_order:
        readings.append(question.answer.replace(",", "."))
    return any(same(answer, gold, question=question.text) for gold in readings)


async def run_solution(box: Sandbox, source: str, gold: str, question: str = "") -> Printed:
    """Whether a program prints the gold answer. One that only defines `solve` has its result printed."""
    silent = "solve" in defined_functions(source) and not re.search(r"\bprint\s*\(", source)
    (outcome,) = await run_script(box, source + "\nprint(solve())\n" * silent, [""], cpu=CPU_SECONDS)
    if outcome.failure or not outcome.value.strip():
        return Printed(False, error=shorten(outcome.detail or "it printed nothing", 500))
    printed = outcome.value.strip()
    # A float's last digits are rounding error, but not the first four after its point.
    rounded = _FLOAT_NOISE.sub(lambda found: f"{float(found[0]):.{max(12, len(found[1]) + 4)}g}", printed)
    return Printed(any(same(each, gold, question=question) for each in (printed, rounded)), shorten(printed, 500))


async def run_predicate(box: Sandbox, source: str, answer: str) -> Outcome:
    """What a predicate returns for an answer, read as a Python literal or else as the text itself."""
    names, outcomes = defined_functions(source), []
    name = "check" if "check" in names or not names else names[-1]
    for value in _readings(answer):
        outcomes += await run_function(box, source, name, [[value]], cpu=CPU_SECONDS)
        if outcomes[-1].value is True:
            return outcomes[-1]
    return outcomes[0]


def _readings(answer: str) -> list[object]:
    """The literal as written, or else without its typesetting; then the text itself."""
    for text in (answer, plain(answer)):
        with parsing():
            return [ast.literal_eval(text), answer]
    return [answer]
