"""A run's config, resolved and validated."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, Literal, Self

import msgspec
from typing_extensions import TypeVar

from sparring.errors import InputError, suggestion
from sparring.models.secret_finding import HIDDEN
from sparring.models.spec import ModelSpec
from sparring.text import printable, shorten

Settings = TypeVar("Settings", default=Any)
Sources = TypeVar("Sources", default=Any)

_LONGEST_LABEL = 80


class CommonSettings(msgspec.Struct):
    """The keys at the top of every config."""

    seed: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)] = 0
    budget: Annotated[float, msgspec.Meta(ge=0)] | None = None
    sandbox: Literal["auto", "linux", "wasm"] = "auto"


RESERVED_KEYS = (*CommonSettings.__struct_fields__, "models", "pilot", "secrets_from", "protocol", "served_by")


class Config(CommonSettings, Generic[Settings, Sources], kw_only=True):
    """All that a run is asked to do, resolved and validated. The journal stores it.

    Attributes:
        settings: The protocol's table.
        sources: The tasks that the protocol read from the user's files.
        served_by: Read from a run, the models that answered where another was asked for.
    """

    protocol: str
    models: dict[str, ModelSpec]
    settings: Settings
    sources: Sources = None  # type: ignore[assignment]  # until they are read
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
    def program_names(self) -> list[str]:
        return [self.names[program] for program in self.programs]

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

    def without_secrets(self, earlier: "Config | None" = None) -> Self:
        """This config as it may be stored. What was hidden in its `earlier` form stays hidden."""
        before = earlier.models if earlier else {}
        models = {name: spec.without_secrets(before.get(name)) for name, spec in self.models.items()}
        return msgspec.structs.replace(self, models=models)

    def without_sources(self) -> Self:
        """This config without its sources, which are large and are stored apart."""
        return msgspec.structs.replace(self, sources=None)

    def as_table(self) -> dict[str, Any]:
        """The table that gives this config again."""
        table = msgspec.json.decode(msgspec.json.encode(self.without_sources()))
        table[self.protocol] = table.pop("settings")
        return {key: value for key, value in table.items() if key not in ("protocol", "sources", "served_by")}


def missing_secret(name: str, spec: ModelSpec) -> str | None:
    """What to tell the user of a model that still has a hidden secret in its settings."""
    if not (keys := [f"models.{name}.{key}" for key in spec.missing_secrets()]):
        return None
    return (
        f"{' and '.join(keys)} held a secret, which Sparring does not store, and {HIDDEN} stands in its place. "
        "Give the setting again, in a config or with --set."
    )
