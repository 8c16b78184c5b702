"""Programs as players. They really write, read and solve small questions, but can hold only so many items.

`baseline/reach-8` works through the first 8 items of a question and drops the rest. `baseline/reach-8-logic`
has half that reach in one dimension. As judges, they all work through every item.
"""

import itertools
import json
import random
import re
from collections.abc import Sequence

from sparring.content import quiz
from sparring.errors import InputError
from sparring.grading import extract
from sparring.grading.values import same
from sparring.protocols.probe.records import DIMENSIONS, Round
from sparring.steps.questions import Question
from sparring.text import derive_seed

JUDGE = "reach-16"  # how any of them solves a question when it sits as a judge
_NAME = re.compile(rf"reach-([3-9]|1[0-6])(?:-({'|'.join(DIMENSIONS)}))?")
_OVERREACH = 0.15  # how often a program sets a question that is beyond it too
_PUZZLE = "def check(x):\n    weights = {weights}\n    return sum(weights[i] for i in set(x)) == {total}"


def reach(name: str, dimension: str | None = None) -> int:
    if not (found := _NAME.fullmatch(name)):
        raise InputError(f"unknown program '{name}'. Use baseline/reach-N with N from 3 to 16, or reach-N-DIMENSION.")
    return int(found[1]) // (2 if dimension and found[2] == dimension else 1)


def question(name: str, mode: str, earlier: Sequence[Round], seed: int) -> str:
    """It tries the dimensions in a seeded order, and mostly returns to one in which it has hit."""
    rng = random.Random(derive_seed(seed, len(earlier)))
    weak = [round_.dimension for round_ in earlier if round_.status == "hit" and round_.dimension]
    untried = random.Random(seed).sample(DIMENSIONS, len(DIMENSIONS))[len(earlier) % len(DIMENSIONS)]
    dimension = rng.choice(weak) if weak and rng.random() < 0.6 else untried
    most = reach(name, dimension)
    size = most + 2 if rng.random() < _OVERREACH else rng.randint(max(1, most - 3), most)
    if mode == "puzzle":
        weights = [rng.randint(100, 9999) for _ in range(size + 2)]
        chosen = sorted({size - 1, *rng.sample(range(size), size // 2)})
        text = _PUZZLE.format(weights=weights, total=sum(weights[index] for index in chosen))
        return json.dumps({"question": text, "answer": chosen, "verification": "Add them.", "dimension": dimension})
    family = quiz.FAMILIES[dimension]
    items = [str(family.draw(rng)) for _ in range(size)]
    verification = family.program(items) if mode == "checked" else "Work through the items in order."
    text, gold = family.question(items), str(family.solve(items[:most]))
    return json.dumps({"question": text, "answer": gold, "verification": verification, "dimension": dimension})


def answer(name: str, asked: Question) -> str:
    if puzzle := re.search(r"weights = \[(\d{1,9}(?:, \d{1,9})*)\]\n.* == (\d{1,9})$", asked.question):
        weights = [int(weight) for weight in puzzle[1].split(", ")][: reach(name, asked.dimension)]
        subsets = (s for size in range(len(weights) + 1) for s in itertools.combinations(range(len(weights)), size))
        return extract.box(str(list(next((s for s in subsets if sum(weights[i] for i in s) == int(puzzle[2])), ()))))
    if not (read := quiz.read(asked.question)):
        return "I cannot read this question."
    dimension, family, items = read
    return extract.box(str(family.solve(items[: reach(name, dimension)])))


def validation(asked: Question) -> str:
    if not (read := quiz.read(asked.question)):
        return "I cannot read this question."
    dimension, family, items = read
    return f"DIMENSION: {dimension}\nVERDICT: {'VALID' if str(family.solve(items)) == asked.answer else 'INVALID'}"


def second_program(asked: Question) -> str:
    read = quiz.read(asked.question)
    return f"<program>\n{read[1].program(read[2])}\n</program>" if read else "I cannot read this question."


def grade(asked: Question, given: str) -> str:
    return f"VERDICT: {'CORRECT' if same(given, asked.answer, question=asked.question) else 'WRONG'}"
