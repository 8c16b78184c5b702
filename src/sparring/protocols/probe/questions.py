"""Reads a questioner's reply, and tells a new question from a repeated one."""

import ast
import contextlib
import difflib
import re
import warnings
from collections.abc import Iterator, Sequence

from sparring.grading import extract
from sparring.grading.values import same
from sparring.protocols.probe.records import DIMENSIONS, Kind, Question, Round
from sparring.text import well_formed

# In characters. A question must not win by overflowing the answerer's context.
LIMITS = {"question": 6000, "answer": 1000, "verification": 12000}
_TOKEN = re.compile(r"\d+|[^\W\d]+|[-+*/^<>=%]")
_NOT_PYTHON = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
_LONG_TOKENS, _LIGHT_EDIT, _REWORDED = 20, 0.9, 0.8


class _Spelled(str):
    """A JSON number, kept as it was written."""

    def __repr__(self) -> str:
        return str(self)


def read_question(reply: str, mode: str) -> Question | None:
    """The question in a reply, if it keeps to the schema."""
    found = extract.json_object(reply, "question", parse_int=_Spelled, parse_float=_Spelled) or {}
    if isinstance(found.get("answer"), bool | list | dict):
        found["answer"] = repr(found["answer"])
    texts = {key: well_formed(str(value)).strip() for key, value in found.items() if isinstance(value, str)}
    dimension = texts.get("dimension", "").lower()
    if dimension not in DIMENSIONS or not all(0 < len(texts.get(key, "")) <= most for key, most in LIMITS.items()):
        return None
    question, answer, verification = (texts[key] for key in LIMITS)
    kind: Kind = "judged"
    if mode == "puzzle":
        kind, question = "puzzle", unfenced(question)
    elif mode == "checked" and (source := program_in(verification)):
        kind, verification = "computed", source
    return Question(question, answer, verification, dimension, kind)


def unfenced(text: str) -> str:
    """The last block of code in a text, or else all of it."""
    return [text, *(code for code, _ in extract.blocks(text))][-1].strip()


@contextlib.contextmanager
def parsing() -> Iterator[None]:
    """Skips the rest of the block if a model's text proves not to be Python."""
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(*_NOT_PYTHON):
        yield


def program_in(text: str) -> str | None:
    """The Python in a text, if it prints or defines `solve`. It is only parsed here."""
    for source in (text, unfenced(text)):
        with parsing():
            ast.parse(source)
            if re.search(r"\bprint\s*\(|\bstdout\b|^def solve\(", source, re.MULTILINE):
                return source
    return None


def repeated(question: Question, earlier: Sequence[Round]) -> int | None:
    """The round in which the answerer already met this question, or nearly this one."""
    return next((r.number for r in earlier if r.attempt and r.question and _alike(question, r.question)), None)


def _tokens(question: Question) -> list[str]:
    """New comments do not make a new puzzle."""
    text = question.question
    if question.kind == "puzzle":
        with parsing():
            text = ast.unparse(ast.parse(text))
    return _TOKEN.findall(extract.visible(text).casefold())


def _alike(first: Question, second: Question) -> bool:
    short, long = sorted((_tokens(first), _tokens(second)), key=len)
    if short == long:
        return bool(short) or first.question == second.question
    matcher = difflib.SequenceMatcher(None, short, long, autojunk=False)
    edited = matcher.quick_ratio() >= _LIGHT_EDIT and matcher.ratio() >= _LIGHT_EDIT
    # One word can make a short question another, but then its answer changes.
    if edited and (len(short) >= _LONG_TOKENS or same(first.answer, second.answer)):
        return True
    # Padding or reordering a question keeps its words, its figures and its answer.
    kept = set(long)
    reworded = sum(token in kept for token in short) >= _REWORDED * len(short)
    return reworded and all(t in kept for t in short if t.isdigit()) and same(first.answer, second.answer)
