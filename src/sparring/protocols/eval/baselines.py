"""Programs that answer the bundled arithmetic. They read the question, and never its gold answer."""

import operator
import re

from sparring.errors import InputError
from sparring.grading import extract
from sparring.steps.questions import Question
from sparring.text import derive_seed

_SUM = re.compile(r"What is (\d{1,12}) ([-+*]) (\d{1,12})\?")
_CHOICE = re.compile(r"^([A-Z])\. (\d{1,30})$", re.MULTILINE)
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def habit(name: str) -> tuple[str, int]:
    """`digits-N` is a calculator that keeps N significant digits, and `slips-N` errs on about N% of the questions."""
    if not (found := re.fullmatch(r"(digits|slips)-([1-9]\d?)", name)):
        raise InputError(f"eval has no baseline '{name}'. It has digits-N and slips-N, such as digits-4.")
    return found[1], int(found[2])


def answer(name: str, asked: Question) -> str:
    if not (found := _SUM.search(asked.question)):
        return "I cannot read this question."
    exact = _OPERATIONS[found[2]](int(found[1]), int(found[3]))
    kind, number = habit(name)
    if kind == "digits":
        value = round(exact, number - len(str(abs(exact))))
    else:
        value = 2 * exact + 1 if derive_seed(name, found[0]) % 100 < number else exact
    choices = sorted(_CHOICE.findall(asked.question), key=lambda choice: abs(int(choice[1]) - value))
    return extract.box(choices[0][0] if choices else str(value))
