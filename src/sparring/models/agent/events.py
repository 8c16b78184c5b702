"""Reads a client's JSON lines, whose shape changes between releases."""

import json
from typing import Any


class Event:
    """A JSON object. A field that is absent, or of another type, reads as empty."""

    def __init__(self, fields: object = None) -> None:
        self.fields: dict[str, Any] = fields if isinstance(fields, dict) else {}
        self.type = self.text("type")

    def __bool__(self) -> bool:
        return bool(self.fields)

    def __getitem__(self, key: str) -> "Event":
        return Event(self.fields.get(key))

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def amount(self, key: str) -> float | None:
        value: Any = self.fields.get(key)
        return float(value) if type(value) in (int, float) and 0 <= value < 2**53 else None

    def count(self, key: str) -> int:
        return int(self.amount(key) or 0)

    def each(self, key: str) -> list["Event"]:
        value = self.fields.get(key)
        return [Event(item) for item in value] if isinstance(value, list) else []


def read_object(text: str) -> Event:
    """The JSON object in the text, or an empty one."""
    try:
        return Event(json.loads(text))
    except (ValueError, RecursionError):
        return Event()


def read_events(output: str) -> list[Event]:
    """Only LF ends a line: U+2028 and its kin arrive raw inside strings. Noise and torn lines are skipped."""
    return [event for event in map(read_object, output.split("\n")) if event.type]


def last(events: list[Event], *types: str) -> Event:
    """The last event of these types, or an empty one."""
    return next((event for event in reversed(events) if event.type in types), Event())
