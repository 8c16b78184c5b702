"""Reads the cells of a benchmark: lists however they were saved, questions, and gold answers."""

import ast
import json
import re
from typing import Any

from sparring.grading import extract
from sparring.grading.expressions import NAMES
from sparring.grading.fences import parsing
from sparring.tables.json_values import as_text

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# NumPy prints an array with no commas, and pandas saves it so.
_ARRAY = re.compile(rf"(?P<string>{_STRING})(?P<gap>\s+(?=['\"]))?|array\(|,\s*dtype=[^)]*\)")
_AFTER_WORKING = re.compile(r"(?:^|\s)####[ \t]*(\S[^\n]*)\Z")
_BARE_BOX = re.compile(r"\\boxed ([^\s${}]+)")
_WORD = re.compile(rf"\b(?!(?:{NAMES}|sqrt)\b)[A-Za-z]{{3,}}|^[A-Za-z][A-Za-z. ]+$|[^\W\d_A-Za-z\u0370-\u03ff]")
_DATE_TIME_OR_CODE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}|\d\d?:\d\d.*|[A-Z][A-Za-z\d-]+")
_BRACKETED = re.compile(r"""\[.*\]|\{.*\}|\(['"].*\)""", re.DOTALL)
_MESSAGE_KEYS = {"role", "type", "content", "text"}


def structured(cell: Any) -> Any:
    """The list or object that a cell spells in JSON or Python, as a CSV file has it. Any other cell stays as it is."""
    if not isinstance(cell, str) or not _BRACKETED.fullmatch(cell.strip()):
        return cell
    with parsing():
        return json.loads(cell, parse_float=str)
    with parsing():
        value = ast.literal_eval(_ARRAY.sub(lambda m: (m["string"] or "") + "," * bool(m["gap"]), cell.strip()))
        if isinstance(value, list | tuple | dict):
            return value if isinstance(value, dict) else list(value)
    return cell


def text_of(cell: Any) -> str:
    return as_text(cell).strip()


def listed(cell: Any, separators: tuple[str, ...] = ("\n", "|", ";")) -> list[Any]:
    """The entries of a list, or of a text that the first of `separators` in it divides."""
    if isinstance(cell := structured(cell), list):
        return cell
    if not isinstance(cell, str):
        return [cell] if isinstance(cell, bytes | dict) or text_of(cell) else []
    separator = next((each for each in separators if each in cell.strip()), None)
    return [part.strip() for part in (cell.split(separator) if separator else [cell]) if part.strip()]


def prose(cell: Any) -> str:
    """A question or a context. It may be a list of passages or of chat messages, or an object with a `stem`.

    A chat's last reply is left out, since it would give the answer away. Any other data is shown whole, as JSON.
    """
    if isinstance(cell, list) and not any(isinstance(each, int | float) for each in cell):
        ends_in_reply = cell[1:] and isinstance(cell[-1], dict) and cell[-1].get("role") == "assistant"
        return "\n\n".join(filter(None, map(prose, cell[:-1] if ends_in_reply else cell)))
    if isinstance(cell, dict) and ("stem" in cell or cell.keys() <= _MESSAGE_KEYS):
        return prose(cell.get("stem") or cell.get("content") or cell.get("text"))
    return text_of(cell)


def alternatives(cell: Any) -> list[str]:
    """The right answers in a list of texts, or in an object such as SQuAD's or TriviaQA's. Empty for any other cell."""
    if isinstance(cell, dict):
        cell = [each for key in ("value", "text", "aliases") for each in listed(cell.get(key), ())]
    if isinstance(cell, list) and (len(cell) == 1 or all(type(each) is str for each in cell)):
        return [text for text in map(text_of, cell) if text]
    return []


def final_answer(solution: str) -> str | None:
    """The answer that ends a worked solution: after `####` as in GSM8K, or in a box as in MATH."""
    if found := _AFTER_WORKING.search(solution):
        return found[1]
    return extract.boxed(_BARE_BOX.sub(r"\\boxed{\1}", solution).replace("\\fbox{", "\\boxed{"))


def is_free_text(gold: str) -> bool:
    """Whether a right answer could be worded in ways that no program would match. A number or a formula cannot."""
    if "\\" in gold or gold.casefold().rstrip(".") in ("yes", "no", "true", "false"):
        return False
    return bool(_WORD.search(gold) or _DATE_TIME_OR_CODE.fullmatch(gold))
