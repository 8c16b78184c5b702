"""A world running forwards, from which the writer draws what really happened and what might have."""

import math
from bisect import bisect
from itertools import accumulate
from random import Random
from typing import Any

from sparring.protocols.history.simulator.replay import Entry
from sparring.protocols.history.simulator.world import NUMBER, RECORD, Cast, ContractError, Field, Opening, World

_SHORTEST, _LONGEST = 7, 1200  # casts grow between these sizes
_DRAWS = 300


def draw_start(world: World, size: int, rng: Random) -> tuple[Cast, Opening]:
    """Who is in play in a history of `size` records, and how they start."""
    growth = min(1.0, max(0.0, math.log(size / _SHORTEST, _LONGEST / _SHORTEST)))
    cast = {}
    for noun, kind in world.kinds.items():
        fewest, most = kind.cast
        cast[noun] = rng.sample(kind.names, fewest + round(growth * (most - fewest)))
    opening = {
        name: {entity: _draw_value(variable.start, rng) for entity in cast[variable.of]}
        for name, variable in world.variables.items()
    }
    if world.prepare:
        world.prepare(cast, opening, rng)
    return cast, opening


def _draw_value(start: Any, rng: Random) -> Any:
    if isinstance(start, tuple):
        return rng.randint(*start)
    return rng.choice(start) if isinstance(start, list) else start


class Simulation:
    """Draws events whose guards hold now. Only those that are passed to `apply` happen."""

    def __init__(self, world: World, cast: Cast, opening: Opening, rng: Random) -> None:
        self._types, self._bounds, self._rng = world.events, list(accumulate(world.weights)), rng
        copied = {name: dict(values) for name, values in opening.items()}
        self._state = world.state({kind: list(names) for kind, names in cast.items()}, copied)
        self._state.now = 1

    def next_period(self) -> None:
        if hasattr(self._state, "close"):
            self._state.close()
        self._state.now += 1

    def draw(self, number: int) -> Entry:
        state, rng, bounds = self._state, self._rng, self._bounds
        state.record = number
        for _ in range(_DRAWS):
            chosen = self._types[bisect(bounds, rng.random() * bounds[-1])]
            event = chosen.build.draw(state, rng)
            if event is not None and event.guard(state):
                return Entry(number, state.now, chosen, event)
        raise ContractError(f"the world is stuck: {_DRAWS} draws in a row failed in the state {vars(state)!r:.600}")

    def apply(self, entry: Entry) -> None:
        entry.event.apply(self._state)

    def slips(self, entry: Entry, wanted: int) -> tuple[Field | None, list[Any]]:
        """One detail of the entry, and up to `wanted` wrong values that someone could believably have written."""
        rng = self._rng
        details = [field for field in entry.type.fields if field.holds != RECORD] + 2 * entry.type.figures
        for _ in range(3 if details else 0):
            field, wrong = rng.choice(details), list[Any]()
            for attempt in range(wanted + 2):
                value = self._other_value(entry, field, nudge=attempt % 2 == 1)
                if value not in (None, entry.get(field.name), *wrong) and self._allows(entry, field, value):
                    wrong.append(value)
                    if len(wrong) == wanted:
                        break
            if wrong:
                return field, wrong
        return None, []

    def _other_value(self, entry: Entry, field: Field, nudge: bool) -> Any:
        if nudge and field.holds == NUMBER and entry.get(field.name) > 3:
            return self._rng.randrange(entry.get(field.name) // 2, entry.get(field.name))
        return getattr(entry.type.build.draw(self._state, self._rng), field.name, None)

    def _allows(self, entry: Entry, field: Field, value: object) -> bool:
        return bool(entry.changed(field.name, value).event.guard(self._state))
