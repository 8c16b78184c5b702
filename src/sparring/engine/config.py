"""A run's configuration: a TOML file, then -m, then --set."""

import copy
import json
import os
import re
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

import msgspec

from sparring import files, schema
from sparring.errors import InputError, suggestion
from sparring.models.secret_finding import HIDDEN, restored
from sparring.models.spec import MAY_HOLD_SECRETS, ModelSpec
from sparring.text import printable, shorten, well_formed

Settings = TypeVar("Settings")
Sources = TypeVar("Sources")

_LONGEST_LABEL = 80


class _Common(msgspec.Struct):
    seed: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)] = 0
    budget: Annotated[float, msgspec.Meta(ge=0)] | None = None
    sandbox: Literal["auto", "linux", "wasm"] = "auto"


RESERVED_KEYS = (*_Common.__struct_fields__, "models", "pilot", "secrets_from", "protocol", "served_by")


class Config(_Common, kw_only=True):
    """Resolved and validated, as a run stores it. `settings` is the protocol's table.

    `served_by` is no setting. Read from a run, it names the models that answered where another was asked for.
    """

    protocol: str
    models: dict[str, ModelSpec]
    settings: dict[str, Any]
    served_by: dict[str, list[str]] = {}

    @property
    def names(self) -> dict[str, str]:
        """Each model's name by its id. The journal uses ids, so a new revision is a new model."""
        return {f"{name}@{spec.revision}" if spec.revision else name: name for name, spec in self.models.items()}

    @property
    def programs(self) -> list[str]:
        """The ids of the players that are baseline programs."""
        return [key for key, name in self.names.items() if self.models[name].provider == "baseline"]

    @property
    def labels(self) -> dict[str, str]:
        """Each name as reports show it. A program never passes for a model, nor one model for another."""
        labels = {name: name + " (program)" * (spec.provider == "baseline") for name, spec in self.models.items()}
        for name, others in self.served_by.items():
            labels[name] += f" (served by {shorten(printable(', '.join(others)), _LONGEST_LABEL)})"
        return labels

    def cast(self, names: Sequence[str] | None, key: str) -> list[str]:
        """The ids of the models that the setting `key` names for a role, or of all if it is unset."""
        ids = {name: player for player, name in self.names.items()}
        for index, name in enumerate(names or ()):
            if name not in ids:
                raise InputError(f"{self.protocol}.{key}: there is no model '{name}'. {suggestion(name, ids)}")
            if names and name in names[:index]:
                raise InputError(f"{self.protocol}.{key}: '{name}' is named twice.")
        return list(ids.values()) if names is None else [ids[name] for name in names]

    def without_secrets(self, earlier: "Config | None" = None) -> "Config":
        """This config as it may be stored. What was hidden in its `earlier` form stays hidden."""
        before = earlier.models if earlier else {}
        models = {name: spec.without_secrets(before.get(name)) for name, spec in self.models.items()}
        return msgspec.structs.replace(self, models=models)

    def as_table(self) -> dict[str, Any]:
        """The table that gives this config again."""
        table = msgspec.json.decode(msgspec.json.encode(self))
        table[self.protocol] = table.pop("settings")
        return {key: value for key, value in table.items() if key not in ("protocol", "served_by")}


@dataclass(frozen=True)
class Job(Generic[Settings, Sources]):
    """All that a run is asked to do. The journal stores each part."""

    config: Config
    settings: Settings
    sources: Sources


@dataclass
class Wishes:
    """What the user asked for, not yet validated. Paths in it start from `base`.

    `secrets_file` is the user's own config. Copies of it leave out its secrets, and name it in `secrets_from`.
    """

    table: dict[str, Any] = field(default_factory=dict)
    origin: str = "the config"
    base: Path = Path()
    from_file: bool = False
    secrets_file: Path | None = None
    functions: dict[str, Callable[..., object]] = field(default_factory=dict)

    @classmethod
    def read(cls, source: str | os.PathLike[str] | Mapping[str, Any]) -> "Wishes":
        if isinstance(source, Mapping):
            wishes = cls(_plain(source), from_file=True)
            wishes.take_functions()
        else:
            path = Path(source)
            wishes = cls(files.read_toml(path), str(path), path.parent, from_file=True, secrets_file=path)
        wishes.restore_secrets(wishes.table.pop("secrets_from", ""))
        return wishes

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

    def override(self, assignment: str, paths: Collection[str]) -> None:
        """`dotted.key=value`. The value is TOML, or else plain text. `paths` are the keys that name files."""
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {key}: expected KEY=VALUE, such as duel.seeds=8.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            value = text
        if key.strip() in paths and isinstance(value, str) and Path(value).exists():
            lead = "./" * value.startswith("./")  # it tells a folder from a bundled game or world of that name
            value = value if Path(value).is_absolute() else files.relative(value, self.base)
            value = value if Path(value).is_absolute() else lead + value
        *parents, last = self._split(key.strip())
        _table_at(self.table, parents, f"--set {key}")[last] = value

    def _split(self, key: str) -> list[str]:
        """Model names often hold dots, so a known one needs no quotes."""
        models = self.table.get("models")
        for name in sorted(models, key=len, reverse=True) if isinstance(models, dict) else ():
            if key.startswith(f"models.{name}."):
                return ["models", name, *key.removeprefix(f"models.{name}.").split(".")]
        return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^.]+)', key)] or [key]

    def resolve(self, protocol: str, protocols: Collection[str]) -> Config:
        """Validate all but the protocol's own table. Other protocols' tables may share the file."""
        table = copy.deepcopy(self.table)
        if (said := json.dumps(table, ensure_ascii=False, default=str)) != well_formed(said):
            raise InputError(f"{self.origin}: a setting holds bytes that are not UTF-8 text.")
        known = [*_Common.__struct_fields__, "models", protocol, *protocols]
        if unknown := [key for key in table if key not in known]:
            raise InputError(f"{self.origin}: unknown key '{unknown[0]}'. {suggestion(unknown[0], known)}")
        common = schema.convert(
            {k: v for k, v in table.items() if k in _Common.__struct_fields__}, _Common, self.origin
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


def missing_secret(name: str, spec: ModelSpec) -> str | None:
    """What to tell the user of a model that still has a hidden secret in its settings."""
    if not (keys := [f"models.{name}.{key}" for key in spec.missing_secrets()]):
        return None
    return (
        f"{' and '.join(keys)} held a secret, which Sparring does not store, and {HIDDEN} stands in its place. "
        "Give the setting again, in a config or with --set."
    )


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
