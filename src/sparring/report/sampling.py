"""Chooses the cases that a page has room for."""

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sparring.engine.journal import Journal
from sparring.report.bundle import Bundle
from sparring.report.evidence import EXCEPT, SIDE, Case, Where
from sparring.spool import Spool
from sparring.text import digest, printable

# The longest text that is kept whole: where all cases fit, and then in ever tighter samples.
_LONGEST_OF_ALL = 200_000
_LONGEST_IN_A_SAMPLE = (30_000, 5_000, 1_500, 400)
_MISSES = 20  # cases that did not fit, after which a sample counts as full


class Catalogue:
    """A run's cases, found by their facets. Only their keys and outcomes are in memory.

    A case's outcome is whether it went well, so that failures sort first, and then its facet of that name.
    """

    def __init__(self, cases: Iterable[Case]) -> None:
        self.cases, self.keys, self.outcomes = Spool[Case](), list[str](), list[tuple[bool, str]]()
        self._having: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for place, case in enumerate(cases):
            self.cases.append(case)
            self.keys.append(case.key)
            self.outcomes.append((not case.failed, case.facets.get("outcome", "")))
            for facet in [*case.facets.items(), *((SIDE, name) for name in case.sides)]:
                self._having[facet].append(place)

    def select(self, where: Where) -> set[int]:
        """The places of the cases that have all of these facets."""
        lacking = [name for name, value in where.items() if name.startswith(EXCEPT) and "=" in name and not value]
        lists = sorted((self._having.get(facet, []) for facet in where.items() if facet[0] not in lacking), key=len)
        fewest, *others = lists or [list(range(len(self.keys)))]
        found = {place for place in fewest if all(_holds(places, place) for places in others)}
        return found.difference(
            *(self._having.get(key.removeprefix(EXCEPT).partition("=")[::2], ()) for key in lacking)
        )


def _holds(ordered: Sequence[int], place: int) -> bool:
    return bisect_left(ordered, place) < bisect_right(ordered, place)


def sample(journal: Journal | None, catalogue: Catalogue, groups: Sequence[Sequence[int]], room: int) -> Bundle:
    """All cases if they fit in `room` bytes. Else each group gets one, then each a second, and so on.

    Texts are cut shorter until every group has its first.
    """
    bundle = Bundle(journal, room, _LONGEST_OF_ALL)
    if all(map(bundle.add, catalogue.cases)):
        return bundle
    lots = [digest(printable(key).encode()) for key in catalogue.keys]
    queues = [_queue(catalogue, lots, group) for group in [*groups, range(len(lots))]]
    for longest in _LONGEST_IN_A_SAMPLE:
        bundle = Bundle(journal, room, longest)
        taken = _fill(bundle, catalogue, queues)
        if not any(map(taken.isdisjoint, groups)):
            break
    return bundle


def _queue(catalogue: Catalogue, lots: Sequence[bytes], group: Iterable[int]) -> list[int]:
    """One case of each outcome, failures first, then a second of each. Within an outcome, the lot decides."""
    by_outcome: defaultdict[tuple[bool, str], list[int]] = defaultdict(list)
    for place in sorted(group, key=lots.__getitem__):
        by_outcome[catalogue.outcomes[place]].append(place)
    return list(_in_turn([by_outcome[outcome] for outcome in sorted(by_outcome)]))


def _fill(bundle: Bundle, catalogue: Catalogue, queues: Sequence[list[int]]) -> set[int]:
    taken: set[int] = set()
    refused: set[int] = set()
    # A group that already has a failure, through another group, can wait for its own first case.
    unserved = (queue[0] for queue in sorted(queues, key=len) if not _served(catalogue, queue, taken))
    for place in itertools.chain(unserved, _in_turn(queues)):
        if place not in taken and place not in refused:
            (taken if bundle.add(catalogue.cases[place]) else refused).add(place)
            if len(refused) == _MISSES:
                break
    return taken


def _served(catalogue: Catalogue, queue: list[int], taken: set[int]) -> bool:
    went_well, _ = catalogue.outcomes[queue[0]]
    return any(catalogue.outcomes[place][0] == went_well for place in taken.intersection(queue))


def _in_turn(queues: Sequence[list[int]]) -> Iterator[int]:
    for depth in range(max(map(len, queues), default=0)):
        queues = [queue for queue in queues if len(queue) > depth]
        yield from (queue[depth] for queue in queues)
