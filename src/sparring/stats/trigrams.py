"""Samples sequences of symbols from a trigram model that learns from good and bad examples."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

Context = tuple[str, ...]

_START = ("", "")


class TrigramSampler:
    """A symbol's weight is its chance after the last two in good sequences, over its chance there in bad ones.

    Good examples are few, so their smoothing leans toward what has followed the last symbol alone.
    """

    def __init__(self, symbols: Sequence[str], smoothing: float = 0.1, negative_weight: float = 1) -> None:
        self._symbols, self._negative_weight = symbols, negative_weight
        self._prior_count = smoothing * len(symbols)
        self._good, self._bad = defaultdict[Context, Counter[str]](Counter), defaultdict[Context, Counter[str]](Counter)
        self._weights: dict[tuple[Context, float], list[float]] = {}

    def accept(self, sequence: Sequence[str]) -> None:
        """Count each step of a good sequence."""
        for position, symbol in enumerate(sequence):
            context = _context(sequence[:position])
            self._good[context][symbol] += 1
            self._good[context[1:]][symbol] += 1
        self._weights.clear()

    def reject(self, sequence: Sequence[str], position: int) -> None:
        """Count the step at which a sequence goes wrong, numbered from 0."""
        self._bad[_context(sequence[:position])][sequence[position]] += 1
        self._weights.clear()

    def sample(self, length: int, random: Random, temperature: float = 1, repeat: float = 1) -> tuple[str, ...]:
        """A new sequence. A higher temperature gives unlikely steps more of a chance.

        A symbol's weight is multiplied by `repeat` each time that it is used, since a trigram cannot see that far back.
        """
        sequence: list[str] = []
        for _ in range(length):
            key = _context(sequence), temperature
            if key not in self._weights:
                self._weights[key] = [weight ** (1 / temperature) for weight in self.weights(sequence)]
            weights = zip(self._symbols, self._weights[key], strict=True)
            sequence += random.choices(self._symbols, [w * repeat ** sequence.count(each) for each, w in weights])
        return tuple(sequence)

    def weights(self, before: Sequence[str]) -> list[float]:
        """The weight of each symbol as the next one."""
        context, even = _context(before), [1 / len(self._symbols)] * len(self._symbols)
        good = self._smoothed(self._good[context], self._smoothed(self._good[context[1:]], even))
        bad = self._smoothed(self._bad[context], even)
        return [up / down**self._negative_weight for up, down in zip(good, bad, strict=True)]

    def _smoothed(self, counts: Counter[str], prior: list[float]) -> list[float]:
        total = counts.total() + self._prior_count
        return [(counts[each] + self._prior_count * p) / total for each, p in zip(self._symbols, prior, strict=True)]


def _context(before: Sequence[str]) -> Context:
    return (*_START, *before)[-2:]
