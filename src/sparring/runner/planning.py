"""Turns what the user asked for, and what the run folder already holds, into a job."""

import itertools
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from sparring import files, schema
from sparring.engine.config import Config, Job, Wishes, missing_secret, model_name
from sparring.engine.earlier_cap import EarlierCap, earlier_cap
from sparring.engine.journal import FILE_NAME, Journal
from sparring.engine.players import Player, make_players
from sparring.errors import InputError, suggestion
from sparring.estimate.fitting import Fit, fit, shortfall
from sparring.estimate.outlook import Outlook
from sparring.estimate.pilot import Pilot, measure
from sparring.models.provider import Site
from sparring.models.python import with_revisions
from sparring.protocols.base import Protocol, load_protocol
from sparring.protocols.registry import PROTOCOLS
from sparring.protocols.scale import Scale, Sizes
from sparring.runner.stored import Origin, StoredRun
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
    tell: Callable[[str], None] | None = None  # hears how the budget bears on the run, before anything is spent
    declared: Protocol[Any, Any] | None = None  # the protocol itself, where it is not to be found by its name

    @property
    def folder(self) -> Path:
        named = isinstance(self.config, str | os.PathLike)
        return self.out or Path("runs", Path(self.config).stem if named else self.protocol)


@dataclass(frozen=True)
class Plan:
    """A validated job. Nothing has been called or written. Only the `players` hold the config's secrets."""

    protocol: Protocol[Any, Any]
    job: Job[Any, Any]
    origin: Origin
    players: dict[str, Player]
    base: Path
    from_file: bool
    secrets_from: str  # the config file that has them, from `base`
    pilot: Pilot = field(default_factory=Pilot)
    warnings: Sequence[str] = ()

    def outlook(self, scale: Scale) -> Outlook:
        return Outlook(self.protocol, scale, self.job, self.players, self.pilot)


def read_pilot(folder: Path, protocol_name: str) -> Pilot:
    with Journal.read(folder) as journal:
        _, protocol, job, _ = stored = StoredRun.of(journal)
        if job.config.protocol != protocol_name or (scale := protocol.scale) is None:
            raise InputError(f"{folder}: holds a '{job.config.protocol}' run, which is no pilot for '{protocol_name}'.")
        return measure(protocol, scale, stored.results())


def stored_wishes(journal: Journal, stored: Config) -> Wishes:
    """The config of a run's last execution. Sizes that a budget chose are left open, as they were."""
    table, origin = stored.as_table(), journal.meta("origin", Origin)
    if origin and origin.uncut and (scale := load_protocol(stored.protocol).scale):
        chosen = [key for key in scale.keys if stored.settings.get(key) == origin.defaults.get(key)]
        table[stored.protocol] = {key: value for key, value in table[stored.protocol].items() if key not in chosen}
    base = (journal.folder / (journal.meta("base", str) or ".")).resolve()
    wishes = Wishes(table, f"the config stored in {journal.folder}", base, bool(journal.meta("from_file", bool)))
    wishes.restore_secrets(journal.meta("secrets_from", str) or "")
    return wishes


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
        wishes = stored_wishes(journal, stored)
        # A model that never answered may be the very mistake that this command mends.
        kept = {name: spec for name, spec in wishes.table["models"].items() if name in paid or not order.models}
        wishes.table["models"] = kept
    wishes.add_models(order.models, order.base_url)
    return wishes


def make_plan(order: Order, journal: Journal | None, dry: bool = False) -> Plan:
    """A dry plan needs no API key."""
    protocol = order.declared or load_protocol(order.protocol)
    stored = StoredRun.of(journal) if journal and journal.meta("origin", Origin) else None
    earlier, origin = (stored.job, stored.origin) if stored else (None, None)
    if stored and (stored.protocol.name, stored.protocol.replayed) != (protocol.name, protocol.replayed):
        namesake = " of another protocol with that name" * (stored.protocol.name == protocol.name)
        raise InputError(f"{order.folder}: holds a '{stored.protocol.name}' run{namesake}. Use another --out.")

    wishes = _wishes(order, journal, earlier.config if earlier else None)
    for assignment in order.overrides:
        wishes.override(assignment, [f"{order.protocol}.{key}" for key in protocol.paths])
    if order.budget is not None:
        wishes.table["budget"] = order.budget
    pilot = named_pilot(wishes)
    # Until something is paid for, there is nothing to stay true to.
    begun = origin if journal and journal.paid_stages() else None
    scale, own = protocol.scale, wishes.resolve(order.protocol, PROTOCOLS.targets()).settings
    is_open = bool(scale and not scale.fixed_by(own) and own.get("preset") != "published")
    # Sources are read for the uncut sizes, so that they hold all that the run may grow to.
    uncut = msgspec.structs.replace(begun, defaults=begun.defaults | begun.uncut) if begun and is_open else begun
    # 0.1.0 capped only some of the players, so its cap is not one to keep.
    cap = earlier_cap(journal, earlier.config) if journal and earlier and begun and begun.release != "0.1.0" else None
    plan = plan_of(protocol, order, wishes, uncut, earlier, dry, cap)
    if not dry:
        _require_secrets(plan, {model for model, _ in journal.paid_stages()} if journal else set(), wishes.origin)

    if pilot and (dry or (plan.job.config.budget is not None and not begun)):
        plan = _with_pilot(plan, pilot)
    if scale and not begun:
        plan = _sized(plan, scale) if is_open else _warned(plan, shortfall(plan.outlook(scale)))
    elif scale and is_open and journal and earlier and begun and begun.uncut:
        plan = _sized_again(plan, scale, journal, earlier, begun)
    elif scale and begun and begun.uncut and scale.sizes(plan.job).items() - begun.defaults.items():
        plan = replace(plan, origin=msgspec.structs.replace(plan.origin, sizing=""))  # the user has named others
    if order.tell:
        for line in filter(None, [plan.origin.sizing, *(f"warning: {warning}" for warning in plan.warnings)]):
            order.tell(line)
    return plan


def _require_secrets(plan: Plan, paid: set[str], place: str) -> None:
    """A model that has stored replies may need no call, and is stopped only when it does."""
    for model, name in plan.job.config.names.items():
        if model not in paid and (lack := missing_secret(name, plan.players[model].spec)):
            raise InputError(f"{place}: {lack}")


def named_pilot(wishes: Wishes) -> Path | None:
    """Takes `pilot` out of the config. It informs estimates, and is no part of the job."""
    if not isinstance(named := wishes.table.pop("pilot", ""), str) or "\0" in named:
        raise InputError(f"{wishes.origin}: pilot: expected the path of a run folder.")
    return wishes.base / Path(named).expanduser() if named else None


def _with_pilot(plan: Plan, folder: Path) -> Plan:
    """A config must still run when its pilot has gone."""
    try:
        return replace(plan, pilot=read_pilot(folder, plan.job.config.protocol))
    except InputError as error:
        return _warned(plan, f"pilot: {error} The estimates rest on assumptions instead.")


def _warned(plan: Plan, warning: str) -> Plan:
    return replace(plan, warnings=[*plan.warnings, warning]) if warning else plan


def _sized(plan: Plan, scale: Scale) -> Plan:
    return _cut(plan, scale, fit(plan.outlook(scale)))


def _sized_again(plan: Plan, scale: Scale, journal: Journal, earlier: Job[Any, Any], begun: Origin) -> Plan:
    """Only a raised budget changes the sizes, and by then the run is its own best pilot."""
    sizes = {key: begun.defaults[key] for key in begun.uncut}
    was, now = (math.inf if job.config.budget is None else job.config.budget for job in (earlier, plan.job))
    if now <= was or sizes.keys() != scale.sizes(plan.job).keys():
        return replace(plan, job=scale.changed(plan.job, sizes), origin=_with_sizes(plan.origin, sizes))
    plan = replace(plan, pilot=measure(plan.protocol, scale, StoredRun.of(journal).results()))
    return _cut(plan, scale, fit(plan.outlook(scale), floor=sizes))


def _cut(plan: Plan, scale: Scale, found: Fit) -> Plan:
    if not found.sentence:
        return _warned(replace(plan, origin=msgspec.structs.replace(plan.origin, sizing="", uncut={})), found.warning)
    origin = msgspec.structs.replace(plan.origin, sizing=found.sentence, uncut=scale.sizes(plan.job))
    return replace(plan, job=scale.changed(plan.job, found.sizes), origin=_with_sizes(origin, found.sizes))


def _with_sizes(origin: Origin, sizes: Sizes) -> Origin:
    return msgspec.structs.replace(origin, defaults=origin.defaults | sizes)


def _origin(protocol: Protocol[Any, Any], order: Order, config: Config, place: str, begun: Origin | None) -> Origin:
    if not protocol.replayed:  # a function's defaults are its author's to change
        return Origin(begun.release if begun else __version__, protocol.rules, {}, {})
    preset = config.settings.get("preset", "default")
    presets = {"default": {}, **protocol.presets}
    if not isinstance(preset, str) or preset not in presets:
        raise InputError(f"{place}: {order.protocol}.preset: unknown. {suggestion(str(preset), presets)}")
    defaults = {**msgspec.to_builtins(protocol.settings()), **presets[preset]}
    defaults |= {"preset": preset} if "preset" in defaults else {}
    templates = protocol.templates()
    if begun is None:
        return Origin(
            __version__,
            protocol.rules,
            {**defaults, **(protocol.old.chosen_defaults(config) if protocol.old else {})},
            templates,
        )
    if begun.defaults.get("preset", preset) != preset:
        was = f"{order.protocol}.preset was '{begun.defaults['preset']}' and is now '{preset}'"
        raise InputError(f"{order.folder}: {was}, which would alter requests already paid for. Use another --out.")
    return msgspec.structs.replace(begun, defaults=defaults | begun.defaults, templates=templates | begun.templates)


def plan_of(
    protocol: Protocol[Any, Any],
    order: Order,
    wishes: Wishes,
    begun: Origin | None,
    earlier: Job[Any, Any] | None,
    dry: bool,
    cap: EarlierCap | None = None,
) -> Plan:
    """The job as it is wished for, whatever it costs. `begun`, `earlier` and `cap` are those of a stored run."""
    config = wishes.resolve(order.protocol, PROTOCOLS.targets())
    origin = _origin(protocol, order, config, wishes.origin, begun)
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
    private = [order.folder, *named, *beside]
    if wishes.secrets_file and wishes.secrets_file.is_file():  # the config may hold other models' secrets
        private.append(wishes.secrets_file)
    site = Site(wishes.base, tuple(path.resolve() for path in private), not dry, own, wishes.functions)
    try:
        config.models = with_revisions(config.models, site)
        players = make_players(config, site, cap)
        for (model, name), need in itertools.product(config.names.items(), protocol.needs):
            players[model].require(name, need)
    except InputError as error:
        raise InputError(f"{wishes.origin}: {error}") from None
    config = config.without_secrets(earlier.config if earlier else None)
    _check_baselines(protocol, config)
    read, kept = protocol.read_sources, earlier.sources if earlier and begun else None
    job = Job(config, settings, read(config, settings, wishes.base, kept) if read else None)
    secrets_from = files.relative(wishes.secrets_file.resolve(), wishes.base.resolve()) if wishes.secrets_file else ""
    return Plan(protocol, job, origin, players, wishes.base, wishes.from_file, secrets_from)


def _check_baselines(protocol: Protocol[Any, Any], config: Config) -> None:
    for name in map(config.names.__getitem__, config.programs):
        try:
            if protocol.baseline:
                protocol.baseline(config.models[name].remote_name)
            elif not protocol.old:
                raise InputError(f"'{protocol.name}' has no baseline programs. Name a model.")
        except InputError as error:
            raise InputError(f"models.{name}: {error}") from None
