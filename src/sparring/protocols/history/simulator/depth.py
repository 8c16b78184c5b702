"""A question's depth: the number of records whose removal, one at a time, changes its answer."""

from dataclasses import replace
from random import Random

from sparring.protocols.history.simulator.question import Operator, Parts, Question
from sparring.protocols.history.simulator.replay import Books, Entry, in_effect_order
from sparring.protocols.history.simulator.view import View


class Removals:
    """A history read again without each of up to `most` records, spread evenly. Questions share the replays."""

    def __init__(self, view: View, operator: Operator, most: int, rng: Random) -> None:
        books, self._operator = view.books, operator
        changes: list[tuple[Entry, Entry | None]] = [(entry, None) for entry in books.counted]
        changes += [(entry, entry) for entry in books.withdrawn]  # without its retraction
        changes += [(entry, first) for entry in books.counted if (first := books.posted[entry.number]) != entry]
        if operator.records == "invalid":
            changes += [(entry, None) for entry in books.asides]
        self._records = len(changes)
        if len(changes) > most:
            changes = [changes[int((part + rng.random()) * len(changes) / most)] for part in range(most)]
        self._views = [View(view.world, _swapped(books, *change)) for change in changes]

    def depth(self, q: Question, answer: Parts) -> int:
        """Exact if every record was removed, and otherwise scaled up from those that were."""
        changed = sum(view.answer(self._operator, q) != answer for view in self._views)
        return round(self._records * changed / len(self._views))


def _swapped(books: Books, old: Entry, new: Entry | None) -> Books:
    """The books without one entry, and with another that counts in its place."""
    counted, withdrawn, asides = (
        [entry for entry in entries if entry is not old] for entries in (books.counted, books.withdrawn, books.asides)
    )
    if new:
        counted = in_effect_order([*counted, new])
    return replace(books, counted=counted, withdrawn=withdrawn, asides=asides)
