"""What operators see of a history. It notes the facts that they use, which become the checklist."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from sparring.protocols.history.simulator.question import NoAnswer, Operator, Parts, Question
from sparring.protocols.history.simulator.replay import Books, Change, Entry, Replay, in_effect_order
from sparring.protocols.history.simulator.world import EventType, Variable, World

Key = TypeVar("Key")


@dataclass(frozen=True)
class Habits:
    """How a view departs from the rules, to imitate a reader's mistake."""

    ties_reversed: bool = False
    ranking_reversed: bool = False
    flipped: int = -1


@dataclass
class Working:
    """An answer with the facts behind it. A dull one is right, but not worth asking for."""

    parts: Parts
    facts: list[str]
    dull: bool


class View:
    """One reading of a history, replayed when first needed."""

    def __init__(self, world: World, books: Books, habits: Habits | None = None, audited: bool = False) -> None:
        self.world, self.books = world, books
        self._habits, self._audited = habits or Habits(), audited
        self._working, self._lead = Working((), [], False), ""

    def work_out(self, operator: Operator, question: Question) -> Working:
        """Raises NoAnswer if there is none."""
        self._working = Working((), [], False)
        self._working.parts = operator.answer(self, question)
        return self._working

    def answer(self, operator: Operator, question: Question) -> Parts | None:
        try:
            return self.work_out(operator, question).parts
        except NoAnswer:
            return None

    @cached_property
    def replay(self) -> Replay:
        return self._replay(self.books.horizon)

    def _replay(self, until: int) -> Replay:
        books, flipped = self.books, self._habits.flipped
        return Replay(self.world, books, books.counted, until, audited=self._audited, flipped=flipped)

    def state_at(self, time: int) -> Any:
        """The world's state once a period has ended. It is the caller's to change."""
        state = self._replay(time).state
        state.record = 0  # no record has this number, so an imagined event may take it
        return state

    @cached_property
    def by_number(self) -> dict[int, Entry]:
        """The entries that count."""
        return {entry.number: entry for entry in self.books.counted}

    def note(self, fact: str) -> None:
        fact = self._lead + fact
        self._working.facts.append(f"{fact[0].upper()}{fact[1:]}.")

    def worth_asking_if(self, condition: object) -> None:
        self._working.dull |= not condition

    def what_if(self, entries: Iterable[Entry], until: int) -> "View":
        """The same start with other entries, replayed to the end of `until`."""
        books = Books(self.books.cast, self.books.opening, until, counted=in_effect_order(entries))
        other = View(self.world, books, self._habits, self._audited)
        other._working, other._lead = self._working, "in the what-if, "
        return other

    def closing(self, variable: Variable, name: str, time: int) -> Any:
        """One value at the end of a period, or at the opening if `time` is 0."""
        value = self.replay.closings(variable.name, name)[time]
        moment = f"the end of {self.world.when(time)}" if time else "the opening"
        self.note(f"the {variable.noun} of {name} at {moment} is {value}")
        return value

    def closings(self, measure: Variable, name: str, since: int, until: int) -> dict[int, int]:
        values = self.replay.closings(measure.name, name)
        return {time: values[time] for time in range(since, until + 1)}

    def extreme(self, measure: Variable, name: str, since: int, until: int, lowest: bool = False) -> tuple[int, int]:
        """When the closing figure is highest or lowest in a span, and that figure."""
        values = self.closings(measure, name, since, until)
        self.worth_asking_if(len(set(values.values())) > 1)
        time = self.ranked(values, lowest)[0]
        return time, self.closing(measure, name, time)

    def standings(self, measure: Variable, time: int) -> dict[str, int]:
        """Everyone's closing figure, in the order of the opening position."""
        return {name: self.closing(measure, name, time) for name in self.books.cast[measure.of]}

    def net_change(self, measure: Variable, name: str, since: int, until: int) -> int:
        before = self.closing(measure, name, since - 1)
        return int(self.closing(measure, name, until) - before)

    def steps(self, measure: Variable, name: str) -> list[Change]:
        """The changes that entries make, which leaves out those at the end of a period."""
        return [change for change in self.replay.changes(measure.name, name) if change.number]

    def entries(self, event: EventType, since: int = 1, until: int | None = None) -> list[Entry]:
        last = until or self.books.horizon
        return [entry for entry in self.books.counted if entry.type is event and since <= entry.time <= last]

    def entries_of(self, q: Question, name: str) -> list[Entry]:
        """The question's events in which `name` fills its role."""
        return [entry for entry in self.entries(q.event) if entry.get(q.role.name) == name]

    def entry(self, number: int) -> Entry:
        if number not in self.by_number:
            raise NoAnswer
        return self.by_number[number]

    def total(self, q: Question, entries: list[Entry], which: str) -> int:
        """The sum of the question's field over some entries, which are described as `which`."""
        total: int = sum(entry.get(q.field.name) for entry in entries)
        self.note(f"the number of {q.event.plural} {which} is {len(entries)}")
        self.note(f"the total {q.field.noun} of the {q.event.plural} {which} is {total}")
        return total

    def ranked(self, values: dict[Key, int], lowest: bool = False) -> list[Key]:
        """The keys from highest to lowest, or the other way. Equals keep their order."""
        if not values:
            raise NoAnswer
        keys = reversed(values) if self._habits.ties_reversed else iter(values)
        return sorted(keys, key=values.__getitem__, reverse=lowest == self._habits.ranking_reversed)

    def winner(self, values: dict[str, int]) -> Parts:
        """The highest of some values, and its lead over the next."""
        first, second, *_ = self.ranked(values)
        return first, abs(values[first] - values[second])
