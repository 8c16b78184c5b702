"""The questions that one world asks about its own mechanism."""

from collections.abc import Callable
from typing import Any

from sparring.protocols.history.simulator.question import NoAnswer, Operator, Parts, Question
from sparring.protocols.history.simulator.view import View
from sparring.protocols.history.simulator.world import ContractError


def own_operator(function: Callable[..., Any], wording: str, spec: dict[str, Any], slots: dict[str, str]) -> Operator:
    """`slots` says which attribute of a Question holds each of the function's parameters."""
    name, form = function.__name__, spec["form"]

    def answer(view: View, q: Question) -> Parts:
        parts = function(view.state_at(q.time), **{key: getattr(q, slot) for key, slot in slots.items()})
        if parts is None:
            raise NoAnswer
        if not isinstance(parts, tuple) or len(parts) != len(form.split(", ")) or type(parts[-1]) is not int:
            raise ContractError(f"{name} returns {parts!r}, which is no tuple ({form}) that ends in an int")
        return parts

    wording = wording.format(time="{time}", **{key: f"{{{slot}}}" for key, slot in slots.items()})
    draws = {slot: spec[key] for key, slot in slots.items()}
    return Operator(name, spec["family"], (wording,), form, "counted", answer, frozenset({"time"}), draws)
