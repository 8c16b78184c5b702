"""Patterns as terms, matched by their derivatives."""

from collections.abc import Iterable
from functools import cache
from typing import Any

Term = tuple[Any, ...]
NOTHING: Term = ("or", frozenset())
ANYTHING: Term = ("not", NOTHING)
BLANK: Term = ("then",)
_UNLIMITED = -1
_SUFFIXES = {"*": (0, _UNLIMITED), "+": (1, _UNLIMITED), "?": (0, 1)}


def kind(char: str) -> str:
    """What an anchor sees of a character. Beyond either end of the text, it is empty."""
    return "word" if char.isalnum() else "edge" if char in "\n" else "other"


def _combined(operator: str, terms: Iterable[Term]) -> Term:
    absorbing, neutral = (ANYTHING, NOTHING) if operator == "or" else (NOTHING, ANYTHING)
    flat = {each for term in terms for each in (term[1] if term[0] == operator else [term])} - {neutral}
    if absorbing in flat:
        return absorbing
    return (operator, frozenset(flat)) if len(flat) > 1 else next(iter(flat), neutral)


def _then(*terms: Term) -> Term:
    flat = [each for term in terms for each in (term[1:] if term[0] == "then" else [term])]
    return NOTHING if NOTHING in flat else flat[0] if len(flat) == 1 else ("then", *flat)


def _repeated(body: Term, low: int, high: int) -> Term:
    return ("repeat", body, low, high) if high else BLANK


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.rest = pattern

    def takes(self, start: str) -> bool:
        found, self.rest = self.rest.startswith(start), self.rest.removeprefix(start)
        return found

    def until(self, end: str) -> str:
        taken, _, self.rest = self.rest.partition(end)
        return taken

    def either(self) -> Term:
        term = self.both()
        return _combined("or", [term, self.either()]) if self.takes("|") else term

    def both(self) -> Term:
        term = BLANK
        while self.rest[:1] not in "|&)":
            term = _then(term, self.factor())
        return _combined("and", [term, self.both()]) if self.takes("&") else term

    def factor(self) -> Term:
        if self.takes("~"):
            return "not", self.factor()
        term = self.atom()
        while self.rest[:1] in (*_SUFFIXES, "{"):
            if self.takes("{"):
                limits = self.until("}").split(",")
                term = _repeated(term, int(limits[0]), int(limits[-1] or _UNLIMITED))
            else:
                term, self.rest = _repeated(term, *_SUFFIXES[self.rest[0]]), self.rest[1:]
        return term

    def atom(self) -> Term:
        char, self.rest = self.rest[0], self.rest[1:]
        if char == "(":
            term = self.either()
            self.takes(")")
            return term
        if char == "[":
            return "one", self.takes("^"), self.until("]")
        return ("one", True, "\n") if char == "." else ("at", char) if char in "^$<>" else ("one", False, char)


@cache
def _is_empty_ok(term: Term, before: str, after: str) -> bool:
    """Whether a term holds on an empty span between two kinds of character."""
    match term:
        case ("at", anchor):
            starts, ends = before != "word" == after, before == "word" != after
            return {"^": before == "edge", "$": after == "edge", "<": starts, ">": ends}[anchor]
        case ("not", body):
            return not _is_empty_ok(body, before, after)
        case ("repeat", body, low, _):
            return not low or _is_empty_ok(body, before, after)
        case ("or", terms):
            return any(_is_empty_ok(each, before, after) for each in terms)
        case ("and", terms) | ("then", *terms):
            return all(_is_empty_ok(each, before, after) for each in terms)
    return False


@cache
def _derivative(term: Term, before: str, char: str) -> Term:
    """What must hold on the rest of a span that starts with `char`."""
    match term:
        case ("one", is_negated, chars):
            return BLANK if (char in chars) != is_negated else NOTHING
        case ("not", body):
            return "not", _derivative(body, before, char)
        case ("or" | "and" as operator, terms):
            return _combined(operator, [_derivative(each, before, char) for each in terms])
        case ("then", first, *rest):
            skipped = _derivative(_then(*rest), before, char) if _is_empty_ok(first, before, kind(char)) else NOTHING
            return _combined("or", [_then(_derivative(first, before, char), *rest), skipped])
        case ("repeat", body, low, high):
            low = 0 if _is_empty_ok(body, before, kind(char)) else max(0, low - 1)
            return _then(_derivative(body, before, char), _repeated(body, low, max(_UNLIMITED, high - 1)))
    return NOTHING


class Automaton:
    """States are numbered as they are met. Each is a term, and the kind of the character before it."""

    def __init__(self, pattern: str) -> None:
        self.states: list[tuple[Term, str]] = []
        self._number, self.move, term = cache(self._added), cache(self._moved), _Parser(pattern).either()
        self.starts = {before: self._number(term, before) for before in ("edge", "word", "other")}

    def _added(self, term: Term, before: str) -> int:
        self.states.append((term, before))
        return len(self.states) - 1

    def _moved(self, state: int, char: str) -> int:
        return self._number(_derivative(*self.states[state], char), kind(char))

    def accepts(self, state: int, after: str) -> bool:
        return _is_empty_ok(*self.states[state], after)


def find(pattern: str, text: str) -> list[list[int]]:
    automaton, start = Automaton(pattern), 0
    accepts, matches = cache(automaton.accepts), list[list[int]]()
    while start <= len(text):
        state, stop = automaton.starts[kind(text[start - 1] if start else "")], -1
        for offset in range(start, len(text) + 1):
            char = text[offset : offset + 1]
            stop = offset if accepts(state, kind(char)) else stop
            if not char or automaton.states[state][0] == NOTHING:
                break
            state = automaton.move(state, char)
        if stop > start or (stop == start and not (matches and matches[-1][1] == start)):
            matches.append([start, stop])
        start = max(stop, start + 1)
    return matches
