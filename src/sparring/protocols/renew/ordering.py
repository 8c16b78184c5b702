"""Decides what the next round asks of the writer. The panel's failures so far guide it."""

import random
from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import msgspec

from sparring.protocols.renew.records import Entry, Order, Round, Topic
from sparring.protocols.renew.settings import RenewConfig, Team
from sparring.protocols.renew.stock import Stock
from sparring.protocols.renew.topics import example, old_sample
from sparring.steps.documents import Passage, sorted_into, text_of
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
            orders.append(Order(number, topic, technique, *self._passages(topic, turn), tuple(examples)))
            turns[topic.name] += 1
        lessons = {topic.name: self._lessons(topic) for topic in set(wanted)}
        return Round(self.setup, self._config.sources.brief, lessons, orders)

    def _weights(self) -> list[float]:
        """A technique is drawn in proportion to how often the panel has failed on it."""
        tried, missed, guided = self._stock.tried, self._stock.missed, self._config.settings.guided
        return [(missed[technique] + 1) / (tried[technique] + 2) if guided else 0.5 for technique in TECHNIQUES]

    def _lessons(self, topic: Topic) -> list[str]:
        """The topic's latest items that the panel failed, and the latest that it solved."""
        latest = self._stock.latest(topic, _LESSONS, missed=True) + self._stock.latest(
            topic, _LESSONS // 2, missed=False
        )
        return list(map(_lesson, latest)) if self._config.settings.guided else []

    def _passages(self, topic: Topic, turn: int) -> tuple[tuple[Passage, ...], Passage | None]:
        """Two of the topic's excerpts, and a spare passage. Once all have been used, they come in new pairs."""
        if not self._documents:
            return (), None
        own, excerpts = self._excerpts[topic.name], self._documents.excerpts
        lap = 2 * turn // len(own)
        first = (2 * turn + lap) % len(own)
        passages = tuple(dict.fromkeys(excerpts[own[first]] + excerpts[own[(first + 1 + lap) % len(own)]]))
        others = (*_cycled(own, first + 2, 3), *_cycled(range(len(excerpts)), turn, 3))
        return passages, next((each for place in others for each in excerpts[place] if each not in passages), None)

    @cached_property
    def _excerpts(self) -> dict[str, list[int]]:
        """The places of each topic's excerpts."""
        return sorted_into(self._topics, map(text_of, self._documents.excerpts if self._documents else ()))

    @cached_property
    def _examples(self) -> dict[str, list[str]]:
        """Each topic's old items. Those that the panel missed come first."""
        items, misses = old_sample(self._config), self._old_misses if self._config.settings.guided else set()
        groups = sorted_into(self._topics, (" ".join([*item.tags.values(), item.question]) for item in items))
        shown, is_solved = list(map(example, items)), [item.key not in misses for item in items]
        return {name: [shown[at] for at in sorted(own, key=is_solved.__getitem__)] for name, own in groups.items()}


def _lesson(entry: Entry) -> str:
    draft, panel = entry.draft, entry.review.panel
    wrong = [shorten(each.answer, 60) for each in panel if each.answer and not each.correct and not draft.choices]
    verdict = f"{entry.review.missed} of {len(panel)} models failed" + f", answering: {'; '.join(wrong)}" * bool(wrong)
    return f"{example(draft.item())}\n{verdict}"


def _cycled(things: Sequence[T], start: int, count: int) -> list[T]:
    return [things[(start + step) % len(things)] for step in range(min(count, len(things)))]
