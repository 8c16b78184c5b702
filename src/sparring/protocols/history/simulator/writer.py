"""Writes a history. The truth is simulated first, in effective time, and the mess is laid over it afterwards.

So guards hold in the final replay by construction, and the writer never has to resolve an amendment. The exception is
at higher levels, where some events are simulated and yet withdrawn, so that later ones may be skipped.
"""

from dataclasses import dataclass
from operator import attrgetter
from random import Random
from typing import Any

from sparring.protocols.history.simulator.levels import Dials
from sparring.protocols.history.simulator.replay import Books, Entry
from sparring.protocols.history.simulator.simulation import Simulation, draw_start
from sparring.protocols.history.simulator.world import Field, World

INVALID_SHARE = 0.119
FEWEST_RECORDS = 6
_FEWEST_COUNTED = _FEWEST_PERIODS = 3
_DEEP_CAST = 12  # a deep history has the cast of one of this size
_CHATTER_SHARE, _REDATED_SHARE, _LATE_SHARE = 0.05, 0.015, 0.09

# Each event's fate, and how many records that takes.
_RECORDS = {
    **{"plain": 1, "draft": 1, "drill": 1, "repeated": 2, "withdrawn": 2, "withdrawn again": 4},
    **{"corrected": 2, "corrected twice": 3, "miscorrected": 3, "reinstated": 3},
}
_INVALID_FATES = {"withdrawn": 42, "withdrawn again": 4, "draft": 19, "drill": 16, "repeated": 19}
_AMENDED_SHARES = {"corrected": 0.06, "corrected twice": 0.016, "miscorrected": 0.008, "reinstated": 0.014}
_UNREAL = ("draft", "drill", "withdrawn", "withdrawn again")


@dataclass(slots=True)
class Record:
    """One line of the log. `place` orders the lines, and `target` is the record that this one is about."""

    role: str
    place: float
    entry: Entry | None = None
    target: "Record | None" = None
    fix: tuple[Field, Any, Any] | None = None  # the detail, its old value and its new one
    number: int = 0
    time: int = 0
    speaker: str = ""


def rounded(amount: float, rng: Random) -> int:
    """A whole number whose mean is `amount`."""
    return int(amount + rng.random())


def write(world: World, size: int, invalid: int, rng: Random, dials: Dials, deep: bool) -> tuple[list[Record], Books]:
    """A log of exactly `size` records, of which `invalid` describe events that do not count, and its true books.

    A `deep` one keeps its cast small, so that more of its entries bear on each entity.
    """
    return _Writer(world, size, invalid, rng, dials, deep).write()


def _draw_fates(size: int, invalid: int, rng: Random) -> list[str]:
    fates = rng.choices(list(_INVALID_FATES), list(_INVALID_FATES.values()), k=invalid)
    if size < 2 * FEWEST_RECORDS:
        fates = [fate.removesuffix(" again") for fate in fates]
    room = size - sum(_RECORDS[fate] for fate in fates) - _FEWEST_COUNTED
    for fate, share in _AMENDED_SHARES.items():
        count = min(rounded(share * size, rng), max(0, room) // _RECORDS[fate])
        fates += [fate] * count
        room -= count * _RECORDS[fate]
    room -= rounded((_CHATTER_SHARE + _REDATED_SHARE) * size, rng)
    fates += ["plain"] * (max(0, room) + _FEWEST_COUNTED)
    rng.shuffle(fates)
    return fates


class _Writer:
    """Each fate has a slot in effective time. Until the log is sorted, an entry's number is its slot's, from 1."""

    def __init__(self, world: World, size: int, invalid: int, rng: Random, dials: Dials, deep: bool) -> None:
        self.size, self.rng, self.relied_on = size, rng, dials.relied_on
        self.fates = _draw_fates(size, invalid, rng)
        slots = len(self.fates)
        self.pace = min(12.0, size**0.34)  # slots in a period
        horizon = max(_FEWEST_PERIODS, round(slots / self.pace))
        starts = [0, *sorted(rng.sample(range(1, slots), horizon - 1)), slots]
        self.times = [time for time in range(1, horizon + 1) for _ in range(starts[time] - starts[time - 1])]
        self.times.append(horizon)  # for whatever is posted after the last slot
        self.late = self._draw_late(starts)
        self.spare = size - sum(_RECORDS[fate] for fate in self.fates)
        self.books = Books(*draw_start(world, min(size, _DEEP_CAST) if deep else size, rng), horizon)
        self.simulation = Simulation(world, self.books.cast, self.books.opening, rng)
        self.records: list[Record] = []
        self.reports: list[Record] = []  # the first record of each slot
        self.versions: list[Entry] = []  # every version of every event, to be renumbered

    def write(self) -> tuple[list[Record], Books]:
        now, floor = 1, 0.0
        for slot, fate in enumerate(self.fates):
            if self.times[slot] > now:
                self.simulation.next_period()
                now, floor = now + 1, 0.0
            entry = self.simulation.draw(slot + 1)
            self.versions.append(entry)
            place = self._after(slot + 1, far=False) if slot in self.late else float(slot)
            for reference in entry.type.references:
                place = max(place, self.reports[entry.get(reference) - 1].place)
            if fate in _UNREAL:
                self._post_unreal(entry, fate, place)
            else:
                # Within a period, record numbers decide the order, so no entry may overtake another of its period.
                floor = max(place, floor)
                self._post_real(entry, fate, floor)
                self.simulation.apply(entry)
        for _ in range(self.size - len(self.records)):  # never first, since it may cite an earlier record
            self.records.append(Record("chatter", self.rng.uniform(self.records[0].place, len(self.fates))))
        self._number()
        return self.records, self.books

    def _draw_late(self, starts: list[int]) -> set[int]:
        """Only the tail of a period is posted late, since it holds up every entry behind it."""
        chance = min(0.7, _LATE_SHARE * self.pace)
        tails = (1, 1, 2) if self.pace > 4 else (1,)
        return {max(0, start - self.rng.choice(tails)) for start in starts[1:-1] if self.rng.random() < chance}

    def _after(self, place: float, far: bool) -> float:
        left = len(self.fates) - place
        return place + self.rng.random() * (left if far else min(left, 3 * self.pace))

    def _report(self, entry: Entry, place: float) -> Record:
        record = Record("late" if self.times[int(place)] > entry.time else "report", place, entry)
        self.records.append(record)
        self.reports.append(record)
        return record

    def _follow(self, role: str, target: Record, fix: Any = None, after: Record | None = None) -> Record:
        place = self._after((after or target).place, far=self.rng.random() < 0.2)
        self.records.append(Record(role, place, None, target, fix))
        return self.records[-1]

    def _post_unreal(self, entry: Entry, fate: str, place: float) -> None:
        report = self._report(entry, place)
        if fate in ("draft", "drill"):
            report.role, entry.time = fate, self.times[int(place)]
            return
        self.books.withdrawn.append(entry)
        if self.relied_on and self.rng.random() < self.relied_on:
            self.simulation.apply(entry)
        retraction = self._follow("retract", report)
        if fate == "withdrawn again":
            self._follow("undo", self._follow("undo", retraction))

    def _post_real(self, entry: Entry, fate: str, place: float) -> None:
        self.books.counted.append(entry)
        report = self._report(entry, place)
        if fate == "plain":
            if report.role == "late" and self.spare > 0 and self.rng.random() < 0.3:
                self.spare -= 1
                report.role, report.entry = "report", Entry(0, self.times[int(place)], entry.type, entry.event)
                self._follow("redate", report).entry = entry
        elif fate == "repeated":
            repeat = self._follow("duplicate", report)
            repeat.entry = Entry(0, self.times[int(repeat.place)], entry.type, entry.event)
        elif fate == "reinstated":
            self._follow("undo", self._follow("retract", report))
        else:
            self._garble(entry, fate, report)

    def _garble(self, entry: Entry, fate: str, report: Record) -> None:
        field, wrong = self.simulation.slips(entry, 2 if fate == "corrected twice" else 1)
        if field is None:
            return
        right = entry.get(field.name)
        if fate == "miscorrected":
            self._follow("undo", self._follow("correct", report, (field, right, wrong[0])))
            return
        report.entry = entry.changed(field.name, wrong[0])
        self.versions.append(report.entry)
        last = report
        for old, new in zip(wrong, [*wrong[1:], right], strict=True):
            last = self._follow("correct", report, (field, old, new), after=last)

    def _number(self) -> None:
        self.records.sort(key=attrgetter("place"))  # stable, so a record follows any that it had to wait for
        for number, record in enumerate(self.records, 1):
            record.number, record.time = number, self.times[int(record.place)]
        for entry in self.versions:
            entry.number = self.reports[entry.number - 1].number
            for reference in entry.type.references:
                vars(entry.event)[reference] = self.reports[entry.get(reference) - 1].number
        for record in self.records:
            if record.entry and record.role != "redate":
                record.entry.number = record.number
                if record.role in ("report", "late"):
                    self.books.posted[record.number] = record.entry
                else:
                    self.books.asides.append(record.entry)
