"""Draws the details of a question from a history. Each is anchored on an entry, so that there is something to find."""

from functools import cached_property
from random import Random
from typing import Any, TypeVar

from sparring.protocols.history.simulator.question import ORDINALS, NoAnswer, Operator, Question
from sparring.protocols.history.simulator.replay import Entry
from sparring.protocols.history.simulator.view import View
from sparring.protocols.history.simulator.world import Variable

T = TypeVar("T")
_PROFILE_LENGTH = 3


class Asker:
    """Proposes questions of one operator about one history. `deep` ones are about its last part."""

    def __init__(self, view: View, operator: Operator, rng: Random, deep: bool) -> None:
        self.late = view.books.horizon * 9 // 10 if deep else 0
        self.view, self.operator, self.needs, self.rng = view, operator, operator.needs, rng
        self.books, self.imagined = view.books, operator.family == "counterfactual"

    def draw(self) -> Question:
        """Raises NoAnswer if the history offers nothing of the kind."""
        anchor, q = self.pick(self.anchors), Question()
        if "record" in self.needs:
            q.record = anchor.number
        self.draw_times(q, anchor)
        if self.operator.draws:
            self.draw_own(q, self.operator.draws)
        if "event" in self.needs:
            self.draw_event(q, anchor)
        if self.needs & {"measure", "profile"}:
            self.draw_measure(q, anchor)
        if "figure" in self.needs:
            q.figure = self.draw_figure(q, anchor)
        if "nth" in self.needs:
            q.nth = self.pick(list(range(2, min(len(ORDINALS), len(self.view.entries(q.event, q.since))) + 1)))
        return q

    def pick(self, choices: list[T]) -> T:
        if not choices:
            raise NoAnswer
        return self.rng.choice(choices)

    @cached_property
    def anchors(self) -> list[Entry]:
        books, wanted = self.books, self.operator.records
        entries = books.withdrawn + books.asides if wanted in ("invalid", "doubtful") else books.counted
        if wanted == "withdrawn":
            entries = books.withdrawn
        elif wanted == "corrected":
            entries = [entry for entry in entries if entry.event is not books.posted[entry.number].event]
        elif wanted == "doubtful":  # as many that count as that do not
            entries += self.rng.sample(books.counted, min(len(books.counted), max(1, len(entries))))
        if "field" in self.needs:
            entries = [entry for entry in entries if entry.type.figures]
        return [entry for entry in entries if entry.type.roles] if "role" in self.needs else entries

    def draw_times(self, q: Question, anchor: Entry) -> None:
        """Moments lean late and spans lean long, so that a longer history makes for a longer computation."""
        rng, horizon = self.rng, self.books.horizon
        if "time" in self.needs:
            earliest = max(anchor.time if self.imagined else 2, horizon // 2, self.late)
            q.time = horizon if rng.random() < 0.4 else rng.randint(earliest, horizon)
            if self.imagined and rng.random() < 0.5:  # before caps and resets wash the difference out
                q.time = min(q.time, max(earliest, anchor.time + 3))
        if "until" in self.needs:
            q.since = rng.randint(1, (horizon + 1) // 2)
            q.until = rng.randint(min(horizon, max(self.late, q.since + max(1, horizon // 3))), horizon)
        elif "since" in self.needs:
            q.since = anchor.time if self.imagined else rng.randint(1, anchor.time)

    def draw_own(self, q: Question, draws: dict[str, Any]) -> None:
        if "a" in draws:
            q.a = self.pick(self.books.cast[draws["a"]])
        if "b" in draws:
            q.b = self.pick([name for name in self.books.cast[draws["b"]] if name != q.a])
        if "figure" in draws:
            q.figure = self.rng.randint(*draws["figure"])

    def draw_event(self, q: Question, anchor: Entry) -> None:
        q.event = anchor.type
        if "field" in self.needs:
            q.field = self.pick(anchor.type.figures)
        if "role" in self.needs:
            q.role = self.pick(anchor.type.roles)
        if "who" in self.needs:
            q.who = anchor.get(q.role.name)
        if "other" in self.needs:
            q.who, q.other = self.pair(q.who, q.role.holds)

    def draw_measure(self, q: Question, anchor: Entry) -> None:
        measure, name = self.pick(self.affected(anchor))
        if "profile" in self.needs:
            variables = [v for v in self.view.world.variables.values() if v.ask and v.of == measure.of]
            others = [variable for variable in variables if variable is not measure]
            q.profile = [*self.rng.sample(others, min(len(others), _PROFILE_LENGTH - 1)), measure]
        else:
            q.measure = measure
        if "a" in self.needs:
            q.a = name
        if "b" in self.needs:
            q.a, q.b = self.pair(name, measure.of)

    def pair(self, name: str, kind: str) -> list[str]:
        return self.rng.sample([name, self.pick([other for other in self.books.cast[kind] if other != name])], 2)

    def affected(self, anchor: Entry) -> list[tuple[Variable, str]]:
        """The values that the anchor changes, if the question is about it, and otherwise all of them."""
        if anchor.number not in self.view.by_number:
            named = {anchor.get(role.name) for role in anchor.type.roles}
            return [(measure, name) for measure, name in self.values if name in named] or self.values
        if self.imagined or "record" in self.needs:
            return self.effects.get(anchor.number, [])
        return self.values

    @cached_property
    def values(self) -> list[tuple[Variable, str]]:
        return [(measure, name) for measure in self.view.world.measures for name in self.books.cast[measure.of]]

    @cached_property
    def effects(self) -> dict[int, list[tuple[Variable, str]]]:
        found: dict[int, list[tuple[Variable, str]]] = {}
        for measure, name in self.values:
            for step in self.view.steps(measure, name):
                found.setdefault(step.number, []).append((measure, name))
        return found

    def draw_figure(self, q: Question, anchor: Entry) -> int:
        """A believable figure that gives nothing away."""
        if self.imagined:
            return int(self.pick(self.view.entries(q.event)).get(q.field.name))
        if self.operator.family == "locating":
            rises = [step for step in self.view.steps(q.measure, q.a) if step.after > step.before]
            step = self.pick([step for step in rises if step.time >= q.since])
            return self.rng.randrange(step.before, step.after)
        closings = self.view.replay.closings(q.measure.name, q.a)
        truth: int = closings[q.time] if "time" in self.needs else max(closings[q.since : q.until + 1])
        error = self.rng.randint(1, max(12, abs(truth) // 3))
        return truth - error if self.rng.random() < 0.5 and not 0 <= truth < error else truth + error
