"""Turns what the user asked for, and what the run folder already holds, into a job."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from sparring import schema
from sparring.engine.config import Config, Wishes, model_name
from sparring.engine.journal import FILE_NAME, Journal
from sparring.engine.players import Player, make_players
from sparring.engine.prompts import read_templates
from sparring.errors import InputError, suggestion
from sparring.models.provider import Site
from sparring.protocols.base import Job, Protocol, load_protocol
from sparring.protocols.registry import PROTOCOLS
from sparring.version import __version__


@dataclass(frozen=True)
class Order:
    """A command line, or a call of `sparring.run`."""

    protocol: str
    config: Any = None  # a path or a mapping
    out: Path | None = None
    models: Sequence[str] = ()
    overrides: Sequence[str] = ()
    budget: float | None = None
    base_url: str | None = None
    executor: str = "local"

    @property
    def folder(self) -> Path:
        named = isinstance(self.config, str | os.PathLike)
        return self.out or Path("runs", Path(self.config).stem if named else self.protocol)


class Origin(msgspec.Struct):
    """What a run keeps from the release that started it, whatever later releases would choose."""

    release: str
    rules: int
    defaults: dict[str, Any]
    templates: dict[str, str]
    sizing: str = ""  # how the defaults were cut down to fit a budget


@dataclass(frozen=True)
class Plan:
    """A validated job. Nothing has been called or written."""

    protocol: Protocol[Any, Any]
    job: Job[Any, Any]
    origin: Origin
    players: dict[str, Player]
    base: Path
    from_file: bool


def stored_job(journal: Journal) -> tuple[Protocol[Any, Any], Job[Any, Any]]:
    """The job of a run's last execution."""
    config, origin = journal.meta("config", Config), journal.meta("origin", Origin)
    if config is None or origin is None:
        raise InputError(f"{journal.folder}: this run stopped before it began. Run its command again.")
    protocol = load_protocol(config.protocol)
    if origin.rules > protocol.rules:
        raise InputError(f"{journal.folder}: made by Sparring {origin.release}, under newer rules. Upgrade to open it.")
    settings = msgspec.convert(config.settings, protocol.settings)
    return protocol, Job(config, settings, journal.meta("sources", protocol.sources))


def _wishes(order: Order, journal: Journal | None, stored: Config | None) -> Wishes:
    """With no config file, flags that cannot be the whole story add to the stored config, and so drop nothing."""
    wishes = Wishes(origin="the command line") if order.config is None else Wishes.read(order.config)
    if order.config is not None or journal is None or stored is None:
        wishes.add_models(order.models, order.base_url)
        return wishes
    paid = {stored.names[model] for model, _ in journal.paid_stages() if model in stored.names}
    left_out = paid - {model_name(text) for text in order.models}
    if order.models and left_out and order.out is None:
        cause = f"holds a run with {', '.join(sorted(left_out))}"
        raise InputError(f"{order.folder}: {cause}. Name it with --out to add models to it, or use another --out.")
    if not order.models or left_out or (paid and journal.meta("from_file", bool)):
        base = (order.folder / (journal.meta("base", str) or ".")).resolve()
        wishes = Wishes(
            stored.as_table(), f"the config stored in {order.folder}", base, bool(journal.meta("from_file", bool))
        )
        # A model that never answered may be the very mistake that this command mends.
        kept = {name: spec for name, spec in wishes.table["models"].items() if name in paid or not order.models}
        wishes.table["models"] = kept
    wishes.add_models(order.models, order.base_url)
    return wishes


def make_plan(order: Order, journal: Journal | None, dry: bool = False) -> Plan:
    """A dry plan needs no API key."""
    protocol = load_protocol(order.protocol)
    origin = journal.meta("origin", Origin) if journal else None
    earlier = stored_job(journal)[1] if journal and origin else None
    if earlier and earlier.config.protocol != order.protocol:
        raise InputError(f"{order.folder}: holds a '{earlier.config.protocol}' run. Use another --out.")

    wishes = _wishes(order, journal, earlier.config if earlier else None)
    for assignment in order.overrides:
        wishes.override(assignment, [f"{order.protocol}.{key}" for key in protocol.paths])
    if order.budget is not None:
        wishes.table["budget"] = order.budget
    config = wishes.resolve(order.protocol, PROTOCOLS.targets())

    preset = config.settings.get("preset", "default")
    presets = {"default": {}, **protocol.presets}
    if not isinstance(preset, str) or preset not in presets:
        raise InputError(f"{wishes.origin}: {order.protocol}.preset: unknown. {suggestion(str(preset), presets)}")
    defaults = {**msgspec.to_builtins(protocol.settings()), **presets[preset], "preset": preset}
    templates = read_templates(protocol.folder / "prompts")
    # Until something is paid for, there is nothing to stay true to.
    if journal and origin and journal.paid_stages():
        if origin.defaults["preset"] != preset:
            was = f"{order.protocol}.preset was '{origin.defaults['preset']}' and is now '{preset}'"
            raise InputError(f"{order.folder}: {was}, which would alter requests already paid for. Use another --out.")
        origin = Origin(origin.release, origin.rules, defaults | origin.defaults, templates | origin.templates)
    else:
        origin = Origin(__version__, protocol.rules, defaults, templates)
    settings = schema.convert(origin.defaults | config.settings, protocol.settings, wishes.origin, order.protocol)
    config = msgspec.structs.replace(config, settings=msgspec.to_builtins(settings))

    named = [wishes.base / Path(value).expanduser() for value in protocol.named_files(settings)]
    own = order.folder.resolve()
    if inside := [
        path for path in named if path.resolve() == own or path.resolve().is_relative_to(own / "environments")
    ]:
        raise InputError(f"{inside[0]}: this run writes there, so it cannot also read from there. Use another --out.")
    # A run beside this one, such as the older one of a comparison, holds the same tasks.
    beside = [path.parent for path in order.folder.parent.glob(f"*/{FILE_NAME}")]
    site = Site(wishes.base, tuple(path.resolve() for path in [order.folder, *named, *beside]), needs_keys=not dry)
    try:
        players = make_players(config, site)
    except InputError as error:
        raise InputError(f"{wishes.origin}: {error}") from None
    sources = protocol.read_sources(config, settings, wishes.base, earlier.sources if earlier else None)
    return Plan(protocol, Job(config, settings, sources), origin, players, wishes.base, wishes.from_file)
