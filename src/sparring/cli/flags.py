"""Turns the flags of a command such as `eval` into its protocol's settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sparring.errors import InputError
from sparring.files import toml_string


def data_or_config(data: str | None, config: Path | None) -> tuple[str | None, Path | None]:
    """The data and the config, where the command's first argument may be either."""
    if not data or not data.lower().endswith(".toml"):
        return data, config
    if config:
        raise InputError(f"{data} and --config {config} are both configs. Give one.")
    return None, Path(data)


def assignments(protocol: str, flags: Mapping[str, str | int | Sequence[str] | None]) -> list[str]:
    """The flags that were given, each as `--set` would take it."""

    def spelled(value: str | int | Sequence[str]) -> str:
        if isinstance(value, int):
            return str(value)
        return toml_string(value) if isinstance(value, str) else f"[{', '.join(map(toml_string, value))}]"

    return [
        f"{protocol}.{key}={spelled(value)}"
        for key, value in flags.items()
        if value is not None and value not in ((), [])
    ]
