"""The reward of one sentence."""

import bisect
from dataclasses import dataclass

from sparring.grading.corpus.index import WINDOW, Index, Preset
from sparring.grading.corpus.pairs import Pair, question_pair
from sparring.grading.corpus.tokens import tokens

ANCHOR = "corpus"
CAVEAT = (
    "Co-occurrence is not truth: a false or negated sentence about names that go together scores well, "
    "and a true one that the collection lacks scores badly."
)


@dataclass(frozen=True)
class Bucket:
    """The counts from `least` up to the next bucket's, and what they earn."""

    name: str
    least: int
    reward: float


BUCKETS = (Bucket("0", 0, -0.3), Bucket("1-4", 1, 0.0), Bucket("5-19", 5, 0.0), Bucket("20+", 20, 0.1))
# The paper charges for a rare fact, and so pays a policy to leave it out.
PRESETS = {"default": BUCKETS, "published": (BUCKETS[0], Bucket("1-4", 1, -0.1), *BUCKETS[2:])}


@dataclass(frozen=True)
class Grade:
    """A pair, its count and its reward. With no pair, the first three are None and the reward is 0."""

    subject: str | None = None
    object: str | None = None
    count: int | None = None
    reward: float = 0.0


def bucket_of(count: int, preset: Preset = "default") -> Bucket:
    return PRESETS[preset][bisect.bisect_right(BUCKETS, count, key=lambda bucket: bucket.least) - 1]


def pair_key(pair: Pair | None) -> frozenset[tuple[str, ...]] | None:
    """What makes two pairs the same. One name twice, or a name with no token, is no pair."""
    names = frozenset(tuple(tokens(name)) for name in pair or ())
    return names if len(names) == 2 and all(names) else None


def grade_pair(index: Index, pair: Pair | None, window: int = WINDOW, preset: Preset = "default") -> Grade:
    if pair is None or pair_key(pair) is None:
        return Grade()
    count = index.count(*pair, window)
    return Grade(*pair, count, bucket_of(count, preset).reward)


def grade_answer(index: Index, question: str, answer: str, window: int = WINDOW) -> Grade:
    """A second opinion on a short answer: how often it occurs near the name that the question is about."""
    return grade_pair(index, question_pair(question, answer), window)
