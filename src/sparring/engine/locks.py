"""Refuses a change that would alter requests already paid for."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sparring.engine.config import Config
from sparring.engine.journal import Journal, Scope
from sparring.errors import InputError
from sparring.models.secret_finding import hidden, hidden_like
from sparring.text import digest, fingerprint, shorten

Locked = dict[str, dict[str, Any]]
DIGESTS = "digests"  # the key of the journal's `meta`


class Lock(NamedTuple):
    """Settings that bind once a call depends on them: any call, or one of this model, stage or scope.

    With `on_records` they bind once the run has a record, which suits work that makes no call, such as training.
    """

    prefix: str
    values: dict[str, Any]
    model: str | None = None
    stage: str | None = None
    scope: Scope | None = None
    on_records: bool = False

    @property
    def key(self) -> str:
        return json.dumps([self.prefix, self.model, self.stage, self.scope])


def content(text: str) -> dict[str, str]:
    """Pins a text that is too long to show."""
    return {"fingerprint": fingerprint(text)}


def common_locks(config: Config) -> Iterator[Lock]:
    yield Lock("", {"seed": config.seed})
    for model, name in config.names.items():
        yield Lock(f"models.{name}.", config.models[name].locked(), model=model)


def updated_locks(journal: Journal, locks: Iterable[Lock]) -> Locked:
    """The locks to store. Those of models that have left stay, in case they come back."""
    stored = {key: _without_secrets(key, values) for key, values in (journal.meta("pins", Locked) or {}).items()}
    paid = journal.paid_stages()
    changes = []
    for lock in locks:
        now = json.loads(json.dumps(lock.values))
        before = hidden_like(stored.get(lock.key, now), now)
        now = hidden_like(now, before)
        # A model's unset settings are absent. Elsewhere, an absent one is newer than the run.
        keys = before.keys() | now.keys() if lock.model else before.keys() & now.keys()
        changed = [key for key in sorted(keys) if before.get(key) != now.get(key)]
        if changed and _binds(journal, lock, paid):
            changes += [f"{lock.prefix}{key} {_change(before.get(key), now.get(key))}" for key in changed]
        stored[lock.key] = now if lock.model else before | now
    if changes:
        raise InputError(
            f"{journal.folder}: this would alter requests that are already paid for: {'; '.join(changes)}. "
            "Change it back, or use another --out."
        )
    return stored


def model_digests(journal: Journal, locks: Locked) -> dict[str, bytes]:
    """By model, the digest from which its requests' digests start. `locks` are those about to be stored.

    A model that has been paid for keeps its digest, so its replies are still found after a key in its options changes.
    """
    paid = {model for model, _ in journal.paid_stages()}
    kept = {model: each for model, each in (journal.meta(DIGESTS, dict[str, bytes]) or {}).items() if model in paid}
    earlier = {key: values for key, values in (journal.meta("pins", Locked) or {}).items() if _model_of(key) in paid}
    return {
        model: kept.get(model) or digest(json.dumps(values, sort_keys=True).encode())
        for key, values in (locks | earlier).items()
        if (model := _model_of(key))
    }


def stored_digests(journal: Journal) -> dict[str, bytes]:
    """`model_digests` as the run's last execution had them."""
    return model_digests(journal, journal.meta("pins", Locked) or {})


def holds_secrets(journal: Journal) -> bool:
    """Whether a run has secrets in clear among its settings, as Sparring 0.1.0 stored them."""
    config, locks = journal.meta("config", Config), journal.meta("pins", Locked) or {}
    in_config = config is not None and any(spec.secrets() for spec in config.models.values())
    return in_config or any(_without_secrets(key, values) != values for key, values in locks.items())


def _model_of(key: str) -> str | None:
    model: str | None = json.loads(key)[1]
    return model


def _without_secrets(key: str, values: dict[str, Any]) -> dict[str, Any]:
    return values | {"options": hidden(values["options"])} if _model_of(key) and "options" in values else values


def _binds(journal: Journal, lock: Lock, paid: set[tuple[str, str]]) -> bool:
    if lock.on_records:
        return journal.has_records()
    if lock.scope is not None:
        return bool(journal.calls_under(lock.scope))
    return any(lock.model in (None, model) and lock.stage in (None, stage) for model, stage in paid)


def _change(before: object, now: object) -> str:
    if isinstance(now, dict) and now.keys() == {"fingerprint"}:
        return "has changed"
    was, is_now = ("unset" if value is None else shorten(json.dumps(value), 80) for value in (before, now))
    return f"was {was} and is now {is_now}"
