"""Decides what the next round asks of the writer. The panel's failures so far guide it."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import msgspec

from sparring.protocols.renew.records import Entry, Order, Round, Topic
from sparring.protocols.renew.settings import RenewConfig, Team
from sparring.protocols.renew.stock import Stock
from sparring.protocols.renew.topics import example, old_sample
from sparring.steps.benchmark import Item
from sparring.steps.documents import Excerpt, Passage, sorted_into, text_of
from sparring.text import derive_seed, fingerprint, shorten

T = TypeVar("T")

TECHNIQUES = ("several facts", "exception", "computation", "distractor")
_FIRST_ROUND, _LARGEST_ROUND = 8, 512
_EXAMPLES, _LESSONS = 3, 4


class Ordering:
    """`old_misses` has the keys of the old items that a member of the panel answered wrongly."""

    def __init__(self, config: RenewConfig, team: Team, stock: Stock, old_misses: set[str]) -> None:
        self._config, self._stock, self._old_misses = config, stock, old_misses
        self._topics = {topic.name: topic.description for topic in stock.topics}
        self._documents = documents = config.sources.documents
        self.setup = fingerprint(msgspec.to_builtins(team), config.sources.brief, documents and documents.digests)

    def next_round(self) -> Round | None:
        """None if nothing is left to order. Rounds grow with the stock, so that the early ones can guide the rest."""
        stock = self._stock
        wanted = stock.wanted(min(max(_FIRST_ROUND, len(stock.entries)), _LARGEST_ROUND))
        if not wanted:
            return None
        turns, orders, weights = stock.ordered.copy(), [], self._weights()
        for topic in wanted:
            number, turn = turns.total() + 1, turns[topic.name]
            (technique,) = random.Random(derive_seed(self._config.seed, number)).choices(TECHNIQUES, weights)
            examples = _cycled(self._examples[topic.name], turn * _EXAMPLES, _EXAMPLES)
            orders.append(Order(number, topic, technique, *self._passages(topic, turn), tuple(map(example, examples))))
            turns[topic.name] += 1
        lessons = {topic.name: self._lessons(topic) for topic in set(wanted)}
        return Round(self.setup, self._config.sources.brief, lessons, orders)

    def _weights(self) -> list[float]:
        """A technique is drawn in proportion to how often the panel has failed on it."""
        tried, missed = Counter[str](), Counter[str]()
        for entry in self._stock.entries if self._config.settings.guided else ():
            tried[entry.order.technique] += len(entry.review.panel)
            missed[entry.order.technique] += entry.review.missed
        return [(missed[technique] + 1) / (tried[technique] + 2) for technique in TECHNIQUES]

    def _lessons(self, topic: Topic) -> list[str]:
        """The topic's latest items that the panel failed, and the latest that it solved."""
        own = [entry for entry in self._stock.entries if entry.order.topic == topic and self._config.settings.guided]
        hard, easy = ([entry for entry in own if bool(entry.review.missed) == is_hard] for is_hard in (True, False))
        return list(map(_lesson, hard[-_LESSONS:] + easy[-_LESSONS // 2 :]))

    def _passages(self, topic: Topic, turn: int) -> tuple[tuple[Passage, ...], Passage | None]:
        """Two of the topic's excerpts, and a spare passage. Once all have been used, they come in new pairs."""
        if not self._documents:
            return (), None
        own = self._excerpts[topic.name]
        lap = 2 * turn // len(own)
        first = (2 * turn + lap) % len(own)
        passages = tuple(dict.fromkeys(own[first] + own[(first + 1 + lap) % len(own)]))
        others = (*_cycled(own, first + 2, 3), *_cycled(self._documents.excerpts, turn, 3))
        return passages, next((each for excerpt in others for each in excerpt if each not in passages), None)

    @cached_property
    def _excerpts(self) -> dict[str, list[Excerpt]]:
        return sorted_into(self._topics, self._documents.excerpts if self._documents else [], text_of)

    @cached_property
    def _examples(self) -> dict[str, list[Item]]:
        """Each topic's old items. Those that the panel missed come first."""
        items, misses = old_sample(self._config), self._old_misses if self._config.settings.guided else set()
        groups = sorted_into(self._topics, items, lambda item: " ".join([*item.tags.values(), item.question]))
        return {name: sorted(own, key=lambda item: item.key not in misses) for name, own in groups.items()}


def _lesson(entry: Entry) -> str:
    draft, panel = entry.draft, entry.review.panel
    wrong = [shorten(each.answer, 60) for each in panel if each.answer and not each.correct and not draft.choices]
    verdict = f"{entry.review.missed} of {len(panel)} models failed" + f", answering: {'; '.join(wrong)}" * bool(wrong)
    return f"{example(draft.item())}\n{verdict}"


def _cycled(things: Sequence[T], start: int, count: int) -> list[T]:
    return [things[(start + step) % len(things)] for step in range(min(count, len(things)))]
