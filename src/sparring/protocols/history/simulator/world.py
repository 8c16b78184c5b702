"""A world's declarations, in the form that the rest of the simulator uses."""

from dataclasses import dataclass
from typing import Any

NUMBER, RECORD, WORD = "number", "record", "word"

Cast = dict[str, list[str]]
"""The names in play, for each kind of entity."""
Opening = dict[str, dict[str, Any]]
"""Each variable's first value, for each name."""


class ContractError(Exception):
    """The world does something that the contract does not allow."""


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind of entity. Between `cast[0]` and `cast[1]` of its names are in play, more in longer histories."""

    noun: str
    plural: str
    names: list[str]
    cast: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Variable:
    """A whole number or a word that every entity of one kind has."""

    name: str
    of: str
    noun: str
    start: int | str | tuple[int, int] | list[int] | list[str]
    ask: bool = True

    @property
    def numeric(self) -> bool:
        return isinstance(self.start[0] if isinstance(self.start, tuple | list) else self.start, int)


@dataclass(frozen=True, eq=False)
class Field:
    """One detail of an event. `holds` is NUMBER, RECORD, WORD or a kind of entity; `words` are its values."""

    name: str
    holds: str
    noun: str
    words: list[str]


@dataclass(frozen=True, eq=False)
class EventType:
    """One of the world's event classes, with its wording."""

    build: Any
    noun: str
    plural: str
    rule: str
    fields: list[Field]
    figures: list[Field]
    roles: list[Field]
    references: list[str]
    say: list[str]
    plan: list[str]


@dataclass(frozen=True, eq=False)
class World:
    """All that a world's file declares."""

    theme: str
    setting: str
    rules: list[str]
    speakers: list[str]
    period: str
    kinds: dict[str, Kind]
    variables: dict[str, Variable]
    events: list[EventType]
    weights: list[float]
    phrases: dict[str, list[str]]
    state: Any
    prepare: Any
    operators: dict[str, Any]  # its own, by name

    @property
    def measures(self) -> list[Variable]:
        """The numbers that questions may be about."""
        return [variable for variable in self.variables.values() if variable.ask and variable.numeric]

    def when(self, time: int) -> str:
        """'day 3'."""
        return f"{self.period} {time}"

    @property
    def on(self) -> str:
        """The word before a time: on day 3, but in week 3."""
        return "on" if self.period.endswith(("day", "night")) else "in"
