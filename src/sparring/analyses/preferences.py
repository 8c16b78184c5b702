"""The ways in which judges say which of two answers they prefer."""

import re

from sparring.tables import plain

# What each word gives the first answer, by its `plain` spelling.
SIDES = {
    **dict.fromkeys(("modela", "a", "left", "first", "model1", "playera", "player1"), 1.0),
    **dict.fromkeys(("modelb", "b", "right", "second", "model2", "playerb", "player2"), 0.0),
    **dict.fromkeys(("responsea", "assistanta", "answera", "outputa"), 1.0),
    **dict.fromkeys(("responseb", "assistantb", "answerb", "outputb"), 0.0),
}
TIES = {"tie", "tied", "draw", "equal", "both", "neither", "tiebothbad", "bothbad", "tiebothgood", "bothgood"}

_BRACKETED = re.compile(r"\[\[([^\[\]]+)\]\]")
_RELATION = re.compile(r"(>+|<+|[\u226b\u227b]|[\u226a\u227a]|[=~\u2248]+)")


def unbracketed(word: str) -> str:
    """`[[A]]` is `A`."""
    return found[1].strip() if (found := _BRACKETED.fullmatch(word)) else word


def comparison(word: str) -> tuple[str, str, str] | None:
    """The two parties to `A>B`, `[[B>>A]]`, `A<B` or `A=B`, and the better of them, or `tie`."""
    parts = [part.strip() for part in _RELATION.split(unbracketed(word))]
    if len(parts) != 3 or not parts[0] or not parts[2]:
        return None
    one, relation, other = parts
    return one, other, one if relation[0] in ">\u226b\u227b" else other if relation[0] in "<\u226a\u227a" else "tie"


def preferred_side(word: str) -> str | None:
    """The side that a comparison of the two sides prefers, as it is spelled there, or `tie`."""
    if found := comparison(word):
        parties = {plain(party) for party in found[:2]}
        if parties == {"1", "2"} or {SIDES.get(party) for party in parties} == {0.0, 1.0}:
            return found[2]
    return None
