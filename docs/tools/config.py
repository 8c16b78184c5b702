"""The config reference: keys, types, defaults and presets from the settings, and meanings from meanings.toml."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import msgspec
from msgspec import inspect

from docs.tools.markdown import either, page, table
from sparring.engine.config import CommonSettings
from sparring.models.spec import ModelSpec
from sparring.protocols.base import load_protocol
from sparring.protocols.registry import PURPOSES
from sparring.runner.precision import HalfWidth
from sparring.train import settings as training

_INTRODUCTION = """\
A config is a TOML file, and `sparring init PROTOCOL` writes a commented one. It holds the keys at the top, a table for
each model, and the protocol's table. `--set TABLE.KEY=VALUE` changes any key. Paths start from the config's folder,
and an unknown key is an error that suggests the nearest known one. [Runs](runs.md#resuming-and-extending) says which
keys may change once a run has begun."""
_MEANINGS = Path(__file__).with_name("meanings.toml")
_WORDS = {inspect.StrType: "text", inspect.BoolType: "boolean", inspect.DictType: "table", inspect.StructType: "table"}
_NO_REAL_LIMIT = 10**6  # larger bounds only guard against overflow


class _Top(CommonSettings):
    # These are taken out of a config before the rest is validated.
    pilot: str | None = None
    precision: HalfWidth | None = None
    secrets_from: str | None = None


class Table(NamedTuple):
    """One table of a config. `about` is the page that explains it."""

    settings: type[msgspec.Struct]
    about: str = ""
    presets: Mapping[str, Mapping[str, Any]] = {}


def tables() -> dict[str, Table]:
    """The outermost tables, by their names in a config. The keys outside any table are under `top`."""
    pages = {"author": "author.md", "synthesize": "worlds.md#a-world-from-a-specification"}
    pages["workflow"] = "domains.md#from-a-brief"
    protocols = {name: load_protocol(name) for name in PURPOSES}
    return {
        "top": Table(_Top, "runs.md"),
        "models.NAME": Table(ModelSpec, "models.md"),
        **{name: Table(each.settings, pages.get(name, f"{name}.md"), each.presets) for name, each in protocols.items()},
        "choose": Table(load_protocol("choose").settings, "choose.md"),
        "train": Table(training.TrainSettings, "training.md", {"published": training.PUBLISHED}),
        "teach": Table(training.TeachSettings, "training.md#the-teaching-study"),
    }


def config_page() -> str:
    meanings = tomllib.loads(_MEANINGS.read_text(encoding="utf-8"))
    sections = [part for name, each in tables().items() for part in _section(name, each, meanings)]
    return page("Config", [_INTRODUCTION, *sections])


def _section(name: str, shown: Table, meanings: Mapping[str, Any]) -> Iterator[str]:
    """A table, and then those inside it."""
    fields, own = cast(inspect.StructType, inspect.type_info(shown.settings)).fields, meanings.get(name, {})
    known = meanings["duel"] | own if name == "author" else own
    keys = {field.encode_name for field in fields}
    if odd := sorted((keys - known.keys()) | (own.keys() - keys)):
        raise ValueError(f"{_MEANINGS}: [{name}] and {shown.settings.__name__} differ in {', '.join(odd)}.")
    yield "## At the top" if name == "top" else f"## `[{name}]`"
    if shown.about:
        yield f"Explained in [{shown.about.partition('#')[0]}]({shown.about})."
    yield table(["Key", "Type", "Default", "Meaning"], [_row(field, known[field.encode_name]) for field in fields])
    for preset, values in shown.presets.items():
        changes = ", ".join(f"`{key} = {json.dumps(value)}`" for key, value in values.items())
        yield f'`preset = "{preset}"` sets {changes}.'
    for field in fields:
        for option in getattr(field.type, "types", [field.type]):
            if isinstance(option, inspect.StructType):
                yield from _section(f"{name}.{field.encode_name}", Table(option.cls), meanings)


def _row(field: inspect.Field, meaning: str | dict[str, str]) -> list[str]:
    if isinstance(meaning, str):
        meaning = {"default": _default(field), "means": meaning}
    return [f"`{field.encode_name}`", _kind(field.type), meaning["default"], meaning["means"]]


def _default(field: inspect.Field) -> str:
    if field.required:
        return "required"
    value = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    return "unset" if value in (None, {}, []) or isinstance(value, msgspec.Struct) else f"`{json.dumps(value)}`"


def _kind(info: inspect.Type) -> str:
    match info:
        case inspect.UnionType():
            return "; or ".join(_kind(each) for each in info.types if not isinstance(each, inspect.NoneType))
        case inspect.LiteralType():
            return either([f"`{json.dumps(value)}`" for value in info.values])
        case inspect.ListType():
            return f"list of {_kind(info.item_type)}"
        case inspect.TupleType():
            return f"[{', '.join(map(_kind, info.item_types))}]"
        case inspect.IntType():
            return f"integer{_range(info)}"
        case inspect.FloatType():
            return f"number{_range(info)}"
    return _WORDS[type(info)]


def _range(info: inspect.IntType | inspect.FloatType) -> str:
    bounds = {"≥": info.ge, ">": info.gt, "≤": info.le, "<": info.lt}
    real = [f"{sign} {at:g}" for sign, at in bounds.items() if at is not None and abs(at) < _NO_REAL_LIMIT]
    return f" ({', '.join(real)})" if real else ""
