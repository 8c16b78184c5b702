"""Reads a published duel export. Nothing in it is trusted, and nothing is run."""

import hashlib
import json
import re
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import msgspec

from sparring import files, schema
from sparring.errors import InputError
from sparring.play.environment import Environment, MaxTurns
from sparring.text import slug, well_formed

MANIFEST = "manifest.json"
_MOST_BYTES = 64 * files.MAX_BYTES  # a manifest may hold every source
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_TEXT_KEYS = ("text", "hint", "content")


class Published(NamedTuple):
    """One row. Whether its `step` wants a box is not yet known."""

    environment: Environment
    class_name: str | None
    metadata: Any
    verified: bool


class _Row(msgspec.Struct):
    id: schema.Text | int
    source: schema.Text
    privileged: Any
    source_sha256: str | None = None
    author: schema.Text = "unknown"
    domain: schema.Text = "unknown"
    class_name: str | None = None
    max_turns: MaxTurns = 24
    metadata: Any = None


def read_export(path: Path) -> list[Published]:
    """`path` is the export's folder, or its manifest."""
    file = path if path.is_file() else path / MANIFEST
    if not file.is_file():
        raise InputError(f"{path}: {f'holds no {MANIFEST}' if path.is_dir() else 'no such folder'}.")
    manifest = _json_file(file if file == path else _inside(path, MANIFEST, str(path)))
    if not isinstance(manifest, dict):
        raise InputError(f"{file}: expected an object with format_version and environments.")
    if (version := manifest.get("format_version")) not in (1, "1", "1.0"):
        raise InputError(f"{file}: format_version is {json.dumps(version):.40}, and only 1 can be read.")
    if not isinstance(rows := manifest.get("environments"), list) or not rows:
        raise InputError(f"{file}: environments must be a list with a row for each environment.")
    found: dict[str, Published] = {}
    for number, row in enumerate(rows):
        place = f"{file}: environments[{number}]"
        published = _read_row(file.parent, row, place)
        if found.setdefault(published.environment.name.casefold(), published) is not published:
            raise InputError(f"{place}: an earlier row has the id '{row['id']}' too.")
    return list(found.values())


def _read_row(folder: Path, given: object, place: str) -> Published:
    if not isinstance(given, dict):
        raise InputError(f"{place}: expected an object with id, source and privileged.")
    known = {key: value for key, value in given.items() if key in _Row.__struct_fields__ and value not in (None, "")}
    if turns := re.fullmatch(r"([0-9]{1,9})(\.0)?", str(known.get("max_turns"))):  # as a data frame may write it
        known["max_turns"] = int(turns[1])
    row = schema.convert(known | {"metadata": None}, _Row, place)
    source, data = _source(folder, row.source, f"{place}.source")
    if row.source_sha256:
        _check_digest(data, row.source_sha256, place)
    if row.class_name and not row.class_name.isidentifier():
        raise InputError(f"{place}.class_name: {row.class_name!r:.80} is not the name of a class.")
    privileged = _document(folder, row.privileged, f"{place}.privileged")
    hints = privileged.get("hints", privileged.get("hint")) if isinstance(privileged, dict) else privileged
    if not (hint := "\n".join(_texts(hints))):
        raise InputError(f"{place}.privileged: holds no text under hints.")
    name = str(row.id) if _PLAIN_NAME.fullmatch(str(row.id)) else slug(str(row.id))
    environment = Environment(name, row.author.strip(), row.domain.strip(), source, hint, None, row.max_turns)
    metadata = _document(folder, given.get("metadata"), f"{place}.metadata")
    return Published(environment, row.class_name, metadata, bool(row.source_sha256))


def _source(folder: Path, value: str, place: str) -> tuple[str, bytes]:
    """The code, and the bytes that its digest is of. No environment fits on one line, and no path takes two."""
    if "\n" in value.strip():
        return value, value.encode()
    path = _inside(folder, value, place)
    return files.read_text(path), path.read_bytes()


def _check_digest(data: bytes, stated: str, place: str) -> None:
    """A checkout on Windows changes line ends, which changes no program."""
    digests = [hashlib.sha256(each).hexdigest() for each in (data, data.replace(b"\r\n", b"\n"))]
    if stated.strip().lower().removeprefix("sha256:") not in digests:
        raise InputError(
            f"{place}: the source does not match source_sha256, so it has changed since it was published. "
            f"Its SHA-256 is {digests[0]}."
        )


def _document(folder: Path, value: Any, place: str) -> Any:
    """A value that is given in place, as JSON in a string, or as the path of a JSON file."""
    if not isinstance(value, str) or not value.strip():
        return value or None
    if value.lstrip().startswith(("{", "[")):
        return _parsed(value, place)
    return _json_file(_inside(folder, value, place))


def _inside(folder: Path, name: str, place: str) -> Path:
    path = folder / name.strip().replace("\\", "/")
    try:
        if PureWindowsPath(name).anchor or not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{place}: the path {name!r:.200} leaves the export's folder.")
        if path.is_file():
            return path
    except (OSError, ValueError, RuntimeError):  # too long, a NUL, or a loop of links
        pass
    raise InputError(f"{place}: there is no file {name!r:.200} in {folder}.")


def _json_file(path: Path) -> Any:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: larger than {_MOST_BYTES // 2**20} MB.")
    return _parsed(path.read_bytes(), str(path))


def _parsed(text: str | bytes, place: str) -> Any:
    try:
        # Written out and read again, so that no string keeps half of a surrogate pair.
        return json.loads(well_formed(json.dumps(json.loads(text), ensure_ascii=False)))
    except ValueError as error:
        raise InputError(f"{place}: not valid JSON: {error}.") from None
    except RecursionError:
        raise InputError(f"{place}: nested too deeply.") from None


def _texts(hints: object, depth: int = 4) -> list[str]:
    """A string, a list, a mapping of hints by any name, or an object whose text lies beside other details."""
    if isinstance(hints, str):
        return [hints.strip()] if hints.strip() else []
    if isinstance(hints, dict):
        hints = [hints[key] for key in _TEXT_KEYS if key in hints][:1] or list(hints.values())
    return [text for hint in hints for text in _texts(hint, depth - 1)] if isinstance(hints, list) and depth else []
