"""Turns the command line, the config and what the folder holds into a choice, with every part validated."""

import copy
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sparring import files, schema
from sparring.choose.records import Choice, ChooseSettings, Part
from sparring.engine.config import CommonSettings
from sparring.engine.journal import FILE_NAME, Journal
from sparring.errors import InputError, suggestion
from sparring.protocols.base import Protocol, load_protocol
from sparring.protocols.registry import PROTOCOLS
from sparring.runner.arguments import Arguments, RawConfig, Round, model_name, refuse_data
from sparring.runner.estimating import dry_setup
from sparring.runner.precision import PRECISION
from sparring.runner.setup import Setup, raw_config_in
from sparring.runner.stored import CHOICE, Origin
from sparring.stats.selection import FEWEST_IN_A_STRATUM, FIRST_UNITS
from sparring.text import slug

_FIRST_ROUND_SHARE = 0.4  # of the budget, by the estimates


class Ready(NamedTuple):
    """A part that is ready to start. Give its `arguments` a round to play."""

    arguments: Arguments
    setup: Setup


class Plan(NamedTuple):
    choice: Choice
    raw: RawConfig
    ready: dict[str, Ready]  # by the part's name


class _Entry(NamedTuple):
    """One of `on`: its protocol's table, and the models of its own config that this table gives a role."""

    protocol: Protocol[Any, Any]
    table: dict[str, Any]
    helpers: dict[str, Any]


def plan_choice(arguments: Arguments, needs_keys: bool) -> Plan:
    """Nothing is called or written."""
    raw, stored = _raw_config(arguments)
    config = raw.validated("choose")
    settings = schema.convert(config.settings, ChooseSettings, raw.origin, "choose")
    entries = _entries(raw, [settings.on] if isinstance(settings.on, str) else settings.on)
    weights = _weights(settings.weights, list(entries))

    def ready(name: str, models: Collection[str]) -> Ready:
        protocol, table, helpers = entries[name]
        common = {key: value for key, value in raw.table.items() if key in CommonSettings.__struct_fields__}
        cast = {model: spec for model, spec in raw.table["models"].items() if model in models}
        own = replace(raw, table={**common, "models": cast | helpers, protocol.name: table})
        folder = Part(name, protocol.name, 0).folder(arguments.folder)
        asked = Arguments(protocol.name, own, folder, round=Round({}, {}))
        return Ready(asked, dry_setup(asked, needs_keys)[0])

    prepared = {name: ready(name, config.models) for name in entries}
    roles = {name: _roles(each.setup) for name, each in prepared.items()}
    names = [model for model in config.models if all(model in attempting for attempting, _ in roles.values())]
    if len(names) < 2:
        found = f"only '{names[0]}' attempts" if names else "none attempts"
        raise InputError(f"A choice needs two models or more, and {found} the tasks of every part. Add one with -m.")
    for name, (attempting, helping) in roles.items():  # one part's judge is not paid to attempt another's tasks
        if attempting - (needed := {*names, *helping, *_texts(entries[name].table)}):
            prepared[name] = ready(name, needed)
    parts = [_part(name, weights[name], prepared[name].setup, entry.table) for name, entry in entries.items()]
    ids = {name: model for model, name in prepared[parts[0].name].setup.config.names.items()}
    table = raw.table | {"models": config.without_secrets().as_table()["models"]}
    choice = Choice(table, settings.margin, config.budget, {ids[name]: name for name in names}, parts)
    if stored:
        choice.tallies, choice.rounds = stored.tallies, stored.rounds
    return Plan(choice, raw, prepared)


def _raw_config(arguments: Arguments) -> tuple[RawConfig, Choice | None]:
    """With no config file, the flags add to the stored config."""
    refuse_data(arguments.config, protocol := load_protocol("choose"))
    raw = RawConfig(origin="the command line") if arguments.config is None else RawConfig.read(arguments.config)
    stored = None
    if (arguments.folder / FILE_NAME).exists():
        with Journal.read(arguments.folder) as journal:
            stored = journal.meta(CHOICE, Choice)
            if journal.meta("origin", Origin) is not None:
                raise InputError(
                    f"{arguments.folder}: holds a run of another command than `choose`. Use another --out."
                )
            if stored and arguments.config is None and (not arguments.models or _paid(stored)):
                raw = raw_config_in(journal, copy.deepcopy(stored.table))
                raw.table["models"] = _kept_models(arguments, stored, raw.table["models"])
    raw.add_models(arguments.models, arguments.base_url)
    before = copy.deepcopy(raw.table.get("choose"))
    raw.apply(arguments, protocol)
    own = raw.table.get("choose")
    if isinstance(own, dict) and isinstance(on := own.get("on"), list) and on != dict(before or {}).get("on"):
        split = [str(entry).partition("=") for entry in on]  # paths on the command line start from here
        own["on"] = [name + equals + _moved(data, Path(), raw.base) for name, equals, data in split]
    return raw, stored


def _paid(stored: Choice) -> set[str]:
    return {model for tally in stored.tallies.values() for model in tally.spent}


def _kept_models(arguments: Arguments, stored: Choice, models: dict[str, Any]) -> dict[str, Any]:
    """A contender that never answered may be the very mistake that this command mends."""
    if not arguments.models:
        return models
    unpaid = {name for model, name in stored.contenders.items() if model not in _paid(stored)}
    left_out = set(stored.contenders.values()) - unpaid - {model_name(text) for text in arguments.models}
    if left_out and arguments.out is None:
        cause = f"holds a choice with {', '.join(sorted(left_out))}"
        raise InputError(f"{arguments.folder}: {cause}. Name it with --out to add models to it, or use another --out.")
    return {name: spec for name, spec in models.items() if name not in unpaid}


def _moved(value: Any, start: Path, base: Path) -> Any:
    """A setting's paths from `start`, as paths from `base`. What names no file, such as a bundled world, stays."""
    if isinstance(value, list):
        return [_moved(each, start, base) for each in value]
    if not isinstance(value, str) or not value or Path(value).is_absolute() or not (start / value).exists():
        return value
    return "./" * value.startswith("./") + files.relative(start / value, base)


def _entries(raw: RawConfig, on: list[str]) -> dict[str, _Entry]:
    """A part is named after its protocol, and a second of the same protocol also after its file."""
    entries: dict[str, _Entry] = {}
    for text in on:
        name, equals, data = (piece.strip() for piece in text.partition("="))
        if name not in PROTOCOLS:
            is_file = not equals and (raw.base / name).exists()
            hint = f"For your own questions: --on eval={name}." if is_file else suggestion(name, PROTOCOLS.targets())
            raise InputError(f"choose.on: there is no protocol '{name}'. {hint}")
        if equals and not data:
            raise InputError(f"choose.on: '{text}' names no file after the '='.")
        entry = _entry(raw, _fit_to_choose(load_protocol(name)), data)
        name = f"{name}-{slug(Path(data).stem)}" if name in entries else name
        if name in entries or on.count(text) > 1:
            raise InputError(f"choose.on: '{text}' is named twice, or has the name of another file. Rename one.")
        entries[name] = entry
    return entries


def _fit_to_choose(protocol: Protocol[Any, Any]) -> Protocol[Any, Any]:
    has_attempts = protocol.rollouts or protocol.attempt_stages  # which one that studies a judge lacks
    if protocol.conducts or protocol.trains or protocol.verdicts or not (has_attempts and protocol.needs_config):
        raise InputError(f"choose.on: '{protocol.name}' gives models no score by which one could be chosen.")
    for main in protocol.metrics[:1]:
        if not (main.inferred or protocol.items) and (main.low is None or main.high is None):
            raise unbounded(protocol.name, main.name)
    return protocol


def unbounded(protocol: str, metric: str) -> InputError:
    cause = f"the main metric of '{protocol}', {metric}, has no ends, so it cannot be weighed against a margin"
    return InputError(f"choose.on: {cause}. Declare it with `low` and `high`.")


def _entry(raw: RawConfig, protocol: Protocol[Any, Any], data: str) -> _Entry:
    """The protocol's table in the choice's config, under what `data` adds."""
    table, helpers = _own_table(raw, protocol), {}
    if data.lower().endswith(".toml"):
        other = RawConfig.read(raw.base / Path(data).expanduser())
        own = _own_table(other, protocol)
        table |= own | {key: _moved(own[key], other.base, raw.base) for key in protocol.paths if key in own}
        named = set(_texts(table)) - raw.table["models"].keys()
        helpers = {name: spec for name, spec in dict(other.table.get("models", {})).items() if name in named}
    elif data and not protocol.paths:
        raise InputError(f"choose.on: '{protocol.name}' reads no data. After the '=', it takes only a TOML config.")
    elif data:
        is_samples = "samples" in protocol.paths and files.kind_of(Path(data)) == ".jsonl"
        table["samples" if is_samples else protocol.paths[0]] = data
    if protocol.scale and table.get("preset") != "published":
        table.pop(PRECISION, None)
        table = {**protocol.scale.rank_only, **protocol.scale.lean, **table}
    return _Entry(protocol, table, helpers)


def _own_table(raw: RawConfig, protocol: Protocol[Any, Any]) -> dict[str, Any]:
    if not isinstance(table := raw.table.get(protocol.name, {}), dict):
        raise InputError(f"{raw.origin}: {protocol.name}: expected a table.")
    return dict(table)


def _texts(table: Mapping[str, Any]) -> Iterator[str]:
    for value in table.values():
        yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str))


def _weights(stated: Mapping[str, float], names: list[str]) -> dict[str, float]:
    for name in stated.keys() - set(names):
        raise InputError(f"choose.weights: there is no part '{name}'. {suggestion(name, names)}")
    total = sum(stated.get(name, 1) for name in names)
    return {name: stated.get(name, 1) / total for name in names}


def _roles(setup: Setup) -> tuple[set[str], set[str]]:
    """The names of the models that attempt a protocol's tasks, and of the others."""
    protocol, config = setup.protocol, setup.config
    attempting = set(config.models)
    if protocol.calls and protocol.attempt_stages:
        attempting = {
            config.names[load.model]
            for load in protocol.calls(config, "typical")
            if any(fnmatchcase(load.stage, pattern) for pattern in protocol.attempt_stages)
        }
    return attempting, config.models.keys() - attempting


def _part(name: str, weight: float, setup: Setup, table: Mapping[str, Any]) -> Part:
    protocol, config, scale = setup.protocol, setup.config, setup.protocol.scale
    if scale and not scale.is_paired(config):
        cause = f"in this '{protocol.name}' run, models meet different tasks, so their scores cannot be paired"
        raise InputError(f"choose.on: {cause}. Name a file of tasks: --on {protocol.name}=FILE.")
    if scale is None or (growth := scale.growth(config, table)) is None:
        return Part(name, protocol.name, weight)
    tag = scale.levels[1] if scale.levels else ""
    levels = scale.levels_of(config)
    part = Part(name, protocol.name, weight, growth.key, 1, growth.sizes[-1], not growth.adds_units, levels, tag)
    first = size_for(part, setup, max(FEWEST_IN_A_STRATUM * len(part.skills), FIRST_UNITS * weight))
    if config.budget and (cost := setup.design.changed({growth.key: first}).dollars):
        first = min(first, math.floor(first * _FIRST_ROUND_SHARE * weight * config.budget / cost))
    return msgspec.structs.replace(part, first=min(part.most, max(first, 2 - part.by_item)))


def size_for(part: Part, setup: Setup, units: float) -> int:
    """The size at which a part that grows has about so many units, over all its levels."""
    assert part.key
    at_one = setup.design.scale.units_at(setup.config, {part.key: 1})
    return min(part.most, math.ceil(units / max(at_one, 1)))
