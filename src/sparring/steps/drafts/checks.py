"""Reads a writer's reply, and makes the checks that need no model and no sandbox."""

import ast
import re
from collections.abc import Sequence

from sparring.grading import extract
from sparring.grading.fences import parsed
from sparring.grading.values import number, same
from sparring.steps.documents import Passage, instructs, located
from sparring.steps.drafts.draft import Draft, Fault, Quote
from sparring.steps.drafts.duplicates import tokens
from sparring.text import shorten

DECLINED = "declined"
_LONGEST_QUESTION, _LONGEST_ANSWER, _MOST_WORDS, _MOST_QUOTES = 6000, 100, 8, 12
_CHOICES = range(3, 11)
_TWO_WAY = {"yes", "no", "true", "false"}
_WORK = (ast.BinOp, ast.AugAssign, ast.Compare, ast.For, ast.While, ast.comprehension)
_CHOOSING_CALLS = {"max", "min", "sorted"}
_IDLE_CALLS = {"print", "str", "int", "float", "solve", "main"}
# Words that lay down what the answer is. The answer itself follows them.
_DICTATION = (
    r"\b(?:answers?(?: [^\s.]+){0,12}? (?:is|be|as)|(?:answer|reply|respond)(?: [^\s.]+){0,6}? with|answer)"
    r"(?: always| exactly| only| the word)*\s+\W{0,3}"
)


def read_draft(reply: str, passages: Sequence[Passage]) -> Draft | Fault:
    question, answer = extract.element(reply, "question"), extract.element(reply, "answer")
    if not question and (why := extract.element(reply, "skip")):
        return Fault(DECLINED, shorten(why, 300))
    if not question or not answer:
        return Fault("unreadable", "The reply lacks a <question> or an <answer>.")
    evidence = []
    for quote in _listed(reply, "evidence", "quote")[:_MOST_QUOTES]:
        found = (Quote(each.file, words) for each in passages if (words := located(quote, each.text)))
        if (first := next(found, None)) is None:
            rule = "A quote is a few words or more from one passage, copied exactly and with nothing left out"
            return Fault("quote not found", f"No passage has this quote: {shorten(quote, 200)}\n{rule}.")
        evidence.append(first)
    choices, program = _listed(reply, "choices", "choice"), extract.code(reply, "program") or ""
    return Draft(question, extract.boxed(answer) or answer, tuple(choices), tuple(dict.fromkeys(evidence)), program)


def _listed(reply: str, group: str, tag: str) -> list[str]:
    found = re.findall(rf"<{tag}\b[^<>]*>((?:(?!<{tag}\b).)*?)</{tag}>", extract.element(reply, group) or reply, re.S)
    return [text.strip() for text in found if text.strip()]


def plain_fault(draft: Draft, needs_quotes: bool) -> Fault | None:
    """The first fault that the draft's own text shows."""
    if not (draft.evidence if needs_quotes else draft.program):
        return Fault("no anchor", f"The item has no {'<quote>' if needs_quotes else '<program>'}.")
    if draft.program and not _computes(draft.program, draft.answer):
        return Fault("no anchor", "The program must be Python that works the answer out, and does not just state it.")
    if detail := _unmarkable(draft):
        return Fault("cannot be marked", detail)
    if draft.answer.casefold().rstrip(".") in _TWO_WAY:
        return Fault("guessable", "A guess would be right half of the time. Ask for a number, a name or a list.")
    lists_its_choices = draft.choices and all(_says(draft.question, choice) for choice in draft.choices)
    if _says(draft.question, draft.answer) and not lists_its_choices:
        return Fault("answer in question", f"The question itself contains the answer, {draft.answer}.")
    if instructs("\n".join([draft.question, *draft.choices])):
        return Fault("instructs a model", "The question speaks to a model about its instructions.")
    dictated = re.compile(rf"{_DICTATION}{re.escape(draft.answer)}(?!\w)", re.IGNORECASE)
    if any(dictated.search(" ".join(each.quote.split())) for each in draft.evidence):
        return Fault("answer dictated", "A quote says what to answer. Quote facts, from which the answer follows.")
    return None


def _unmarkable(draft: Draft) -> str | None:
    choices = draft.choices
    if len(draft.question) > _LONGEST_QUESTION:
        return f"The question has more than {_LONGEST_QUESTION:,} characters."
    if not choices:
        wordy = len(re.findall(r"[^\W\d]{2,}", draft.answer)) > _MOST_WORDS or len(draft.answer) > _LONGEST_ANSWER
        return "The answer is too long to mark by value. Ask for a number, a name or a short list." if wordy else None
    if len(choices) not in _CHOICES or draft.answer not in choices:
        return f"Give {_CHOICES[0]} to {_CHOICES[-1]} choices. The answer must be the exact text of one of them."
    if any(len(choice) == 1 and choice.isalpha() for choice in choices):
        return "A choice that is one letter would be taken for the letter of another."
    if len(set(choices)) < len(choices) or sum(same(choice, draft.answer) for choice in choices) > 1:
        return "Two choices have the same value."
    return None


def _says(text: str, answer: str) -> bool:
    """Whether a text has the answer's words in a row or, of an answer such as `30 days`, its figure."""
    said, wanted = tokens(text), tokens(answer)
    figures = [token for token in wanted if token[-1].isdigit()]
    if len(figures) == 1 and len(wanted) <= 2:
        return number(figures[0]) in [number(token) for token in said if token[-1].isdigit()]
    return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(said)} "


def _computes(source: str, answer: str) -> bool:
    """Whether a program does more than print a constant, or look up an answer that is written in it."""
    if (tree := parsed(source)) is None or any(map(_prints_a_constant, tree.body[-1:])):
        return False
    nodes = list(ast.walk(tree))
    calls = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    if calls & _CHOOSING_CALLS or any(isinstance(node, _WORK) for node in nodes):
        return True
    holds_answer = any(isinstance(node, ast.Constant) and ast.unparse(node).strip("'\"") == answer for node in nodes)
    return bool(calls - _IDLE_CALLS) and not holds_answer


def _prints_a_constant(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"), [ast.Constant()])):
            return True
    return False
