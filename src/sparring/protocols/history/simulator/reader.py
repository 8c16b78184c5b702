"""Answers from the text alone, rightly or with one known mistake. It shares no resolution logic with the writer."""

from collections.abc import Iterator
from random import Random

from sparring.protocols.history.simulator.checklist import bears_on, checklist
from sparring.protocols.history.simulator.mistakes import MISTAKES, OF_ONE_RECORD
from sparring.protocols.history.simulator.parsing import Statement, parse, spelling
from sparring.protocols.history.simulator.question import NoAnswer, Parts, spelled
from sparring.protocols.history.simulator.replay import Books, Entry
from sparring.protocols.history.simulator.view import Habits, View
from sparring.protocols.history.simulator.world import World

_CORRECTIONS = ("correct", "redate")
_OVERLOOKED = {
    "amendments_ignored": ("retract", "undo", *_CORRECTIONS),
    "retractions_ignored": ("retract",),
    "corrections_ignored": _CORRECTIONS,
    "reversals_ignored": ("undo",),
}
_MISCOUNTED = {"drafts_counted": "draft", "drills_counted": "drill", "duplicates_counted": "duplicate"}
_OPPOSITES = (("yes", "no"), ("higher", "lower"), ("earlier", "later"))
_SEARCH = 40_000  # records to replay for each mistake of one record, which bounds a diagnosis to about a second


class Reader:
    """One sample's messages, parsed once."""

    def __init__(self, world: World, messages: list[dict[str, str]]) -> None:
        self._world, self._text = world, parse(world, messages)

    def solution(self) -> tuple[str, list[str]]:
        """The right answer, and its checklist."""
        text, view = self._text, View(self._world, self._resolve(None, 0))
        working = view.work_out(text.operator, text.question)
        return spelled(working.parts), checklist(view, text.operator, text.question, working)

    def answer(self, mistake: str | None = None, seed: int = 0) -> str | None:
        """None if the mistake leaves the question without an answer. `seed` picks the record that it befalls."""
        if mistake is not None and mistake not in MISTAKES:
            raise ValueError(f"unknown mistake {mistake!r}")
        suspects = self._suspects(mistake) if mistake in OF_ONE_RECORD else []
        return self._answer(mistake, Random(seed).choice(suspects) if suspects else 0)

    def slips(self) -> list[tuple[str, str, int]]:
        """Each answer that one mistake can yield, with the first such mistake and its record (0 for all or none)."""
        found: dict[str | None, tuple[str, int]] = {}
        for mistake, record in self._trials():
            found.setdefault(self._answer(mistake, record), (mistake, record))
        return [(answer, *cause) for answer, cause in found.items() if answer is not None]

    def _trials(self) -> Iterator[tuple[str, int]]:
        """Mistakes that can give only one answer come first, since they are the least likely to fit by chance."""
        yield from ((mistake, 0) for mistake in MISTAKES if mistake not in OF_ONE_RECORD)
        replays = len(vars(self._text.question).get("steps", ())) or 1
        most = max(1, _SEARCH // (replays * len(self._text.statements)))
        for mistake in OF_ONE_RECORD:
            yield from ((mistake, record) for record in self._suspects(mistake)[-most:])

    def _suspects(self, mistake: str | None) -> list[int]:
        """The records that the mistake could befall: those that bear on the question, if any do."""
        text, books = self._text, self._resolve(None, 0)
        versions = [*books.posted.values(), *books.counted]
        near = {entry.number for entry in versions if bears_on(text.operator, text.question, entry)}
        if mistake in ("retraction_missed", "correction_missed"):
            roles = ("retract",) if mistake == "retraction_missed" else _CORRECTIONS
            found = {said.number: said.about for said in text.statements if said.role in roles}
        else:
            found = {entry.number: entry.number for entry in books.counted}
        return [number for number, entry in found.items() if entry in near] or list(found)

    def _answer(self, mistake: str | None, record: int) -> str | None:
        flipped = record if mistake == "sign_flipped" else -1
        habits = Habits(mistake == "ties_reversed", mistake == "ranking_reversed", flipped)
        view = View(self._world, self._resolve(mistake, record), habits)
        try:
            parts = view.work_out(self._text.operator, self._text.question).parts
        except NoAnswer:
            return None
        except Exception:
            if mistake in ("sign_flipped", "record_doubled"):  # these lead to states that no world has to handle
                return None
            raise
        if mistake == "change_negated" and "net change" in self._text.operator.form:
            parts = (*parts[:-1], -int(parts[-1]))
        return spelled(self._inverted(parts) if mistake == "verdict_inverted" else parts)

    def _inverted(self, parts: Parts) -> Parts:
        asked = vars(self._text.question)
        for pair in (*_OPPOSITES, (asked.get("a"), asked.get("b")), (asked.get("who"), asked.get("other"))):
            if parts[0] in pair and None not in pair:
                return str(pair[1] if parts[0] == pair[0] else pair[0]), *parts[1:]
        return parts

    def _standing(self, mistake: str | None, record: int) -> tuple[list[Statement], set[int]]:
        """The records that the reader takes in, and the numbers of those that are cancelled."""
        overlooked = _OVERLOOKED.get(mistake or "", ())
        missed = record if mistake in ("retraction_missed", "correction_missed", "record_dropped") else 0
        seen = [said for said in self._text.statements if said.role not in overlooked and said.number != missed]
        cancelled = set()
        for said in reversed(seen):  # a record can only be cancelled by a later one, whose own fate is known by then
            if said.role in ("retract", "undo") and said.number not in cancelled:
                cancelled.add(said.about)
        return seen, cancelled

    def _resolve(self, mistake: str | None, record: int) -> Books:
        text = self._text
        books = Books(text.cast, text.opening, text.horizon)
        seen, cancelled = self._standing(mistake, record)
        reports = ("report", "late", _MISCOUNTED.get(mistake or ""))
        corrections = ("correct",) if mistake == "log_order" else _CORRECTIONS
        current: dict[int, Entry] = {}
        for said in seen:
            if said.type:
                time = text.headings[said.number] if mistake == "log_order" else said.time
                entry = Entry(said.number, time, said.type, said.event)
                if said.role in reports:
                    current[said.number] = books.posted[said.number] = entry
                else:
                    books.asides.append(entry)
            elif said.role in corrections and said.number not in cancelled and said.about in current:
                current[said.about] = _corrected(current[said.about], said)
        periods: list[list[Entry]] = [[] for _ in range(text.horizon + 1)]
        for number, entry in current.items():
            copies = 2 if mistake == "record_doubled" and number == record else 1
            (books.withdrawn if number in cancelled else periods[entry.time]).extend([entry] * copies)
        books.counted = [entry for period in periods for entry in period]
        return books


def _corrected(entry: Entry, said: Statement) -> Entry:
    if said.role == "redate":
        return Entry(entry.number, said.time, entry.type, entry.event)
    field = next(field for field in entry.type.fields if field.noun.lower() == said.detail)
    return entry.changed(field.name, spelling(said.value, field.words))
