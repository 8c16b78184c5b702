"""A question, its wording, and the register of operators that answer questions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sparring.protocols.history.simulator.phrases import placeholders
from sparring.protocols.history.simulator.world import EventType, Field, Variable, World

Parts = tuple[int | str, ...]
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
FORMAT = "\nEnd your reply with the answer in the form \\boxed{"


class NoAnswer(Exception):
    """The question has no answer in this history."""


class Step(NamedTuple):
    """One link of a chain: a closing figure, and the entries of which it picks one to strike out."""

    measure: Variable
    name: str
    time: int
    choices: list[int]


class Question:
    """What an operator is asked about. Only the attributes that its wording names are set."""

    measure: Variable
    profile: list[Variable]
    a: str  # a and b have the measure
    b: str
    event: EventType
    field: Field  # a number in the event
    role: Field  # an entity in the event
    who: str  # who and other fill the role
    other: str
    time: int
    since: int
    until: int
    record: int
    figure: int
    nth: int
    steps: list[Step]

    def __init__(self, **details: Any) -> None:
        vars(self).update(details)

    def words(self, world: World) -> dict[str, Any]:
        """What each placeholder stands for."""
        words: dict[str, Any] = {"period": world.period, "on": world.on}
        for name, value in vars(self).items():
            words[name] = world.when(value) if name in ("time", "since", "until") else getattr(value, "noun", value)
        if "measure" in words:
            words |= {"kind": self.measure.of, "kinds": world.kinds[self.measure.of].plural}
        if "profile" in words:
            words["profile"] = ", ".join(variable.noun for variable in self.profile)
        if "event" in words:
            words["events"] = self.event.plural
        if "record" in words:
            words["record"] = f"#{self.record}"
        if "nth" in words:
            words["nth"] = ORDINALS[self.nth - 1]
        return words


@dataclass(frozen=True)
class Operator:
    """One kind of question. `records` names the entries that its {record} is drawn from.

    A world's own question has `draws`: the kind of its {a} and its {b}, and the range of its {figure}.
    """

    name: str
    family: str
    wordings: tuple[str, ...]
    form: str
    records: str
    answer: Callable[[Any, Question], Parts]
    needs: frozenset[str]
    draws: dict[str, Any] | None = None

    def templates(self) -> list[str]:
        """Each wording, with the sentence that states the answer's format."""
        ending = FORMAT.replace("{", "{{") + self.form + "}}, with numbers in digits."
        return [wording + ending for wording in self.wordings]


OPERATORS: dict[str, Operator] = {}


def operator(form: str, *wordings: str, records: str = "counted") -> Callable[[Callable[..., Parts]], Operator]:
    """Register a function under its own name, in the family that its file is named for."""

    def register(answer: Callable[..., Parts]) -> Operator:
        needs = frozenset(name.replace("events", "event") for name in placeholders(wordings[0]))
        family = answer.__module__.rpartition(".")[2]
        OPERATORS[answer.__name__] = Operator(answer.__name__, family, wordings, form, records, answer, needs)
        return OPERATORS[answer.__name__]

    return register


def spelled(parts: Parts) -> str:
    """An answer as one string."""
    return ", ".join(map(str, parts))
