"""Replaces matches without writing a text out. A pass from the right tells a pass from the left what lies ahead."""

from collections.abc import Callable
from functools import cache
from typing import Any

import patterns  # type: ignore[import-not-found]
import texts  # type: ignore[import-not-found]

# From a state, a character and what lies ahead of it: what to write, the next state, and what to add to a tally.
Step = Callable[[Any, str, Any], tuple[str, Any, int]]


def rewrite(whole: Any, step: Step, state: Any, look: Callable[[str, Any], Any], beyond: Any) -> tuple[Any, int]:
    """What `step` writes for each character and then for an empty one, and its tally.

    `look` sums up what lies ahead, from a character and the same of all that follows it. At the end, that is `beyond`.
    """
    literal = cache(texts.literal)

    @cache
    def ahead(text: Any, after: Any) -> Any:
        if text.parts:
            return ahead(text.parts[0], ahead(text.parts[1], after))
        return look(text.char, after) if text.char else after

    @cache
    def run(text: Any, state: Any, after: Any) -> tuple[Any, Any, int]:
        if not text.parts:
            written, state, tally = step(state, text.char, ahead(text, after))
            return literal(written), state, tally
        left, state, tally = run(text.parts[0], state, ahead(text.parts[1], after))
        right, state, more = run(text.parts[1], state, after)
        return pair(left, right), state, tally + more

    pair = cache(texts.pair)  # parts that are written alike are then one, which keeps the next pass short
    result, _, tally = run(texts.Text("", (whole, texts.EMPTY)) if whole.length else whole, state, beyond)
    return result, tally


def alphabet(whole: Any) -> list[str]:
    @cache
    def within(text: Any) -> frozenset[str]:
        return frozenset(text.char).union(*map(within, text.parts))

    return sorted(within(whole))


def explored(pattern: str, chars: list[str], most: int = 10**4) -> Any:
    """The automaton, with every state that these characters reach. It stops once it has more than `most`."""
    automaton, state = patterns.Automaton(pattern), 0
    while state < len(automaton.states) <= most:
        for char in chars:
            automaton.move(state, char)
        state += 1
    return automaton


def replaced(text: Any, pattern: str, replacement: str) -> tuple[Any, int]:
    automaton = explored(pattern, alphabet(text))
    opening, keeps, closing = replacement.partition("&")

    @cache
    def look(char: str, after: tuple[str, frozenset[int]]) -> tuple[str, frozenset[int]]:
        """The kind of the next character, and the states from which a match can end further on."""
        moves = enumerate(automaton.move(state, char) for state in range(len(automaton.states)))
        hopeful = (state for state, moved in moves if moved in after[1] or automaton.accepts(moved, after[0]))
        return patterns.kind(char), frozenset(hopeful)

    def step(state: tuple[int | None, str], char: str, ahead: tuple[str, frozenset[int]]) -> tuple[str, Any, int]:
        """`inside` is the automaton's state within a match."""
        (inside, before), (after, hopeful), written, found = state, ahead, "", 0
        if inside not in hopeful:
            start, has_ended = automaton.starts[before], inside is not None
            written, inside = closing * has_ended, None
            if start in hopeful:
                written, inside, found = written + opening, start, 1
            elif automaton.accepts(start, after) and not has_ended:
                written, found = opening + closing, 1
        if inside is None:
            return written + char, (None, after), found
        return written + char * bool(keeps), (automaton.move(inside, char), after), found

    return rewrite(text, step, (None, "edge"), look, ("edge", frozenset()))


def substitute(script: list[Any], steps: list[list[str]], windows: list[list[int]]) -> dict[str, Any]:
    text, counts = texts.build(script)[-1], []
    for pattern, replacement in steps:
        text, count = replaced(text, pattern, replacement)
        counts.append(count)
    return {"matches": counts, "length": text.length, "windows": [texts.read(text, *each) for each in windows]}
