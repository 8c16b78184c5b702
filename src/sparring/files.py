"""Reading the files that people write, and writing ours whole or not at all."""

import codecs
import os
import tomllib
from pathlib import Path
from typing import Any

from sparring.errors import InputError

MAX_BYTES = 4 * 2**20


def read_text(path: Path) -> str:
    """A text file as editors save it: UTF-8 or UTF-16, with or without a BOM, any line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES // 2**20} MB.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes, so it is not UTF-8 text. Save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file, or an error with the line and the cause."""
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        pasted = " It holds curly quotes or no-break spaces." if set(text) & set("\u201c\u201d\u00a0") else ""
        raise InputError(f"{path}: not valid TOML: {error}.{pasted}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply.") from None


def toml_string(text: str) -> str:
    """A TOML string that reads back as `text`."""
    escaped = (f"\\u{ord(c):04x}" if c in '"\\\x7f' or c < " " else c for c in text)
    return f'"{"".join(escaped)}"'


def relative(path: Path | str, start: Path) -> str:
    """The way from the folder `start` to `path`. Between two of Windows' drives there is none, so it is absolute."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return str(Path(path).absolute())


def write_text(path: Path, text: str) -> None:
    """`write_bytes` for a text, in UTF-8."""
    write_bytes(path, text.encode())


def write_bytes(path: Path, body: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(body)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
