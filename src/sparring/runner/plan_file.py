"""Writes a planned config as TOML."""

import copy
import os
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from sparring import files
from sparring.errors import InputError
from sparring.estimate.design import Design
from sparring.models.secret_finding import HIDDEN, hidden
from sparring.models.spec import MAY_HOLD_SECRETS
from sparring.protocols.registry import PROTOCOLS
from sparring.runner.arguments import RawConfig
from sparring.text import fingerprint, printable

_MARK = "# Written by sparring plan, which replaces it only while it is unedited: {}\n"


def write_config(path: Path, raw: RawConfig, design: Design, pilot: Path | None, summary: Sequence[str]) -> None:
    """What the user asked for, with the design's sizes. Paths are given from the new file's folder."""
    if path.exists() and not _is_unedited(path):
        raise InputError(f"{path} already exists, and is not a plan as it was written. Name another file with --out.")
    protocol, settings, stated = (
        design.config.protocol,
        msgspec.to_builtins(design.config.settings),
        design.scale.stated(design.config),
    )
    table = _moved(raw, protocol, design.protocol.named_files(design.config.settings), path.parent)
    sizes = [f"{line:<20}# {design.scale.meanings[key]}" for key, line in zip(stated, _lines(stated), strict=True)]
    others = {key: value for key, value in table[protocol].items() if key not in stated and settings[key] is not None}
    common = {key: value for key, value in table.items() if key != "models" and key not in PROTOCOLS}
    if pilot:
        common["pilot"] = files.relative(pilot.resolve(), path.parent.resolve())
    common |= _hide_secrets(table["models"], raw.secrets_file, path)
    blocks = [
        [f"# {line}" for sentence in summary for line in textwrap.wrap(printable(sentence), 116)],
        list(_lines(common)),
        *([f"[models.{tomlkit.key(name).as_string()}]", *_lines(spec)] for name, spec in table["models"].items()),
        [f"[{protocol}]", *sizes, *_lines(others)],
    ]
    body = "\n".join("".join(f"{line}\n" for line in block) for block in blocks if block)
    files.write_text(path, _MARK.format(fingerprint(body)) + body)


def _hide_secrets(models: dict[str, Any], source: Path | None, path: Path) -> dict[str, str]:
    """Take the secrets out of the models' tables, and return the setting that names the file which has them."""
    if source and source.resolve() == path.resolve():
        return {}  # the plan that is being replaced may have their only copy
    for spec in models.values():
        spec |= hidden({key: spec[key] for key in MAY_HOLD_SECRETS if key in spec})
    if source is None or HIDDEN not in str(models):
        return {}
    return {"secrets_from": files.relative(source.resolve(), path.parent.resolve())}


def _is_unedited(path: Path) -> bool:
    first, _, body = (path.read_text("utf-8", "replace") if path.is_file() else "").partition("\n")
    return f"{first}\n" == _MARK.format(fingerprint(body))


def _moved(raw: RawConfig, protocol: str, named: Collection[str], folder: Path) -> dict[str, Any]:
    """The table, with its paths starting from another folder."""
    table = copy.deepcopy(raw.table)
    base, folder = raw.base.resolve(), folder.resolve()
    if base == folder:
        return table

    def moved(text: str) -> str:
        """What names no file here, such as a bundled game or a program on the PATH, stays as it is."""
        if text in ("", "bundled") or Path(text).is_absolute() or not _is_there(base / text):
            return text
        path = files.relative(base / text, folder)
        return path if os.sep in path else f".{os.sep}{path}"

    def setting(value: Any) -> Any:
        if isinstance(value, list):
            return [setting(item) for item in value]
        if not isinstance(value, str):
            return value
        file, _, attribute = value.rpartition(":")
        return f"{moved(file)}:{attribute}" if file.endswith(".py") else moved(value) if value in named else value

    table[protocol] = {key: setting(value) for key, value in table[protocol].items()}
    for spec in table["models"].values():
        if spec["model"].startswith("local/"):
            spec["model"] = f"local/{moved(spec['model'].removeprefix('local/'))}"
        if spec.get("adapter"):
            spec["adapter"] = moved(spec["adapter"])
        if spec.get("command"):
            spec["command"] = [moved(word) if "." in word or os.sep in word else word for word in spec["command"]]
    return table


def _is_there(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # such as a script, given inline, that is too long for a name
        return False


def _lines(table: Mapping[str, Any]) -> Iterator[str]:
    """A line for each key that has a value. Tables inside it are written inline."""
    for key, value in table.items():
        if value is not None:
            (holder := tomlkit.inline_table())[key] = value
            yield holder.as_string().removeprefix("{").removesuffix("}")
