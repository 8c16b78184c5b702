"""What a run stores, and an item as it is put together from that."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sparring.protocols.renew.settings import Team
from sparring.steps.benchmark import Item
from sparring.steps.documents import Passage
from sparring.steps.drafts import Draft, Fault
from sparring.steps.marking import Attempt
from sparring.text import derive_seed


class Topic(msgspec.Struct, frozen=True):
    """A part of the goal. `share` is its weight among the topics."""

    name: str
    description: str = ""
    share: float = 1.0


class Plan(msgspec.Struct):
    topics: list[Topic]


class Order(msgspec.Struct, frozen=True):
    """A request for one item. The writer sees the `passages` and the old `examples`, but not the `spare` passage."""

    number: int
    topic: Topic
    technique: str
    passages: tuple[Passage, ...]
    spare: Passage | None
    examples: tuple[str, ...]

    def without(self, left_out: tuple[Passage, ...]) -> "Order":
        passages = tuple(each for each in self.passages if each not in left_out)
        return msgspec.structs.replace(self, passages=passages, spare=None if self.spare in left_out else self.spare)


class Round(msgspec.Struct, frozen=True):
    """Orders that are written side by side. `lessons` has, by topic, how the panel did on earlier items.

    `setup` names the team and the files, since a topic that failed under others deserves another try.
    """

    setup: str
    brief: str
    lessons: dict[str, list[str]]
    orders: list[Order]


class Review(msgspec.Struct, omit_defaults=True):
    """What became of the draft in the reply to `call`. `checks` has the checker's calls, by what each was for.

    `appeal` is the call in which the writer's model answered afresh, where the checker had missed the answer.
    """

    call: int
    draft: Draft | None = None
    fault: Fault | None = None
    checks: dict[str, int] = {}
    panel: list[Attempt] = []
    appeal: int | None = None

    @property
    def missed(self) -> int:
        """How many of the panel answered wrongly."""
        return sum(not attempt.correct for attempt in self.panel)


class Written(msgspec.Struct, frozen=True):
    """All the drafts for one order, and the passages that the checker found to give orders."""

    team: Team
    reviews: list[Review]
    left_out: tuple[Passage, ...] = ()


class Entry(NamedTuple):
    """An order that gave a sound draft. `review` is that of the hardest, and `first` the first that was sound."""

    order: Order
    team: Team
    review: Review
    draft: Draft
    first: Draft

    @property
    def checker(self) -> str:
        """The model that reached the answer without having seen it."""
        return self.team.checker if self.review.appeal is None else self.team.writer

    def item(self, draft: Draft | None = None) -> Item:
        draft = draft or self.draft
        return msgspec.structs.replace(draft.item(context_of(self.order, draft)), tags={"topic": self.order.topic.name})


class Rejection(NamedTuple):
    order: Order
    writer: str
    review: Review
    fault: Fault


class Renewal(NamedTuple):
    """A note of the benchmark as it stands. `abandoned` names the topics that the writer could not fill."""

    topics: list[Topic]
    entries: Sequence[Entry]
    rejections: Sequence[Rejection]
    abandoned: list[str]


def context_of(order: Order, draft: Draft) -> str:
    """The writer's passages in a seeded order, with the spare one if all of them hold evidence."""
    passages = list(order.passages)
    if order.spare and all(any(each.quote in passage.text for each in draft.evidence) for passage in passages):
        passages.append(order.spare)
    place = {passage.file: derive_seed(order.number, passage.file) for passage in passages}
    passages.sort(key=lambda passage: place[passage.file])
    return "\n\n".join(f"[{passage.file}]\n{passage.text}" for passage in passages)
