"""The commands that a result suggests."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sparring.engine.journal import FILE_NAME
from sparring.report.conclusion import RUN
from sparring.report.sentences import listed
from sparring.results.results import Results

_PLAIN = re.compile(r"(?!(true|false|inf|nan)$)[a-z][\w./-]*")  # text that TOML does not read as a value


class Harder(NamedTuple):
    """A harder run of the same models: its protocol, its changed settings, and any flag by which it takes a config."""

    protocol: str
    settings: Mapping[str, Any]
    config_flag: str | None = None

    def command(self, results: Results[Any, Any], folder: str = RUN) -> str | None:
        """The run folder stands for the config."""
        start = [self.protocol, *filter(None, [self.config_flag]), folder]
        return _command(results, [*start, *_flags(self.protocol, self.settings), "--out", f"{folder}-harder"])

    def in_words(self) -> str:
        return f"run `{self.protocol}` in a new folder, with {', '.join(_assignments(self.protocol, self.settings))}"


def run_again(results: Results[Any, Any], now: str = "", /, **settings: object) -> str:
    """A clause that says how to resume the run with other settings. `now` says what they are at present."""
    protocol = results.config.protocol
    command = _command(results, [protocol, "--out", RUN, *_flags(protocol, settings)])
    how = f"run `{command}`" if command else f"run it again with {', '.join(_assignments(protocol, settings))}"
    return f"{how} ({now or present_values(results, settings)})"


def present_values(results: Results[Any, Any], keys: Iterable[str]) -> str:
    def said(value: object) -> object:
        return "at its default" if value is None else listed(value) if isinstance(value, list | tuple) else value

    return "; ".join(f"{key} is now {said(getattr(results.config.settings, key))}" for key in keys)


def _assignments(protocol: str, settings: Mapping[str, object]) -> list[str]:
    """As `--set` takes them. A plain word or path needs no quotes."""
    return [
        f"{protocol}.{key}={value if _PLAIN.fullmatch(str(value)) else json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
    ]


def _flags(protocol: str, settings: Mapping[str, object]) -> list[str]:
    return [word for assignment in _assignments(protocol, settings) for word in ("--set", assignment)]


def _command(results: Results[Any, Any], words: list[str]) -> str | None:
    """None for a part of a choice, or if a model exists only in a program."""
    is_function = any(spec.provider == "python" and ":" not in spec.model for spec in results.config.models.values())
    is_part = (results.journal.folder.resolve().parent.parent / FILE_NAME).exists()
    return None if is_function or is_part else shlex.join(["sparring", *words])
