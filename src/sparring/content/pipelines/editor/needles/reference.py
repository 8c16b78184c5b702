"""Counts by recompression: both texts are shortened by the same replacements, until the needle is one run."""

import random
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import texts  # type: ignore[import-not-found]

# A rule lists runs, as (letter, length), and the numbers of earlier rules. The last two are the haystack and needle.
Rule = list[Any]
_START, _END = -1, -2  # letters that mark where an occurrence can start and end
_LEFT, _RIGHT = "left", "right"


def _rules(*roots: Any) -> list[Rule]:
    rules: list[Rule] = []

    @cache
    def symbol(text: Any) -> Any:
        if not text.parts:
            return text.char, 1
        rules.append([symbol(part) for part in text.parts])
        return len(rules) - 1

    tops = [[symbol(root)] for root in roots]
    return rules + tops


def _exposed(rules: list[Rule], merge: Callable[[Any, Any], Any], side: Callable[[Any], Any] | None) -> list[Rule]:
    """Merge neighbouring runs. A rule hands its ends to the rules that use it, if they could merge with one there."""
    made: list[Rule] = []
    uses: list[Rule] = []
    for number, rule in enumerate(rules):
        body: Rule = []
        for symbol in rule:
            for each in uses[symbol] if type(symbol) is int else (symbol,):
                if body and type(each) is type(body[-1]) is tuple and (merged := merge(body[-1], each)):
                    body[-1] = merged
                else:
                    body.append(each)
        if number < len(rules) - 2:
            head = [body.pop(0)] if type(body[0]) is tuple and (not side or side(body[0][0]) == _RIGHT) else []
            tail = [body.pop()] if body and type(body[-1]) is tuple and (not side or side(body[-1][0]) == _LEFT) else []
            uses.append(head + [len(made)] * bool(body) + tail)
        made += [body] if body else []
    return made


def _paired(rules: list[Rule], side: Callable[[Any], Any], fresh: Callable[..., int]) -> list[Rule]:
    """Make one letter of each left letter that has a right one after it. The new letters have no side."""
    newest = fresh(object())

    @cache
    def old_side(letter: int) -> Any:
        return side(letter) if letter < newest else None

    def merge(first: Any, second: Any) -> Any:
        return old_side(first[0]) == _LEFT and old_side(second[0]) == _RIGHT and (fresh(newest, first, second), 1)

    return _exposed(rules, merge, old_side)


def _marked(first: Any, last: Any, fresh: Callable[..., int], run: Any) -> Rule:
    """A run as one letter, between marks if the needle's last run could be its start, or its first run its end."""
    ends, starts = (run[0] == letter and run[1] >= length for letter, length in (last, first))
    return [(_END, 1)] * ends + [(fresh(run), 1)] * (run not in (first, last)) + [(_START, 1)] * starts


def _edge(rules: list[Rule], place: int) -> Any:
    """The needle's first or last letter."""
    symbol = rules[-1][place]
    while type(symbol) is int:
        symbol = rules[symbol][place]
    return symbol[0]


def _occurrences(rules: list[Rule]) -> int:
    rng, letters = random.Random(0), dict[Any, int]()

    def fresh(*parts: Any) -> int:
        return letters.setdefault(parts, len(letters))

    while True:
        rules = _exposed(rules, lambda a, b: a[0] == b[0] and (a[0], a[1] + b[1]), None)
        if len(rules[-1]) == 1:
            break
        first, *inner, last = rules[-1]
        marked = cache(partial(_marked, first, last, fresh))
        rules[-1] = inner
        rules = [[new for each in rule for new in ([each] if type(each) is int else marked(each))] for rule in rules]
        rules[-1] = [(_START, 1), *rules[-1], (_END, 1)]
        rules = _paired(rules, lambda letter: _LEFT if letter == _START else _RIGHT, fresh)
        rules = _paired(rules, lambda letter: _RIGHT if letter == _END else _LEFT, fresh)
        # No pair may reach across an end of the needle.
        head, tail = _edge(rules, 0), _edge(rules, -1)
        fixed = {head: None} if head == tail else {head: _LEFT, tail: _RIGHT}
        rules = _paired(rules, partial(_drawn_side, rng, fixed), fresh)

    ((letter, wanted),), totals = rules[-1], list[int]()
    for rule in rules[:-1]:
        lengths = [each[1] for each in rule if type(each) is tuple and each[0] == letter]
        within = sum(totals[each] for each in rule if type(each) is int)
        totals.append(within + sum(max(0, length - wanted + 1) for length in lengths))
    return totals[-1]


def _drawn_side(rng: random.Random, fixed: dict[int, Any], letter: int) -> Any:
    return fixed.get(letter, rng.choice((_LEFT, _RIGHT)))


def count(script: list[Any], pairs: list[list[int]]) -> list[int]:
    made = texts.build(script)
    return [_occurrences(_rules(made[haystack], made[needle])) for haystack, needle in pairs]
