"""Which places in a ranking the data can tell apart."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import msgspec

from sparring.stats.intervals import Estimate

# The interval of one name's value less another's, at a level of confidence.
Gap = Callable[[str, str, float], Estimate | None]


class Place(msgspec.Struct, frozen=True):
    """A rank from 1, the ranks that the data allow, and whether those of the next one down are all lower."""

    name: str
    rank: int
    low: int
    high: int
    clear_of_next: bool | None


def ranking(values: Mapping[str, float], gap: Gap) -> list[Place]:
    """Places, highest value first. Equal values share a rank and a range.

    A name's range counts the others that are clearly ahead and clearly behind, and holds its true rank at 95%.
    Ranges are then widened until they follow the order: none starts or ends higher than that of a name above it.
    """
    rounded = {name: round(value, 12) for name, value in values.items()}
    names = sorted(values, key=lambda name: (-rounded[name], name))
    clear = _separated(names, lambda a, b, level: gap(a, b, level) if rounded[a] > rounded[b] else None)
    behind, ahead = Counter(a for a, _ in clear), Counter(b for _, b in clear)
    lows = [1 + min(ahead[other] for other in names if rounded[other] <= rounded[name]) for name in names]
    highs = [len(names) - min(behind[other] for other in names if rounded[other] >= rounded[name]) for name in names]
    return [
        Place(
            name,
            rank=1 + sum(value > rounded[name] for value in rounded.values()),
            low=low,
            high=high,
            clear_of_next=None if next_low is None else high < next_low,
        )
        for name, low, high, next_low in itertools.zip_longest(names, lows, highs, lows[1:])
    ]


def _separated(names: Sequence[str], gap: Gap) -> set[tuple[str, str]]:
    """The pairs whose first is clearly ahead, by Holm's method for the comparisons of each name.

    A pair is tested with a correction for the comparisons that its two names still have open. So a model that is far
    behind does not make it harder to separate the leaders.
    """
    pairs = list(itertools.combinations(names, 2))
    tested = dict.fromkeys(pairs, 0)  # the open pairs, each with the correction under which it last failed
    while True:
        open_comparisons, before = Counter(itertools.chain(*tested)), len(tested)
        for (a, b), last in list(tested.items()):
            tests = tested[a, b] = max(open_comparisons[a], open_comparisons[b])
            if tests != last and (found := gap(a, b, 1 - 0.05 / tests)) and found.low > 0:
                del tested[a, b]
        if len(tested) == before:
            return set(pairs) - tested.keys()
