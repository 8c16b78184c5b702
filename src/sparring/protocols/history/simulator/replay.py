"""The replay engine: runs entries through a world in effective time, and keeps every variable's trail."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from sparring.protocols.history.simulator.world import Cast, ContractError, EventType, Opening, World

CLOSE = 0
"""Stands for a record number in the changes that the end of a period makes."""


@dataclass(slots=True)
class Entry:
    """An event, the record that reports it, and when it takes effect."""

    number: int
    time: int
    type: EventType
    event: Any

    def get(self, name: str) -> Any:
        return getattr(self.event, name)

    def changed(self, name: str, value: object) -> "Entry":
        """A copy with one detail replaced."""
        return Entry(self.number, self.time, self.type, self.type.build(**{**vars(self.event), name: value}))


@dataclass
class Books:
    """What a log comes to once its amendments are resolved.

    `posted` has every entry as first written, by record number. Each ends up `counted` or `withdrawn`.
    `asides` are the drafts, drills and duplicates.
    """

    cast: Cast
    opening: Opening
    horizon: int
    posted: dict[int, Entry] = field(default_factory=dict)
    counted: list[Entry] = field(default_factory=list)
    withdrawn: list[Entry] = field(default_factory=list)
    asides: list[Entry] = field(default_factory=list)


class Change(NamedTuple):
    """The net effect of one entry, or of one period's end, on one value."""

    time: int
    number: int
    before: Any
    after: Any


def in_effect_order(entries: Iterable[Entry]) -> list[Entry]:
    """By time, and within one time by record number."""
    return sorted(entries, key=attrgetter("time", "number"))


class _Table(dict[str, Any]):
    """One variable's values. It notes each assignment under the current step, which is `step[0]`."""

    __slots__ = ("step", "trails")

    def __init__(self, values: dict[str, Any], step: list[tuple[int, int]]) -> None:
        super().__init__(values)
        self.step = step
        self.trails: dict[str, list[tuple[tuple[int, int], Any]]] = {name: [] for name in values}

    def __setitem__(self, name: str, value: Any) -> None:
        self.trails[name].append((self.step[0], value))
        dict.__setitem__(self, name, value)


class Replay:
    """Runs `entries`, which are in effect order, to the end of `until`. One whose guard fails is skipped.

    `audited` checks the invariant after every step. `flipped` is an entry whose effects are to get the wrong sign.
    """

    def __init__(
        self, world: World, books: Books, entries: list[Entry], until: int, *, audited: bool = False, flipped: int = -1
    ) -> None:
        self._world, self._opening, self.until = world, books.opening, until
        self._step = step = [(1, CLOSE)]
        self._tables = {name: _Table(values, step) for name, values in books.opening.items()}
        self._changes: dict[tuple[str, str], list[Change]] = {}
        self._closings: dict[tuple[str, str], list[Any]] = {}
        self._audited = audited
        self.skipped: list[Entry] = []
        self.state = state = world.state({kind: list(names) for kind, names in books.cast.items()}, dict(self._tables))
        state.now = now = 1
        for entry in entries:
            if entry.time > now:
                if entry.time > until:
                    break
                self._close(now, entry.time)
                now = entry.time
            state.record = number = entry.number
            if not entry.event.guard(state):
                self.skipped.append(entry)
                continue
            step[0] = (now, number)
            if number == flipped:
                self._apply_backwards(entry)
            else:
                entry.event.apply(state)
            if audited:
                self._audit(entry)
        self._close(now, until + 1)

    def changes(self, variable: str, name: str) -> list[Change]:
        """Every step that left this value different, in order."""
        if (variable, name) not in self._changes:
            found, before = [], self._opening[variable][name]
            for (time, number), after in dict(self._tables[variable].trails[name]).items():
                if after != before:
                    found.append(Change(time, number, before, after))
                    before = after
            self._changes[variable, name] = found
        return self._changes[variable, name]

    def closings(self, variable: str, name: str) -> list[Any]:
        """The value at the end of each period. The opening value is at index 0."""
        if (variable, name) not in self._closings:
            last = {step[0]: value for step, value in self._tables[variable].trails[name]}
            values = [self._opening[variable][name]]
            for time in range(1, self.until + 1):
                values.append(last.get(time, values[-1]))
            self._closings[variable, name] = values
        return self._closings[variable, name]

    def _close(self, first: int, stop: int) -> None:
        state = self.state
        if hasattr(state, "close"):
            for time in range(first, stop):
                state.now, self._step[0] = time, (time, CLOSE)
                state.close()
                if self._audited:
                    self._audit(None)
        state.now = stop

    def _apply_backwards(self, entry: Entry) -> None:
        before = {measure.name: dict(self._tables[measure.name]) for measure in self._world.measures}
        entry.event.apply(self.state)
        for variable, values in before.items():
            for name, value in values.items():
                self._tables[variable][name] = 2 * value - self._tables[variable][name]

    def _audit(self, entry: Entry | None) -> None:
        fault = self._fault()
        if fault:
            raise ContractError(f"after {entry.event if entry else 'State.close'}, {fault}")

    def _fault(self) -> str | None:
        if self.state.invariant() is not True:
            return f"State.invariant does not return True. Guards must cover every case. State: {self._tables!r:.600}"
        for variable, table in self._tables.items():
            if getattr(self.state, variable, None) is not table:
                return f"state.{variable} is not the dict opening[{variable!r}]. Keep that dict, and assign to its keys"
            expected = int if self._world.variables[variable].numeric else str
            for name, trail in table.trails.items():
                value = table.get(name)
                if value != (trail[-1][1] if trail else self._opening[variable][name]):
                    return f"state.{variable} was changed other than by state.{variable}[name] = value"
                if type(value) is not expected:
                    return f"state.{variable}[{name!r}] is {value!r}, which is no {expected.__name__}"
        return None
