"""Chooses the cases that a page has room for."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sparring.engine.journal import Journal
from sparring.report.bundle import Bundle
from sparring.report.evidence import EXCEPT, SIDE, Case, Where
from sparring.text import digest, printable

# The longest text that is kept whole: where all cases fit, and then in ever tighter samples.
_LONGEST_OF_ALL = 200_000
_LONGEST_IN_A_SAMPLE = (30_000, 5_000, 1_500, 400)
_MISSES = 20  # cases that did not fit, after which a sample counts as full


class Catalogue:
    """A run's cases, found by their facets."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self.cases = list(cases)
        self._having: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        for place, case in enumerate(self.cases):
            for facet in [*case.facets.items(), *((SIDE, name) for name in case.sides)]:
                self._having[facet].add(place)

    def select(self, where: Where) -> set[int]:
        """The places of the cases that have all of these facets."""
        lacking = [name for name, value in where.items() if name.startswith(EXCEPT) and "=" in name and not value]
        sets = sorted((self._having.get(facet, set()) for facet in where.items() if facet[0] not in lacking), key=len)
        found = set.intersection(*sets) if sets else set(range(len(self.cases)))
        return found.difference(
            *(self._having.get(key.removeprefix(EXCEPT).partition("=")[::2], ()) for key in lacking)
        )


def sample(journal: Journal | None, cases: Sequence[Case], groups: Sequence[set[int]], room: int) -> Bundle:
    """All cases if they fit in `room` bytes. Else each group gets one, then each a second, and so on.

    Texts are cut shorter until every group has its first.
    """
    bundle = Bundle(journal, room, _LONGEST_OF_ALL)
    if all(map(bundle.add, cases)):
        return bundle
    lots = [digest(printable(case.key).encode()) for case in cases]
    queues = [_queue(cases, lots, group) for group in [*groups, set(range(len(cases)))]]
    for longest in _LONGEST_IN_A_SAMPLE:
        bundle = Bundle(journal, room, longest)
        taken = _fill(bundle, cases, queues)
        if all(group & taken for group in groups):
            break
    return bundle


def _queue(cases: Sequence[Case], lots: Sequence[bytes], group: set[int]) -> list[int]:
    """One case of each outcome, failures first, then a second of each. Within an outcome, the lot decides."""
    by_outcome: defaultdict[tuple[bool, str], list[int]] = defaultdict(list)
    for place in sorted(group, key=lots.__getitem__):
        by_outcome[not cases[place].failed, cases[place].facets.get("outcome", "")].append(place)
    return list(_in_turn([by_outcome[outcome] for outcome in sorted(by_outcome)]))


def _fill(bundle: Bundle, cases: Sequence[Case], queues: Sequence[list[int]]) -> set[int]:
    taken: set[int] = set()
    refused: set[int] = set()
    # A group that already has a failure, through another group, can wait for its own first case.
    unserved = (queue[0] for queue in sorted(queues, key=len) if not _served(cases, queue, taken))
    for place in itertools.chain(unserved, _in_turn(queues)):
        if place not in taken and place not in refused:
            (taken if bundle.add(cases[place]) else refused).add(place)
            if len(refused) == _MISSES:
                break
    return taken


def _served(cases: Sequence[Case], queue: list[int], taken: set[int]) -> bool:
    return any(cases[place].failed == cases[queue[0]].failed for place in taken.intersection(queue))


def _in_turn(queues: Sequence[list[int]]) -> Iterator[int]:
    for depth in range(max(map(len, queues), default=0)):
        queues = [queue for queue in queues if len(queue) > depth]
        yield from (queue[depth] for queue in queues)
