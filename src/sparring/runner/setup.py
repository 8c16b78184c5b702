"""Turns what the user asked for, and what the run folder already holds, into a run that is ready to start."""

import itertools
import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from sparring import schema
from sparring.engine.config import Config, missing_secret
from sparring.engine.earlier_cap import earlier_cap
from sparring.engine.journal import FILE_NAME, Journal
from sparring.engine.players import Player, make_players
from sparring.errors import InputError, suggestion
from sparring.estimate.budget_fit import fit, reasoning_risk, shortfall
from sparring.estimate.design import Design
from sparring.estimate.pilot import Pilot, measure
from sparring.models.provider import RunInfo
from sparring.models.python import with_revisions
from sparring.protocols.base import Protocol, load_protocol
from sparring.protocols.scale import Scale, Sizes
from sparring.runner.arguments import Arguments, RawConfig, model_name, refuse_data
from sparring.runner.precision import PRECISION, Precision
from sparring.runner.stored import CHOICE, Origin, StoredRun
from sparring.version import __version__


@dataclass(frozen=True)
class Setup:
    """A run that is ready to start, with nothing called or written. Only `players` and `raw` hold secrets."""

    protocol: Protocol[Any, Any]
    config: Config
    origin: Origin
    players: dict[str, Player]
    raw: RawConfig
    pilot: Pilot = field(default_factory=Pilot)
    warnings: Sequence[str] = ()
    precision: Precision | None = None

    @property
    def design(self) -> Design:
        return Design(self.protocol, self.config, self.players, self.pilot)


def read_pilot(folder: Path, protocol_name: str) -> Pilot:
    with Journal.read(folder) as journal:
        _, protocol, config, _ = stored = StoredRun.of(journal)
        if config.protocol != protocol_name or (scale := protocol.scale) is None:
            raise InputError(f"{folder}: holds a '{config.protocol}' run, which is no pilot for '{protocol_name}'.")
        return measure(protocol, scale, stored.results())


def stored_raw_config(run: StoredRun) -> RawConfig:
    """The config of a run's last execution. Sizes that a budget chose are left open, as they were."""
    journal, stored, origin = run.journal, run.config, run.origin
    table = stored.as_table()
    if origin.uncut and (scale := run.protocol.scale):
        chosen = [key for key in scale.keys if getattr(stored.settings, key) == origin.defaults.get(key)]
        table[stored.protocol] = {key: value for key, value in table[stored.protocol].items() if key not in chosen}
    if precision := journal.meta(PRECISION, Precision | None):  # type: ignore[arg-type]
        precision.restore(table[stored.protocol])
    return raw_config_in(journal, table)


def raw_config_in(journal: Journal, table: dict[str, Any]) -> RawConfig:
    """A table that a run has stored, with the paths and secrets that its config had."""
    base = (journal.folder / (journal.meta("base", str) or ".")).resolve()
    raw = RawConfig(table, f"the config stored in {journal.folder}", base, bool(journal.meta("from_file", bool)))
    raw.restore_secrets(journal.meta("secrets_from", str) or "")
    return raw


def _read_config(source: Any) -> RawConfig:
    """A run folder stands for the config that it was last run with."""
    if isinstance(source, str | os.PathLike) and Path(source, FILE_NAME).is_file():
        with Journal.read(Path(source)) as journal:
            return stored_raw_config(StoredRun.of(journal))
    return RawConfig.read(source)


def _raw_config(arguments: Arguments, stored: StoredRun | None) -> RawConfig:
    """With no config file, flags that cannot be the whole story add to the stored config, and so drop nothing."""
    raw = RawConfig(origin="the command line") if arguments.config is None else _read_config(arguments.config)
    if arguments.config is not None or stored is None:
        raw.add_models(arguments.models, arguments.base_url)
        return raw
    paid = {name for model, name in stored.config.names.items() if model in stored.paid_models}
    left_out = paid - {model_name(text) for text in arguments.models}
    if arguments.models and left_out and arguments.out is None:
        cause = f"holds a run with {', '.join(sorted(left_out))}"
        raise InputError(f"{arguments.folder}: {cause}. Name it with --out to add models to it, or use another --out.")
    if not arguments.models or left_out or (paid and stored.journal.meta("from_file", bool)):
        raw = stored_raw_config(stored)
        # A model that never answered may be the very mistake that this command mends.
        kept = {name: spec for name, spec in raw.table["models"].items() if name in paid or not arguments.models}
        raw.table["models"] = kept
    raw.add_models(arguments.models, arguments.base_url)
    return raw


def set_up(arguments: Arguments, journal: Journal | None, dry: bool = False) -> Setup:
    """Resolve the config, and size the run to its budget. A dry setup needs no API key."""
    protocol = arguments.declared or load_protocol(arguments.protocol)
    stored = (
        StoredRun.of(journal) if journal and (journal.meta("origin", Origin) or journal.meta(CHOICE, object)) else None
    )
    if stored and (stored.protocol.name, stored.protocol.replayed) != (protocol.name, protocol.replayed):
        namesake = " of another protocol with that name" * (stored.protocol.name == protocol.name)
        raise InputError(f"{arguments.folder}: holds a '{stored.protocol.name}' run{namesake}. Use another --out.")
    refuse_data(arguments.config, protocol)
    raw = _raw_config(arguments, stored)
    raw.apply(arguments, protocol)
    if not raw.from_file and not (stored and stored.has_begun):
        raw.defaults = _small_settings(protocol, raw, in_rounds=bool(arguments.round))
    wanted = raw.take_precision(protocol)
    pilot, setup = raw.take_pilot(), resolve(protocol, raw, arguments.folder, stored, dry)
    if not dry:
        _require_secrets(setup, stored.paid_models if stored else set())
    if raw.defaults:
        sizes = ", ".join(f"{protocol.name}.{key}={json.dumps(value)}" for key, value in raw.defaults.items())
        setup = _warned(setup, f"With no config, these settings are reduced: {sizes}. --set changes them.")
    begun = stored if stored and stored.has_begun else None
    if pilot and (dry or (setup.config.budget is not None and not begun)):
        setup = _with_pilot(setup, pilot)
    if protocol.scale and arguments.round:
        setup = replace(setup, config=protocol.scale.changed(setup.config, arguments.round.stored))
    elif protocol.scale:
        setup = _to_precision(setup, wanted, begun, dry) if wanted else _sized(setup, protocol.scale, begun)
        setup = setup if begun else _warned(setup, reasoning_risk(setup.design))
    if arguments.tell:
        for line in filter(None, [setup.origin.sizing, *(f"warning: {warning}" for warning in setup.warnings)]):
            arguments.tell(line)
    return setup


def _small_settings(protocol: Protocol[Any, Any], raw: RawConfig, in_rounds: bool) -> dict[str, Any]:
    """Those that the user has left open. A budget, a precision, rounds or the user's own tasks take over the sizes."""
    own = raw.table.get(protocol.name, {})
    if not isinstance(own, dict) or own.get("preset", "default") != "default":
        return {}
    sizes = protocol.scale.keys if protocol.scale else ()
    deciding = {"budget", PRECISION, *sizes, *protocol.paths} - protocol.small.keys()
    is_sized = in_rounds or not deciding.isdisjoint([*raw.table, *own])
    return {key: value for key, value in protocol.small.items() if key not in own and not (is_sized and key in sizes)}


def _require_secrets(setup: Setup, paid: set[str]) -> None:
    """A model that has stored replies may need no call, and is stopped only when it does."""
    for model, name in setup.config.names.items():
        if model not in paid and (lack := missing_secret(name, setup.players[model].spec)):
            raise InputError(f"{setup.raw.origin}: {lack}")


def _with_pilot(setup: Setup, folder: Path) -> Setup:
    """A config must still run when its pilot has gone."""
    try:
        return replace(setup, pilot=read_pilot(folder, setup.config.protocol))
    except InputError as error:
        return _warned(setup, f"pilot: {error} The estimates rest on assumptions instead.")


def _warned(setup: Setup, warning: str) -> Setup:
    return replace(setup, warnings=[*setup.warnings, warning]) if warning else setup


def _sized(setup: Setup, scale: Scale, begun: StoredRun | None) -> Setup:
    """Cut the default sizes down to the budget. Once a run has begun, only a raised budget changes them."""
    origin, sizes = setup.origin, scale.sizes(setup.config)
    if not _sizes_are_open(setup.protocol, setup.raw):
        if begun is None:
            return _warned(setup, shortfall(setup.design))
        renamed = origin.uncut and sizes.items() - origin.defaults.items()
        return replace(setup, origin=msgspec.structs.replace(origin, sizing="")) if renamed else setup
    if begun is None:
        found = fit(setup.design)
    elif not (floor := {key: begun.origin.defaults[key] for key in begun.origin.uncut}):
        return setup
    elif _budget(setup.config) <= _budget(begun.config) or floor.keys() != sizes.keys():
        return _with_sizes(setup, scale, floor)
    else:
        setup = replace(setup, pilot=measure(setup.protocol, scale, begun.results()))  # the run is its own best pilot
        found = fit(setup.design, floor)
    origin = msgspec.structs.replace(origin, sizing=found.sentence, uncut=sizes if found.sentence else {})
    setup = _warned(replace(setup, origin=origin), found.warning)
    return _with_sizes(setup, scale, found.sizes) if found.sentence else setup


def _to_precision(setup: Setup, wanted: float, begun: StoredRun | None, dry: bool) -> Setup:
    """The run at its first look, which is never short of an earlier one. A dry run gets the size to expect."""
    design = setup.design
    precision = Precision.of(wanted, setup.protocol, setup.config, setup.raw.table[setup.protocol.name])
    size = precision.expected_end(design) if dry else precision.first
    if begun and (begun.execution.complete or begun.journal.meta(PRECISION, object)):
        size = max(size, min(design.scale.sizes(begun.config)[precision.key], precision.most))
    origin = msgspec.structs.replace(setup.origin, sizing="")
    return replace(setup, config=design.changed({precision.key: size}).config, origin=origin, precision=precision)


def _sizes_are_open(protocol: Protocol[Any, Any], raw: RawConfig) -> bool:
    """Whether the user has left the sizes to the defaults."""
    own = raw.table.get(protocol.name, {})
    return bool(protocol.scale and not protocol.scale.fixed_by(own) and own.get("preset") != "published")


def _budget(config: Config) -> float:
    return math.inf if config.budget is None else config.budget


def _with_sizes(setup: Setup, scale: Scale, sizes: Sizes) -> Setup:
    origin = msgspec.structs.replace(setup.origin, defaults=setup.origin.defaults | sizes)
    return replace(setup, config=scale.changed(setup.config, sizes), origin=origin)


def _origin(protocol: Protocol[Any, Any], folder: Path, config: Config, raw: RawConfig, begun: Origin | None) -> Origin:
    if not protocol.replayed:  # a function's defaults are its author's to change
        return Origin(begun.release if begun else __version__, protocol.rules, {}, {})
    preset = config.settings.get("preset", "default")
    presets = {"default": {}, **protocol.presets}
    if not isinstance(preset, str) or preset not in presets:
        raise InputError(f"{raw.origin}: {protocol.name}.preset: unknown. {suggestion(str(preset), presets)}")
    defaults = {**msgspec.to_builtins(protocol.settings()), **presets[preset], **raw.defaults}
    defaults |= {"preset": preset} if "preset" in defaults else {}
    templates = protocol.templates()
    if begun is None:
        return Origin(__version__, protocol.rules, defaults, templates)
    if begun.defaults.get("preset", preset) != preset:
        was = f"{protocol.name}.preset was '{begun.defaults['preset']}' and is now '{preset}'"
        raise InputError(f"{folder}: {was}, which would alter requests already paid for. Use another --out.")
    return msgspec.structs.replace(begun, defaults=defaults | begun.defaults, templates=templates | begun.templates)


def resolve(protocol: Protocol[Any, Any], raw: RawConfig, folder: Path, stored: StoredRun | None, dry: bool) -> Setup:
    """Validate a config and read the files that it names, whatever the run would cost."""
    config, earlier, cap = raw.validated(protocol.name), stored.config if stored else None, None
    if protocol.own_table:
        config.settings = protocol.own_table(raw.table, raw.origin)
    # Until something is paid for, there is nothing to stay true to.
    if begun := stored.origin if stored and stored.has_begun else None:
        if _sizes_are_open(protocol, raw):  # the sources must hold all that the run may grow to
            begun = msgspec.structs.replace(begun, defaults=begun.defaults | begun.uncut)
        if stored and begun.release != "0.1.0":  # which capped only some of the players
            cap = earlier_cap(stored.journal, stored.config)
    origin = _origin(protocol, folder, config, raw, begun)
    settings = schema.convert(origin.defaults | config.settings, protocol.settings, raw.origin, protocol.name)
    config = msgspec.structs.replace(config, settings=settings)

    named = [raw.base / Path(value).expanduser() for value in protocol.named_files(settings)]
    own = folder.resolve()
    if inside := [
        path for path in named if path.resolve() == own or path.resolve().is_relative_to(own / "environments")
    ]:
        raise InputError(f"{inside[0]}: this run writes there, so it cannot also read from there. Use another --out.")
    # A run beside this one, such as the older one of a comparison, holds the same tasks.
    beside = [path.parent for path in folder.parent.glob(f"*/{FILE_NAME}")]
    private = [folder, *named, *beside]
    if raw.secrets_file and raw.secrets_file.is_file():  # the config may hold other models' secrets
        private.append(raw.secrets_file)
    run_info = RunInfo(raw.base, tuple(path.resolve() for path in private), not dry, own, raw.functions)
    try:
        protocol.check_config(config, settings)
        config.models = with_revisions(config.models, run_info)
        players = make_players(config, run_info, cap)
        for (model, name), need in itertools.product(config.names.items(), protocol.needs):
            players[model].require(name, need)
    except InputError as error:
        raise InputError(f"{raw.origin}: {error}") from None
    config = config.without_secrets(earlier)
    _check_baselines(protocol, config)
    read, kept = protocol.read_sources, earlier.sources if earlier and begun else None
    config.sources = read(config, raw.base, kept) if read else None
    protocol.read_edits(config, folder)
    return Setup(protocol, config, origin, players, raw)


def _check_baselines(protocol: Protocol[Any, Any], config: Config) -> None:
    for name in map(config.names.__getitem__, config.programs):
        try:
            if protocol.baseline is None:
                raise InputError(f"'{protocol.name}' has no baseline programs. Name a model.")
            protocol.baseline(config.models[name].remote_name)
        except InputError as error:
            raise InputError(f"models.{name}: {error}") from None
