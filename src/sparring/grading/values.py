"""Compares an answer with the gold one by value. docs/answers.md states the rules."""

import contextlib
import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from sparring.grading.arithmetic import is_real, rounded
from sparring.grading.choices import same_choice
from sparring.grading.context import Budget, Context, OverBudgetError, Question
from sparring.grading.expressions import NAMES, evaluate, same_equation, same_expression, variables
from sparring.grading.forms import has_form
from sparring.grading.intervals import same_region
from sparring.grading.lists import NAMED, is_listed, same_list, split
from sparring.grading.notation import plain
from sparring.grading.numerals import number, with_base
from sparring.grading.parts import same_parts
from sparring.grading.quantities import same_quantity
from sparring.grading.wording import same_words

__all__ = ["number", "same", "spelled"]

_LONGEST, _DEEPEST = 20_000, 8
_LEAST_BUDGET, _PASSES = 30_000, 5  # characters that any comparison may read, and further readings of both answers
_MARKER = re.compile(r"(?<!\bor )\b(?:final )?answer(?: is\b:?|[*_ ]{0,4}:)", re.IGNORECASE)
_WRAPPED = re.compile(r"(\*\*?|[`\"'])((?:(?!\1).)+)\1|``(.*)''|(\"\"|'')")
_VECTOR = re.compile(r"\\begin|\\langle|⟨")
_ASIDE = re.compile(r"([^()]+) \((?:or |= ?|(≈) ?)?([^()\d]*\d[^()]*)\)")
_DATE_OR_SCORE = re.compile(r"\d+(?:-\d+)+|\d+(?:/\d+){2,}")
_TIMES = re.compile(r"(?<=\d) x (?=\d)|(?<=[1-9])x(?=\d)|(?<=\d0)x(?=\d)")
_BESIDE_NO_FIGURES = re.compile(r"(?<!\d) | (?!\d)")  # a space that does not part two figures
_THOUSANDS = re.compile(r"\d+(?:,\d{3})*,0\d\d(?:,\d{3})*")  # 1,050 is no list of 1 and 50
# With no operator, letters are a word or a code and no product: `2ab` and `2ba` differ, as do `A-B-C` and `A-C-B`.
_CODE = re.compile(r"[A-Za-z\d]+|[A-Za-z]+(?:[-/][A-Za-z]+)+")
_NAME = re.compile(rf"(?<![A-Za-z])(?:{NAMES})(?![A-Za-z])")


def same(given: str, gold: str, *, question: str = "", labels: Sequence[str] = (), names: Collection[str] = ()) -> bool:
    """Whether an answer has the value of the gold one. Decoration is optional on either side, and a conflict is wrong.

    Args:
        given: The answer to mark. It is parsed and never run, and beyond 20,000 characters it must match exactly.
        gold: The right answer.
        question: The text that was asked. It gives the options, the units, and what brackets and order mean.
        labels: What the question calls the parts of the gold answer, which are joined by `, `.
        names: The things that a labelled part could name. No other may stand in the answer.
    """
    if given == gold or max(len(given), len(gold)) > _LONGEST:
        return given == gold
    budget = Budget(_LEAST_BUDGET + _PASSES * (len(given) + len(gold)))
    context = Context(Question(question), budget, listed=bool(_VECTOR.search(given) or _VECTOR.search(gold)))
    answers, parts = dict.fromkeys((given, _MARKER.split(given)[-1])), gold.split(", ")
    with contextlib.suppress(OverBudgetError):
        if len(labels) == len(parts):
            return any(same_parts(_bare(answer), parts, labels, names, context, _same) for answer in answers)
        return any(_same(answer, gold, context) for answer in answers)
    return False


def spelled(value: object) -> str:
    """Plain data as an answer. Floats lose their last digits, which are rounding error."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.12g}"
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{_inner(key)}: {_inner(item)}" for key, item in value.items())) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(_inner, value))) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inner, value)) + "]"
    return hex(value) if isinstance(value, int) and value.bit_length() > 13_000 else str(value)


def _inner(value: object) -> str:
    return repr(value) if isinstance(value, str) else spelled(value)


def _same(given: str, gold: str, context: Context) -> bool:
    """Tries each kind of answer in turn. The first that both texts are of decides."""
    if given.split() == gold.split():
        return True
    context.budget.spend(len(given) + len(gold))
    given, gold = _bare(given), _bare(gold)
    if given == gold:
        return True
    if not given.strip("$") or context.depth > _DEEPEST:
        return False
    verdict = same_choice(given, gold, context, _same) if context.label is None else None
    if verdict or (verdict is False and not re.search("[,;]| and ", gold)):  # several choices are a list
        return verdict
    if _DATE_OR_SCORE.fullmatch(gold):
        return given.replace(" ", "") == gold
    if (verdict := _same_numeral(given, gold, context.question)) is not None:
        return verdict
    may_be_region = not is_listed(context) or re.search("inf|[<>≤≥\N{UNION}]", gold)
    if may_be_region and (verdict := same_region(given, gold)) is not None:
        return verdict
    if _same_equality(given, gold, context):
        return True
    given, gold = _TIMES.sub("*", given), _TIMES.sub("*", gold)
    if (verdict := same_quantity(given, gold, context)) is None and _is_algebra(given, gold, context.question):
        verdict = same_expression(given, gold) and has_form(given, gold, context.question)
    if verdict is not None:
        return verdict or _BESIDE_NO_FIGURES.sub("", given) == _BESIDE_NO_FIGURES.sub("", gold)
    may_be_list = context.label is None and not _THOUSANDS.fullmatch(gold)
    return (may_be_list and same_list(given, gold, context, _same)) or same_words(given, gold, context)


def _bare(text: str) -> str:
    """Without the typesetting, quotes, emphasis and full stop that are no part of an answer."""
    text = re.sub(r"(?<=[\w)\]}\"'*`%°]) ?\.$", "", plain(text))
    text = re.sub(r"^[a-z] ?∈ ?(?=\{[^{}|:]*\}$)", "", text)
    text = re.sub(r"(?<![\w)*])\*\*([^*]+)\*\*(?![\w(*])", r"\1", text)
    found = _WRAPPED.fullmatch(text)
    return (found[2] or found[3] or "").strip() if found else text


def _same_numeral(given: str, gold: str, question: Question) -> bool | None:
    """Compares numerals digit by digit, where either has a base or the question asks for one above ten."""
    (digits, base), (wanted, gold_base) = with_base(given), with_base(gold)
    if not (base or gold_base or max(question.bases, default=0) > 10):
        return None
    if not all(re.fullmatch(r"-?[\dA-Za-z.]+", each) for each in (digits, wanted)):
        return None
    bases = {gold_base} if gold_base else question.bases
    return not (base and bases and base not in bases) and digits.lower().lstrip("0") == wanted.lower().lstrip("0")


def _same_equality(given: str, gold: str, context: Context) -> bool:
    """For an answer with a name, as in `x = 5`; one that is said twice, as in `1/3 ≈ 0.33`; and an equation."""
    if not re.search(r"[=≈(]| or ", given) and "=" not in gold:
        return False
    (name, value), (gold_name, wanted) = _named(given), _named(gold)
    if name and context.label is not None and len(name) > 1:
        return False  # it is a label, and may be another part's
    if len({name, gold_name} - {""}) == 1 and _same(value, wanted, context.deeper):
        return True
    if given.count("=") == gold.count("=") == 1:
        (left, right), (gold_left, gold_right) = given.split("="), gold.split("=")
        if all(_same(a, b, context.deeper) for a, b in ((right, gold_left), (left, gold_right))):
            return True
        # 2x = 10 is no answer for x = 5.
        return len(variables(gold)) > 1 and same_equation(given, gold) and has_form(given, gold, context.question)
    return not name and _is_restated(given, gold, context)


def _named(text: str) -> tuple[str, str]:
    """The name and the value in `x = 5`. The name is empty where there is none, or where more names follow."""
    found = NAMED.fullmatch(text)
    if not found or any(NAMED.fullmatch(item) for item in split(found[2], {",", ";", "and", "or"})[0][1:]):
        return "", text
    return found[1].replace(" ", ""), found[2]


def _is_restated(given: str, gold: str, context: Context) -> bool:
    """Whether the answer gives one value in two or three ways, of which one is right. One may be rounded."""
    aside = _ASIDE.fullmatch(given)
    sides = [aside[1], aside[3]] if aside else split(given, {"=", "≈", "or"})[0]
    if not 1 < len(sides) < 4 or not all(sides):
        return False
    right = [_same(side, gold, context.deeper) for side in sides]
    hedged = " or " in given or bool(aside and not aside[2])
    return all(right) or (any(right) and not hedged and all(_rounds_to(a, b) for a, b in pairwise(sides)))


def _rounds_to(exact: str, decimal: str) -> bool:
    a, b = evaluate(exact), evaluate(decimal)
    if a is None or b is None or not (is_real(a) and is_real(b)):
        return False
    places = len(decimal.partition(".")[2]) if number(decimal) is not None else 0
    return rounded(a) == rounded(b) or (places > 0 and 2 * abs(rounded(a) - rounded(b)) * 10**places <= 1)


def _is_algebra(given: str, gold: str, question: Question) -> bool:
    """Whether two texts may be read as expressions, in which the order of factors does not count."""
    if gold[:1].isdecimal() and set() < variables(gold) <= question.variables:
        return True
    if all(_CODE.fullmatch(text.replace(" ", "")) and not _NAME.search(text) for text in (given, gold)):
        return False
    if re.fullmatch(r"\(?[A-Za-z ]+\)?", gold) and re.fullmatch(r"\(?[A-Za-z ]+\)?", given) and not _NAME.search(gold):
        return False
    ordered = "quaternion|regular expression|regex"
    return not (question.says(ordered) or (question.says("matri[xc]") and sum(map(str.isupper, variables(gold))) > 1))
