"""Reads a questioner's reply."""

import re

from sparring.grading import extract
from sparring.grading.fences import parsed
from sparring.protocols.probe.records import DIMENSIONS
from sparring.steps.questions import Kind, Question
from sparring.text import visible, well_formed

# In characters. A question must not win by overflowing the answerer's context.
LIMITS = {"question": 6000, "answer": 1000, "verification": 12000}
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+|[-+*/^<>=%]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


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


def program_in(text: str) -> str | None:
    """The Python in a text, if it prints or defines `solve`. It is only parsed here."""
    for source in (text, unfenced(text)):
        if parsed(source) and re.search(r"\bprint\s*\(|\bstdout\b|^def solve\(", source, re.MULTILINE):
            return source
    return None


def tokens(text: str) -> list[str]:
    """The numbers, words and operators of a text, without case or separators of thousands."""
    return _TOKEN.findall(_THOUSANDS.sub("", visible(text).casefold()))
