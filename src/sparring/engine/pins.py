"""Refuses a change that would alter requests already paid for."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sparring.engine.config import Config
from sparring.engine.journal import Journal, Scope
from sparring.errors import InputError
from sparring.models.secret_finding import hidden, hidden_like
from sparring.text import digest, fingerprint, shorten

Pinned = dict[str, dict[str, Any]]
DIGESTS = "digests"  # the key of the journal's `meta`


class Pin(NamedTuple):
    """Settings that bind once a call depends on them: any call, or one of this model, stage or scope."""

    prefix: str
    values: dict[str, Any]
    model: str | None = None
    stage: str | None = None
    scope: Scope | None = None

    @property
    def key(self) -> str:
        return json.dumps([self.prefix, self.model, self.stage, self.scope])


def content(text: str) -> dict[str, str]:
    """Pins a text that is too long to show."""
    return {"fingerprint": fingerprint(text)}


def common_pins(config: Config) -> Iterator[Pin]:
    yield Pin("", {"seed": config.seed})
    for model, name in config.names.items():
        yield Pin(f"models.{name}.", config.models[name].pinned(), model=model)


def updated_pins(journal: Journal, pins: Iterable[Pin]) -> Pinned:
    """The pins to store. Those of models that have left stay, in case they come back."""
    stored = {key: _without_secrets(key, values) for key, values in (journal.meta("pins", Pinned) or {}).items()}
    paid = journal.paid_stages()
    changes = []
    for pin in pins:
        now = json.loads(json.dumps(pin.values))
        before = hidden_like(stored.get(pin.key, now), now)
        now = hidden_like(now, before)
        # A model's unset settings are absent. Elsewhere, an absent one is newer than the run.
        keys = before.keys() | now.keys() if pin.model else before.keys() & now.keys()
        changed = [key for key in sorted(keys) if before.get(key) != now.get(key)]
        if changed and _binds(journal, pin, paid):
            changes += [f"{pin.prefix}{key} {_change(before.get(key), now.get(key))}" for key in changed]
        stored[pin.key] = now if pin.model else before | now
    if changes:
        raise InputError(
            f"{journal.folder}: this would alter requests that are already paid for: {'; '.join(changes)}. "
            "Change it back, or use another --out."
        )
    return stored


def model_digests(journal: Journal, pins: Pinned) -> dict[str, bytes]:
    """By model, the digest from which its requests' digests start. `pins` are those about to be stored.

    A model that has been paid for keeps its digest, so its replies are still found after a key in its options changes.
    """
    paid = {model for model, _ in journal.paid_stages()}
    kept = {model: each for model, each in (journal.meta(DIGESTS, dict[str, bytes]) or {}).items() if model in paid}
    earlier = {key: values for key, values in (journal.meta("pins", Pinned) or {}).items() if _model_of(key) in paid}
    return {
        model: kept.get(model) or digest(json.dumps(values, sort_keys=True).encode())
        for key, values in (pins | earlier).items()
        if (model := _model_of(key))
    }


def holds_secrets(journal: Journal) -> bool:
    """Whether a run has secrets in clear among its settings, as Sparring 0.1.0 stored them."""
    config, pins = journal.meta("config", Config), journal.meta("pins", Pinned) or {}
    in_config = config is not None and any(spec.secrets() for spec in config.models.values())
    return in_config or any(_without_secrets(key, values) != values for key, values in pins.items())


def _model_of(key: str) -> str | None:
    model: str | None = json.loads(key)[1]
    return model


def _without_secrets(key: str, values: dict[str, Any]) -> dict[str, Any]:
    return values | {"options": hidden(values["options"])} if _model_of(key) and "options" in values else values


def _binds(journal: Journal, pin: Pin, paid: set[tuple[str, str]]) -> bool:
    if pin.scope is not None:
        return bool(journal.calls_under(pin.scope))
    return any(pin.model in (None, model) and pin.stage in (None, stage) for model, stage in paid)


def _change(before: object, now: object) -> str:
    if isinstance(now, dict) and now.keys() == {"fingerprint"}:
        return "has changed"
    was, is_now = ("unset" if value is None else shorten(json.dumps(value), 80) for value in (before, now))
    return f"was {was} and is now {is_now}"
