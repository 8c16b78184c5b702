"""The items so far: which of them stand, and what was rejected."""

from collections import Counter, defaultdict

from sparring.protocols.renew.records import Entry, Order, Rejection, Renewal, Topic, Written
from sparring.protocols.renew.settings import RenewConfig
from sparring.protocols.renew.topics import quotas
from sparring.spool import Spool
from sparring.steps.documents import bare
from sparring.steps.drafts import Draft, Fault, Seen

STRUCK = Fault("struck", "You struck this item out.")
_OUTDATED = Fault("document changed", "A quote is no longer in its document.")


class Stock:
    """Takes in the written orders, in the order of their numbers.

    Attributes:
        ordered: The orders so far, by topic. `pending` counts those that a failed call has left unfinished.
        tried: The panel's attempts at the entries, by technique. `missed` counts those that failed.
        seen: The old items and the new. A struck item stays among them, so that it is not written again.
    """

    def __init__(self, config: RenewConfig, topics: list[Topic]) -> None:
        self.topics, self._settings, self._sources = topics, config.settings, config.sources
        self.entries, self.rejections = Spool[Entry](), Spool[Rejection]()
        self.ordered, self.pending, self._failed_in_a_row = Counter[str](), Counter[str](), Counter[str]()
        self.tried, self.missed, self._held = Counter[str](), Counter[str](), Counter[str]()
        self._places = defaultdict[tuple[str, bool], list[int]](list)
        self.seen = Seen(config.sources.old.items if config.sources.old else ())
        revised = config.sources.documents.revised if config.sources.documents else {}
        self._revised = {file: bare(text) for file, text in revised.items()}

    def add(self, order: Order, written: Written | None, is_current: bool) -> None:
        """`is_current` says whether it was ordered from the present team and files."""
        topic, before = order.topic.name, len(self.entries)
        self.ordered[topic] += 1
        if written is None:
            self.pending[topic] += 1
            return
        order, writer = order.without(written.left_out), written.team.writer
        self.rejections.extend(Rejection(order, writer, each, each.fault) for each in written.reviews if each.fault)
        fault = None
        if sound := [(each, each.draft) for each in written.reviews if each.draft and not each.fault]:
            review, draft = max(reversed(sound), key=lambda pair: pair[0].missed)
            if fault := self._withdrawal(draft):
                self.rejections.append(Rejection(order, writer, review, fault))
            else:
                self._enter(Entry(order, written.team, review, draft, sound[0][1]))
            if fault in (None, STRUCK):
                self.seen.add(draft)
        succeeded = len(self.entries) > before or fault == STRUCK
        self._failed_in_a_row[topic] = 0 if succeeded or not is_current else self._failed_in_a_row[topic] + 1

    def _enter(self, entry: Entry) -> None:
        order, review = entry.order, entry.review
        self._held[order.topic.name] += 1
        self.tried[order.technique] += len(review.panel)
        self.missed[order.technique] += review.missed
        self._places[order.topic.name, bool(review.missed)].append(len(self.entries))
        self.entries.append(entry)

    def latest(self, topic: Topic, count: int, *, missed: bool) -> list[Entry]:
        """A topic's last entries that some of the panel missed, or else that all of it solved."""
        return [self.entries[place] for place in self._places[topic.name, missed][-count:]]

    def _withdrawal(self, draft: Draft) -> Fault | None:
        """Why a sound draft does not stand. Those of one round could not be compared while they were written."""
        revised = self._revised
        if any(each.file in revised and bare(each.quote) not in revised[each.file] for each in draft.evidence):
            return _OUTDATED
        return self.seen.fault_of(draft) or (STRUCK if draft.key in self._sources.struck else None)

    @property
    def abandoned(self) -> list[str]:
        """The topics in which too many orders in a row have failed."""
        return [name for name, failed in self._failed_in_a_row.items() if failed >= self._settings.patience]

    def wanted(self, most: int) -> list[Topic]:
        """The topic of each item to order next. The quota of an abandoned topic passes to the others."""
        if self.pending.total() >= self._settings.patience:  # a service is down, and more orders would go unguided
            return []
        held = self._held + self.pending
        topics, wanted = [topic for topic in self.topics if topic.name not in self.abandoned], []
        for _ in range(min(most, self._settings.count - held.total()) if topics else 0):
            wanted.append(min(topics, key=lambda topic: held[topic.name] / topic.share))
            held[wanted[-1].name] += 1
        return wanted

    def renewal(self) -> Renewal:
        """Where more items stand than are asked for, as after a lowered count, those within the quotas come first."""
        count, places = self._settings.count, Counter[str]()
        quota, ranked = quotas(self.topics, count), []
        for entry in self.entries:
            places[name := entry.order.topic.name] += 1
            ranked.append((places[name] > quota[name], entry.order.number))
        kept = {number for _, number in sorted(ranked)[:count]}
        entries = Spool(entry for entry in self.entries if entry.order.number in kept)
        return Renewal(self.topics, entries, self.rejections, self.abandoned)
