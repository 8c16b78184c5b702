"""Tells a new design from an earlier one that has only been reworded, renamed, padded or given other constants."""

import builtins
import functools
import itertools
import keyword
import random
import re

from sparring.protocols.duel.records import Design
from sparring.stats.likeness import overlap, runs
from sparring.text import words

_PLAN, _CODE, _SKELETON = 0.5, 0.7, 0.9
_FEWEST_PHRASES = 20  # two plans of a sentence each can be alike by chance
# Of the smaller skeleton, the share that the other must hold. A small one is mostly what the contract dictates.
_WHOLE, _MOST, _LARGE = 0.95, 0.7, 250
_TOKEN = re.compile(
    r"""#[^\n]*|[A-Za-z]{0,2}(?:(?s:\"\"\".*?\"\"\"|'''.*?''')|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?)"""
    r"|\d[\w.]*|\w+|\S"
)
_FUNCTIONS = {name for kind in (builtins, str, list, dict, set, random.Random) for name in dir(kind)}
_CACHED = 4096


def same_plan(first: Design, second: Design) -> bool:
    ours, theirs = (_phrases(f"{design.plan} {design.hint}") for design in (first, second))
    return len(ours & theirs) >= _FEWEST_PHRASES and overlap(ours, theirs) >= _PLAN


def same_code(first: str, second: str) -> bool:
    ours, theirs = _skeleton(first), _skeleton(second)
    shared = len(ours & theirs)
    return (
        shared >= (_MOST if shared >= _LARGE else _WHOLE) * min(len(ours), len(theirs))
        or overlap(ours, theirs) >= _SKELETON
        or overlap(_phrases(first), _phrases(second)) >= _CODE
    )


def same_design(first: Design, second: Design) -> bool:
    """For designs that have been implemented."""
    return same_plan(first, second) or same_code(first.drafts[-1].source, second.drafts[-1].source)


@functools.lru_cache(maxsize=2 * _CACHED)
def _phrases(text: str) -> frozenset[int]:
    return runs(words(text), 3)


@functools.lru_cache(maxsize=_CACHED)
def _skeleton(source: str) -> frozenset[int]:
    """The code's shape, without strings, comments, parentheses and commas. All names and numbers look alike."""
    tokens = [token for token in _TOKEN.findall(source) if token[0] != "#" and token[-1] not in "\"'"]

    def shape(token: str, following: str) -> str:
        fixed = keyword.iskeyword(token) or (token in _FUNCTIONS and following == "(") or not re.match(r"\w", token)
        return token if fixed else "_"

    return runs([shape(*pair) for pair in itertools.pairwise(tokens) if pair[0] not in "(),"], 8)
