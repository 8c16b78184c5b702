"""Turns the flags of a command such as `eval` into its protocol's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cyclopts import Parameter

from sparring.errors import InputError
from sparring.files import toml_string


@Parameter(name="*")
@dataclass(frozen=True)
class ColumnFlags:
    """How to read a benchmark. Each flag is the setting of its name.

    Parameters
    ----------
    question
        The column of questions. Sparring finds columns by their usual names, so give this only for an unusual one.
    answer
        The column of gold answers.
    choices
        The column of choices, or several, as in A,B,C,D.
    context
        The column that is shown before the question.
    id
        The column that names each item.
    images
        The column of images, or of their paths.
    answer_format
        How a gold answer names its choice: by letter, by text, or by a number that counts from 0 or from 1.
    subset
        The subset of a Hugging Face data set.
    split
        The split of a Hugging Face data set. By default test, or else validation.
    """

    question: str | None = None
    answer: str | None = None
    choices: str | None = None
    context: str | None = None
    id: str | None = None
    images: str | None = None
    answer_format: Literal["letter", "text", "from-0", "from-1"] | None = None
    subset: str | None = None
    split: str | None = None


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
