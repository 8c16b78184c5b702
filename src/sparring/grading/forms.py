"""Tells an answer that has the right value, but leaves undone the work that the question asked for."""

import math
import re

from sparring.grading.context import Question, digit_runs, ungrouped
from sparring.grading.numerals import NUMERAL

_TASK = "simplify|factor|expand|rationali[sz]e|reduce|convert|write|rewrite|express|evaluate|compute|calculate|solve"
_TASK += "|what is|what's|value of|find"
_AFTER = r"(?= ?(?:$|[?!;:]|[.,](?!\d)|= ?(?:\?|$))| (?:as|in|into|to|and|for|fully|completely|using)\b)"
_FACTOR = r"\d+(?:\^\d+)?"
_PRODUCT = re.compile(rf"{_FACTOR}(?:\*{_FACTOR})+")


def has_form(given: str, gold: str, question: Question) -> bool:
    """Whether an expression that equals the gold one is also an answer: not the question again, and not half done."""
    given, gold = (_unwrapped(text) for text in (given, gold))
    tight, wanted = _squeezed(given), _squeezed(gold)
    if tight == wanted:
        return True
    if not question.options and _is_copied(given, gold, question):
        return False
    if _PRODUCT.fullmatch(product := gold.replace(" ", "")) and not NUMERAL.fullmatch(gold):
        return _is_same_product(given.replace(" ", ""), product, question)
    approximate = re.search(r"\.\d{10}", gold) and not question.says("decimal|digits|figures")
    if NUMERAL.fullmatch(gold) and "^" not in gold and not approximate:
        if not (numeral := NUMERAL.fullmatch(given)):
            return _is_worked_out(given, question)
        if numeral["power"] and question.says("power|raised") and question.figures.issuperset(digit_runs(given)):
            return False
    if (fraction := re.fullmatch(r"-?(\d+)/(\d+)", tight)) and question.says("lowest terms|simplest form"):
        return math.gcd(int(fraction[1]), int(fraction[2])) == 1
    if question.says(r"factor(?:i[sz]\w+|ed)?\b(?! of)") and "(" in gold:
        return len(_brackets(tight)) >= len(_brackets(wanted)) and _is_product(tight) >= _is_product(wanted)
    return "(" in gold or "(" not in given or not question.says(r"expand(?:ed)?\b")


def _is_worked_out(given: str, question: Question) -> bool:
    """Whether an expression may stand for a number. One on the question's own figures, as 17*23, only asks it again.

    A closed form, such as 5! for the orders of five books, is an answer unless the question states the operation.
    """
    stated = r"\^|\*\*|\d[)}]?!|binom|\d choose|factorial|power|raised|square|cube|compute|calculate|evaluate|digits"
    if re.search(r"[!^]|binom", given) and not re.search(stated, question.plain, re.IGNORECASE):
        return bool(question.text)
    return bool(question.text) and question.figures.isdisjoint(digit_runs(given))


def _unwrapped(text: str) -> str:
    text = text.strip()
    inner = text[1:-1].strip()
    return inner if text[:1] + text[-1:] in ("()", "[]", "{}") and NUMERAL.fullmatch(inner) else text


def _squeezed(text: str) -> str:
    return re.sub(r"[ {}]|\*(?!\d)", "", text)


def _is_copied(given: str, gold: str, question: Question) -> bool:
    """Whether the answer is the very expression that the question says to work on."""
    tight, asked = _squeezed(ungrouped(given)), ungrouped(question.plain)
    if len(tight) > 300 or tight not in _squeezed(asked):
        return False
    written = "[ {}*]{0,4}".join(map(re.escape, tight))
    if re.fullmatch(r"-?\d+", gold) and re.search(r"\d[/^]\d", tight):
        return bool(re.search(rf"(?<!\d){written}(?!\d)", asked))
    task = rf"(?i:\b(?:{_TASK}))[a-zA-Z :\n]{{0,60}}[ :\n]"
    return bool(re.search(rf"{task}{written}\}}*{_AFTER}", asked, re.MULTILINE))


def _is_same_product(given: str, gold: str, question: Question) -> bool:
    """A product such as 2^2*3 is a factorisation or a shape, so another product must have the same factors."""
    if question.says(r"dimension|shape\b|size\b"):
        return False
    if "*" not in given and not question.says("factor|product of prime"):
        return True
    return set(re.findall(r"(?<![\d^])\d+", given)) == set(re.findall(r"(?<![\d^])\d+", gold))


def _brackets(text: str) -> set[str]:
    return set(re.findall(r"\([^()]*\)", text))


def _is_product(text: str) -> bool:
    """Whether no sum stands outside the brackets."""
    return not re.search(r".[-+]", re.sub(r"\([^()]*\)", "x", text))
