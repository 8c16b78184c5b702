"""Scores many sentences or completions, and calibrates counts against labels."""

import dataclasses
import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sparring.grading.corpus import reward
from sparring.grading.corpus.grades import BUCKETS, PRESETS, Grade, bucket_of, grade_pair, pair_key
from sparring.grading.corpus.index import Index, Preset
from sparring.grading.corpus.pairs import Extractor
from sparring.grading.corpus.reward import Terms
from sparring.grading.corpus.statements import Statement
from sparring.stats.intervals import Estimate, Share, contrast, share
from sparring.tables import Column, Table, read_table

_SENTENCE_RANGE = BUCKETS[0].reward, BUCKETS[-1].reward
_COMPLETION_RANGE = (
    BUCKETS[0].reward + reward.ANSWER_WEIGHT * reward.WRONG + reward.UNFORMATTED,
    BUCKETS[-1].reward + reward.ANSWER_WEIGHT * reward.RIGHT + reward.FORMATTED,
)


@dataclass(frozen=True)
class Scored(Grade):
    sentence: str = ""


@dataclass(frozen=True)
class Scores:
    """`reward` is the mean over all sentences, and `control` is that mean with the objects dealt to other subjects."""

    reward: Estimate | None
    control: Estimate | None
    coverage: Estimate | None
    sentences: list[Scored]


@dataclass(frozen=True)
class BucketAccuracy:
    """`accuracy` is the share of the bucket's sentences that are labelled true."""

    bucket: str
    reward: float
    sentences: int
    accuracy: Estimate | None


@dataclass(frozen=True)
class Calibration:
    """`separation` is the highest bucket's accuracy less that at a count of 0."""

    buckets: list[BucketAccuracy]
    accuracy: Estimate | None
    separation: Estimate | None
    coverage: Estimate | None


@dataclass(frozen=True)
class Rewards:
    reward: Estimate | None
    completions: list[Terms]


def score_statements(index: Index, statements: Sequence[Statement], window: int, preset: Preset) -> Scores:
    grades = [grade_pair(index, statement.pair, window, preset) for statement in statements]
    scored = [
        Scored(**dataclasses.asdict(grade), sentence=statement.sentence)
        for grade, statement in zip(grades, statements, strict=True)
    ]
    facts = [_fact(statement) for statement in statements]
    mean = _mean(zip(facts, (grade.reward for grade in grades), strict=True), *_SENTENCE_RANGE)
    return Scores(mean, _control(index, statements, window, preset), _coverage(statements), scored)


def calibrate(index: Index, labelled: Sequence[tuple[Statement, bool]], window: int, preset: Preset) -> Calibration:
    rewards = {bucket.name: bucket.reward for bucket in PRESETS[preset]} | {"no pair": 0.0}
    labels: dict[str, list[tuple[Hashable, bool]]] = {name: [] for name in rewards}
    for statement, label in labelled:
        count = grade_pair(index, statement.pair, window).count
        labels["no pair" if count is None else bucket_of(count).name].append((_fact(statement), label))
    buckets = [BucketAccuracy(name, rewards[name], len(found), _mean(found)) for name, found in labels.items()]
    lowest, highest = buckets[0].accuracy, buckets[len(BUCKETS) - 1].accuracy
    separation = contrast(highest, lowest) if highest and lowest else None
    accuracy = _mean(each for found in labels.values() for each in found)
    return Calibration(buckets, accuracy, separation, _coverage([statement for statement, _ in labelled]))


def read_completions(path: Path) -> Table:
    return read_table(path, [Column("completion", ("response", "reply", "output")), Column("answer", ("gold",))])


def reward_completions(index: Index, table: Table, window: int, extractor: Extractor, preset: Preset) -> Rewards:
    terms = []
    for row, (completion, answer) in enumerate(zip(table.data("completion"), table.data("answer"), strict=True)):
        if not (golds := reward.accepted_answers(answer)):
            raise table.error(row, "answer", reward.NO_ANSWER)
        try:
            text = reward.completion_text(completion or "")
        except (TypeError, AttributeError):
            raise table.error(row, "completion", "is neither text nor a list of chat messages") from None
        terms.append(reward.completion_terms(index, text, golds, window, extractor, preset))
    return Rewards(_mean(enumerate(found.reward for found in terms), *_COMPLETION_RANGE), terms)


def _control(index: Index, statements: Sequence[Statement], window: int, preset: Preset) -> Estimate | None:
    """Common names earn a reward by chance. Each different pair takes the object of the next, in a shuffled ring."""
    keys = [pair_key(statement.pair) for statement in statements]
    pairs = {key: statement.pair for key, statement in zip(keys, statements, strict=True) if key and statement.pair}
    if len(pairs) < 2:
        return None
    ring = random.Random(0).sample(sorted(pairs, key=sorted), len(pairs))
    dealt: dict[Hashable, float] = {
        key: grade_pair(index, (pairs[key][0], pairs[other][1]), window, preset).reward
        for key, other in zip(ring, [*ring[1:], ring[0]], strict=True)
    }
    return _mean(((fact, dealt.get(fact, 0.0)) for fact in map(_fact, statements)), *_SENTENCE_RANGE)


def _fact(statement: Statement) -> Hashable:
    """The sampling unit of a sentence. Those that have the same pair earn the same, so they count as one."""
    return pair_key(statement.pair) or statement.sentence


def _coverage(statements: Sequence[Statement]) -> Estimate | None:
    return _mean((_fact(statement), pair_key(statement.pair) is not None) for statement in statements)


def _mean(values: Iterable[tuple[Hashable, float]], low: float = 0.0, high: float = 1.0) -> Estimate | None:
    """The mean of values, each of which is given with its sampling unit.

    A share's interval, stretched over the range, stays wide where a few values happen to be equal.
    """
    units = defaultdict[Hashable, list[float]](list)
    for unit, value in values:
        units[unit].append((value - low) / (high - low))
    pooled = Share.pooled([sum(each) for each in units.values()], [len(each) for each in units.values()])
    found = share(dataclasses.replace(pooled, plays=len(units)))
    if found is None:
        return None
    value, least, most = (round(low + (high - low) * x, 12) + 0.0 for x in (found.value, found.low, found.high))
    return Estimate(value, least, most, found.n)
