"""Chooses varied and feasible sequences of tool names: trains a sampler, draws a pool, and clusters it."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from random import Random
from statistics import median_high

import msgspec

from sparring.domains.backend import Action, Backend
from sparring.domains.toolbox import Toolbox
from sparring.sandbox.tool_module import Changes
from sparring.stats.medoids import k_medoids
from sparring.stats.sequences import Substitution, edit_distances
from sparring.stats.trigrams import TrigramSampler

Names = tuple[str, ...]
# Gets a batch and its number. For each sequence: 0 if it is plausible, or else its first wrong call, counted from 1.
Judge = Callable[[int, list[Names]], Awaitable[Sequence[object]]]

BATCH = 20
_HOTTEST, _COOLEST = 3, 2  # the temperature falls in training, and the pool is drawn at the lowest
_REPEAT = 0.3
_DRAWS_A_PLACE = 20  # a few tools may not make enough distinct sequences to fill a pool


def substitution(writes: Collection[str]) -> Substitution:
    """The cost of one tool in place of another: least within a type and a group, such as two `get_` reads."""

    def cost(first: str, second: str) -> float:
        if (first in writes) != (second in writes):
            return 1
        return 0.33 if first.partition("_")[0] == second.partition("_")[0] else 0.66

    return cost


class SequenceChooser:
    """`await train(...)`, and then `clusters(...)`. `lessons` counts the samples, by what decided them."""

    def __init__(
        self,
        tools: Sequence[str],
        writes: set[str],
        given: Sequence[tuple[Changes, list[Action]]],
        lengths: tuple[int, int] | None,
        seed: int,
    ) -> None:
        """`given` holds each existing task's first state and calls. By default, sequences are up to twice as long."""
        self._writes, self._given, self._random = writes, given, Random(seed)
        self._known = [tuple(action.name for action in actions) for _, actions in given]
        usual = max(2, median_high(map(len, self._known)))
        self._lengths = lengths or (usual, 2 * usual + 2)
        self._sampler, self.lessons = TrigramSampler(tools), Counter[str]()
        for sequence in self._known:
            self._sampler.accept(sequence)

    async def train(self, samples: int, toolbox: Toolbox, judge: Judge) -> None:
        """Learn from so many samples. The judge is asked only about those that no run shows to be feasible."""
        for number, done in enumerate(range(0, samples, BATCH)):
            temperature, doubtful = _HOTTEST - (_HOTTEST - _COOLEST) * done / samples, []
            for sequence in [self._sample(temperature) for _ in range(min(BATCH, samples - done))]:
                if await self._runs(sequence, toolbox):
                    self._sampler.accept(sequence)
                    self.lessons["executed"] += 1
                else:
                    doubtful.append(sequence)
            verdicts = await judge(number, doubtful) if doubtful else []
            self.lessons.update(map(self._learn, doubtful, verdicts))

    def clusters(self, size: int, count: int, chosen: Sequence[Names] = ()) -> list[list[Names]]:
        """Cuts a pool of `size` new sequences into `count` clusters: each a medoid and then its nearest members.

        The existing tasks, and the medoids that are already `chosen`, stand as medoids too. So the new ones go where
        nothing is covered yet. A sequence ends with a write, since nothing would check a read after the last one.
        """
        pool = dict.fromkeys([*self._known, *chosen])
        fixed = len(pool)
        for _ in range(_DRAWS_A_PLACE * size):
            sequence = self._sample(_COOLEST)
            if sequence[-1] in self._writes or not self._writes:
                pool[sequence] = None
            if len(pool) >= fixed + size:
                break
        sequences = list(pool)
        found = k_medoids(edit_distances(sequences, substitution(self._writes)), count, range(fixed))
        return [[sequences[member] for member in cluster] for cluster in found]

    def _sample(self, temperature: float) -> Names:
        return self._sampler.sample(self._random.randint(*self._lengths), self._random, temperature, _REPEAT)

    def _learn(self, sequence: Names, wrong_at: object) -> str:
        if type(wrong_at) is not int or not 0 <= wrong_at <= len(sequence):
            return "unjudged"
        if wrong_at:
            self._sampler.reject(sequence, wrong_at - 1)
            return "implausible"
        self._sampler.accept(sequence)
        return "plausible"

    async def _runs(self, sequence: Names, toolbox: Toolbox) -> bool:
        """Whether it opens as one user's tasks do, and runs on their calls with no error and no idle write."""
        for start, unused in self._calls_by_user():
            names = [action.name for action in unused]
            if Counter(sequence) <= Counter(names) and sequence[0] == names[0]:
                async with toolbox.session() as session:
                    backend = Backend(None, session, start)
                    for name in sequence:
                        action = unused.pop([each.name for each in unused].index(name))
                        await backend.call(name, action.arguments)
                if all(not step.failed and step.wrote == (step.action.name in self._writes) for step in backend.steps):
                    return True
        return False

    def _calls_by_user(self) -> Iterator[tuple[Changes, list[Action]]]:
        """Tasks that open with the same call on the same state are taken to be one user's."""
        users, starts = defaultdict[bytes, list[Action]](list), dict[bytes, Changes]()
        for start, actions in self._given:
            user = msgspec.json.encode([start, actions[:1]])
            starts[user] = start
            users[user] += [action for action in actions if action not in users[user]]
        return ((starts[user], actions) for user, actions in users.items())
