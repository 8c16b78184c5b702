"""What the user asked for, before it is validated: a TOML file or a mapping, then -m, then --set."""

import copy
import json
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import msgspec

from sparring import files, schema
from sparring.engine.config import CommonSettings, Config
from sparring.engine.journal import FILE_NAME
from sparring.errors import InputError, suggestion
from sparring.models.secret_finding import HIDDEN, restored
from sparring.models.spec import MAY_HOLD_SECRETS, ModelSpec
from sparring.protocols.base import Protocol
from sparring.protocols.registry import PROTOCOLS
from sparring.runner.precision import PRECISION, HalfWidth
from sparring.text import printable, well_formed

_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".md")


class Round(NamedTuple):
    """An execution that plays only some of a run, and shares its budget with other runs.

    Attributes:
        stored: Settings that cover all that has been played, by which the run is read afterwards.
        played: The settings of this round.
        resting: The ids of the models that attempt no new task. They keep their other roles, such as judging.
        spent_elsewhere: The dollars that the other runs have taken from the budget.
    """

    stored: Mapping[str, Any]
    played: Mapping[str, Any]
    resting: Collection[str] = ()
    spent_elsewhere: float = 0.0


@dataclass(frozen=True)
class Arguments:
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
    round: Round | None = None

    @property
    def folder(self) -> Path:
        named = isinstance(self.config, str | os.PathLike)
        return self.out or Path("runs", Path(self.config).stem if named else self.protocol)


@dataclass
class RawConfig:
    """A config's tables, not yet validated. Paths in it start from `base`.

    `secrets_file` is the user's own config. Copies of it leave out its secrets, and name it in `secrets_from`.
    """

    table: dict[str, Any] = field(default_factory=dict)
    origin: str = "the config"
    base: Path = Path()
    from_file: bool = False
    secrets_file: Path | None = None
    functions: dict[str, Callable[..., object]] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)  # in place of the protocol's own

    @classmethod
    def read(cls, source: str | os.PathLike[str] | Mapping[str, Any] | Self) -> "RawConfig":
        if isinstance(source, RawConfig):
            return replace(source, table=copy.deepcopy(source.table))
        if isinstance(source, Mapping):
            raw = cls(_plain(source), from_file=True)
            raw.take_functions()
        else:
            path = Path(source)
            raw = cls(files.read_toml(path), str(path), path.parent, from_file=True, secrets_file=path)
        raw.restore_secrets(raw.table.pop("secrets_from", ""))
        return raw

    def take_functions(self) -> None:
        """Move each function that stands for a model's table, or for its `model`, out of the table."""
        models = _table_at(self.table, ["models"], self.origin)
        for name, spec in models.items():
            table = spec if isinstance(spec, dict) else {"model": spec}
            if callable(table.get("model")):
                self.functions[name], models[name] = table["model"], table | {"model": f"python/{name}"}

    def restore_secrets(self, path: object) -> None:
        """Take the hidden secrets from a config file, for each model that it has with the same name and address."""
        if not isinstance(path, str) or "\0" in path:
            raise InputError(f"{self.origin}: secrets_from: expected the path of a config.")
        if not path or HIDDEN not in str(self.table):
            return
        self.secrets_file = self.base / Path(path).expanduser()
        try:
            originals = _table_at(files.read_toml(self.secrets_file), ["models"], path)
        except InputError:
            return  # a model that is to be called says what it lacks
        models = _table_at(self.table, ["models"], self.origin)
        for name in models.keys() & originals.keys():
            spec, original = _table_at(models, [name], self.origin), _table_at(originals, [name], path)
            whole = spec | {key: restored(spec[key], original.get(key)) for key in MAY_HOLD_SECRETS if key in spec}
            if all(whole.get(key) == original.get(key) for key in ("model", "base_url")):
                models[name] = whole

    def add_models(self, named: Sequence[str], base_url: str | None) -> None:
        """Each is `provider/model` or `name=provider/model`. The URL is that of the chat models, or else of all."""
        models, added = _table_at(self.table, ["models"], self.origin), []
        for text in named:
            name = model_name(text)
            model = text.removeprefix(f"{name}=")
            if "/" not in model:
                raise InputError(f"-m {text}: expected provider/model, such as chat/qwen3-8b, or name=provider/model.")
            if name in models and _table_at(models, [name], self.origin).get("model") != model:
                raise InputError(f"-m {text}: there is already a model '{name}'. Name this one: -m other={model}.")
            added.append(models.setdefault(name, {"model": model}))
        if base_url and not added:
            raise InputError("--base-url is for models named with -m. For others: --set models.NAME.base_url=URL.")
        for spec in ([spec for spec in added if spec["model"].startswith("chat/")] or added) if base_url else ():
            spec["base_url"] = base_url

    def override(self, assignment: str, protocol: Protocol[Any, Any]) -> None:
        """`dotted.key=value`. The value is TOML, or else plain text. For a setting of text, so is a number or date."""
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {key}: expected KEY=VALUE, such as duel.seeds=8.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            value = text
        *parents, last = keys = self._split(key.strip())
        kind, inner = (ModelSpec, keys[2:]) if keys[0] == "models" else (protocol.settings, keys[1:])
        if not isinstance(value, str | bool | list | dict) and schema.is_text_setting(kind, inner):
            value = text.strip()
        paths = [*protocol.paths, *(f"{protocol.name}.{each}" for each in protocol.paths)]
        if key.strip() in paths and isinstance(value, str) and Path(value).exists():
            lead = "./" * value.startswith("./")  # it tells a folder from a bundled game or world of that name
            value = value if Path(value).is_absolute() else files.relative(value, self.base)
            value = value if Path(value).is_absolute() else lead + value
        _table_at(self.table, parents, f"--set {key}")[last] = value

    def _split(self, key: str) -> list[str]:
        """Model names often hold dots, so a known one needs no quotes."""
        models = self.table.get("models")
        for name in sorted(models, key=len, reverse=True) if isinstance(models, dict) else ():
            if key.startswith(f"models.{name}."):
                return ["models", name, *key.removeprefix(f"models.{name}.").split(".")]
        return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^.]+)', key)] or [key]

    def provenance(self, folder: Path) -> dict[str, object]:
        """What a run in `folder` stores so that it can resume without this config: where its paths and secrets are."""
        base, file = self.base.resolve(), self.secrets_file
        return {
            "base": well_formed(files.relative(base, folder.resolve())),
            "secrets_from": well_formed(files.relative(file.resolve(), base)) if file else "",
            "from_file": self.from_file,
        }

    def apply(self, arguments: Arguments, protocol: Protocol[Any, Any]) -> None:
        """Take in --set and --budget."""
        for assignment in arguments.overrides:
            self.override(assignment, protocol)
        if arguments.budget is not None:
            self.table["budget"] = arguments.budget

    def take_pilot(self) -> Path | None:
        """Take `pilot` out of the table. It informs estimates, and is no part of the run."""
        if not isinstance(named := self.table.pop("pilot", ""), str) or "\0" in named:
            raise InputError(f"{self.origin}: pilot: expected the path of a run folder.")
        return self.base / Path(named).expanduser() if named else None

    def take_precision(self, protocol: Protocol[Any, Any]) -> float | None:
        """Take `precision` out of the top or the protocol's table. One that has such a setting itself is given it."""
        own = _table_at(self.table, [protocol.name], self.origin)
        if PRECISION in self.table:
            own[PRECISION] = self.table.pop(PRECISION)
        if PRECISION not in own or hasattr(protocol.settings, PRECISION) or protocol.scale is None:
            return None
        wanted: float = schema.convert(own.pop(PRECISION), cast(type, HalfWidth), self.origin, PRECISION)
        return wanted

    def validated(self, protocol: str) -> Config:
        """Validate all but the protocol's own table. Other protocols' tables may share the file."""
        table = copy.deepcopy(self.table)
        if (said := json.dumps(table, ensure_ascii=False, default=str)) != well_formed(said):
            raise InputError(f"{self.origin}: a setting holds bytes that are not UTF-8 text.")
        known = {*CommonSettings.__struct_fields__, "models", protocol, *PROTOCOLS.targets()}
        if unknown := [key for key in table if key not in known]:
            raise InputError(f"{self.origin}: unknown key '{unknown[0]}'. {suggestion(unknown[0], known)}")
        common = schema.convert(
            {k: v for k, v in table.items() if k in CommonSettings.__struct_fields__}, CommonSettings, self.origin
        )
        models = {}
        for name, spec in _table_at(table, ["models"], self.origin).items():
            if not name.strip() or not name.isprintable():
                raise InputError(
                    f"{self.origin}: models.{printable(name)!r}: a model needs a name that can be printed."
                )
            models[name] = schema.convert(spec, ModelSpec, self.origin, f"models.{name}")
        if not models:
            raise InputError("No model is named. Give -m provider/model, or a config with a [models.NAME] table.")
        settings = _table_at(table, [protocol], self.origin)
        config = Config(**msgspec.structs.asdict(common), protocol=protocol, models=models, settings=settings)
        if len(config.names) < len(models):
            raise InputError(f"{self.origin}: one model's name is another's name@revision. Rename it.")
        return config


def refuse_data(config: object, protocol: Protocol[Any, Any] | None) -> None:
    """Where a table or a folder was given in place of a config, say how to give it."""
    if not isinstance(config, str | os.PathLike):
        return
    if files.kind_of(path := Path(config)) not in _DATA and (not path.is_dir() or (path / FILE_NAME).exists()):
        return
    if protocol is None:
        flags = [f"--set {shlex.quote(f'PROTOCOL.SETTING={path}')}"]
    elif protocol.conducts:
        flags = [f"--on {shlex.quote(f'eval={path}')}"]
    else:
        flags = [f"--set {shlex.quote(f'{protocol.name}.{key}={path}')}" for key in protocol.paths if "." not in key]
    hint = f" To use it as data, give {' or '.join(flags)} instead." * bool(flags)
    raise InputError(f"{path}: expected a TOML config or a run folder here.{hint}")


def model_name(text: str) -> str:
    """The name that `-m TEXT` gives."""
    return text.partition("=")[0] if "=" in text.partition("/")[0] else text


def _table_at(table: dict[str, Any], keys: Sequence[str], origin: str) -> dict[str, Any]:
    for depth, key in enumerate(keys):
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise InputError(f"{origin}: {'.'.join(keys[: depth + 1])}: expected a table.")
    return table


def _plain(value: Any) -> Any:
    """A copy of a program's config, with paths as text."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
