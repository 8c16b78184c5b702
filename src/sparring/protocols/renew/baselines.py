"""Programs that write and answer chains of arithmetic. A solver reads the question, and never its gold answer."""

import itertools
import operator
import random
import re
from collections.abc import Iterator

from sparring.errors import InputError
from sparring.grading import extract
from sparring.steps.questions import Question

PLAN = '{"topics": [{"name": "chains of arithmetic", "description": "Sums and products, one after another."}]}'
_SUM = re.compile(r"What is \(*(\d{1,12})((?:\)? [-+*] \d{1,12}){1,50})\?")
_CHOICE = re.compile(r"^([A-Z])\. (\d{1,30})$", re.MULTILINE)
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def steps(name: str) -> int:
    """`steps-N` is a calculator that stops after N operations."""
    if not (found := re.fullmatch(r"steps-([1-9]\d?)", name)):
        raise InputError(f"renew has no baseline '{name}'. It has steps-N, such as steps-4.")
    return int(found[1])


def answer(name: str, asked: Question) -> str:
    if not (found := _SUM.search(asked.question)):
        return "I cannot read this question."
    value = int(found[1])
    for sign, figure in re.findall(r"([-+*]) (\d+)", found[2])[: steps(name)]:
        value = _OPERATIONS[sign](value, int(figure))
    letters = [letter for letter, choice in _CHOICE.findall(asked.question) if int(choice) == value]
    return extract.box(letters[0] if letters else str(value))


def drafts(number: int) -> Iterator[str]:
    """A writer's replies to one order. Each chain is longer than the last, and one first draft in six is wrong."""
    draw = random.Random(number)
    for turn, length in enumerate(itertools.count(draw.randint(2, 5), 2)):
        value = draw.randint(100, 999)
        chain = str(value)
        for step in range(length):
            sign, figure = draw.choice("+-*"), draw.randint(11, 99)
            chain = f"({chain}) {sign} {figure}" if step else f"{chain} {sign} {figure}"
            value = _OPERATIONS[sign](value, figure)
        value += not turn and number % 6 == 0
        yield f"<question>What is {chain}?</question>\n<answer>{value}</answer>\n<program>print({chain})</program>"
