"""How far apart sequences of symbols are, and how varied a set of them is."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from random import Random

import msgspec
import numpy as np
from numpy.typing import NDArray

from sparring.stats.intervals import Estimate, Floats
from sparring.stats.means import jackknife

Symbols = Sequence[str]
Substitution = Callable[[str, str], float]  # the cost of putting one symbol in place of a different one

_NGRAM_SIZES = (2, 3, 4)
_FEWEST_PAIRS = 3


def edit_distances(sequences: Sequence[Symbols], substitution: Substitution) -> Floats:
    """The edit distance of every two sequences. An insertion or a deletion costs 1."""
    codes = {symbol: code for code, symbol in enumerate(sorted({each for one in sequences for each in one}))}
    costs = np.array([[0.0 if a == b else substitution(a, b) for b in codes] for a in codes])
    by_length = defaultdict[int, list[int]](list)
    for row, sequence in enumerate(sequences):
        by_length[len(sequence)].append(row)
    groups = [
        (rows, np.array([[codes[each] for each in sequences[row]] for row in rows])) for rows in by_length.values()
    ]
    distances = np.zeros((len(sequences), len(sequences)))
    for (rows, first), (columns, second) in itertools.combinations_with_replacement(groups, 2):
        block = _between(first, second, costs)
        distances[np.ix_(rows, columns)], distances[np.ix_(columns, rows)] = block, block.T
    return distances


def _between(first: NDArray[np.int_], second: NDArray[np.int_], costs: Floats) -> Floats:
    """The usual table of edit distance, in which each cell holds that of all pairs at once."""
    shape = len(first), len(second)
    above = [np.full(shape, float(j)) for j in range(second.shape[1] + 1)]
    for i, ours in enumerate(first.T, 1):
        row, own_costs = [np.full(shape, float(i))], costs[ours]
        for j, theirs in enumerate(second.T):
            row.append(np.minimum(above[j] + own_costs[:, theirs], np.minimum(above[j + 1], row[j]) + 1))
        above = row
    return above[-1]


def distinct_ngrams(sequences: Sequence[Symbols]) -> float:
    """The distinct runs of 2, 3 and 4 symbols, as a share of all such runs."""
    runs = [tuple(each[i : i + n]) for each in sequences for n in _NGRAM_SIZES for i in range(len(each) - n + 1)]
    return len(set(runs)) / len(runs) if runs else 0.0


def entropy(sequences: Sequence[Symbols]) -> float:
    """The entropy of the symbols' use, in bits."""
    counts = Counter(symbol for each in sequences for symbol in each)
    return math.fsum(count / counts.total() * math.log2(counts.total() / count) for count in counts.values())


def at_equal_lengths(first: Sequence[Symbols], second: Sequence[Symbols]) -> list[tuple[Symbols, Symbols]]:
    """Pairs each sequence of the smaller set with one of the nearest length, and cuts the end off the longer."""
    if len(first) > len(second):
        return [(a, b) for b, a in at_equal_lengths(second, first)]
    pairs, left = [], Random(0).sample(second, len(second))  # a file's order must not settle ties
    for one in sorted(first, key=len, reverse=True):
        gaps = [abs(len(each) - len(one)) for each in left]
        other = left.pop(gaps.index(min(gaps)))
        pairs.append((one[: len(other)], other[: len(one)]))
    return pairs


class Variety(msgspec.Struct, frozen=True):
    """One measure of two sets of sequences. `gain` is the new set's less the given one's."""

    given: float
    new: float
    gain: Estimate


class Coverage(msgspec.Struct, frozen=True):
    """Three measures, on so many `pairs` of sequences whose mean `length` is the same on both sides."""

    pairs: int
    length: float
    distance: Variety
    ngrams: Variety
    entropy: Variety


def coverage(given: Sequence[Symbols], new: Sequence[Symbols], substitution: Substitution) -> Coverage | None:
    """Compares the variety of two sets at equal sizes and lengths, since each measure changes with those alone.

    The intervals come from leaving out one pair at a time. None if there are too few pairs for that.
    """
    pairs = at_equal_lengths([each for each in given if each], [each for each in new if each])
    if (count := len(pairs)) < _FEWEST_PAIRS:
        return None
    both = [pair[side] for side in (0, 1) for pair in pairs]
    distances, everything = edit_distances(both, substitution), np.arange(count)

    def compared(measure: Callable[[NDArray[np.int_]], float]) -> Variety:
        def gain(weights: Floats) -> float:
            kept = np.flatnonzero(weights)
            return measure(kept + count) - measure(kept)

        return Variety(measure(everything), measure(everything + count), jackknife(gain, np.eye(count), 1 / count))

    return Coverage(
        count,
        sum(map(len, both)) / len(both),
        compared(lambda rows: float(distances[np.ix_(rows, rows)].sum()) / (len(rows) * (len(rows) - 1))),
        compared(lambda rows: distinct_ngrams([both[row] for row in rows])),
        compared(lambda rows: entropy([both[row] for row in rows])),
    )
