"""Reading the files that people write, and writing ours whole or not at all."""

import bz2
import gzip
import hashlib
import lzma
import math
import os
import re
import sys
import tomllib
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from sparring.errors import InputError

T = TypeVar("T")
Body = bytes | Sequence[bytes]  # of a file: whole, or in pieces

BUNDLED = "bundled"  # the name by which a setting asks for the tasks that come with Sparring
MAX_BYTES = 4 * 2**20
WINDOWS = "cp1252"
_UNMARKED = ("utf_16_le", "utf_16_be")
_ENCODINGS = ["utf_8", "utf_16", WINDOWS, *_UNMARKED]  # in order of preference
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def kind_of(path: Path) -> str:
    """The suffix that says what a file holds: `.jsonl` for `a.jsonl.gz`."""
    return Path(path.stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path).suffix.lower()


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Opens a file or a pipe, which may be compressed. A failure to read it is an `InputError`."""
    try:
        with path.open("rb") as file:
            start = file.peek(16)
            yield next((unpack(file) for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), file)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """A file that holds at most `limit` bytes once unpacked."""
    with unpacked(path) as file:
        if path.stat().st_size <= limit and len(data := file.read(limit + 1)) <= limit:
            return data
    raise InputError(f"{path}: larger than {limit // 2**20} MB.")


def sha256(path: Path) -> str:
    """The digest of a file of any size."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def decode(data: bytes, path: Path) -> tuple[str, str]:
    """The text in a file's bytes, and the name of its encoding."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    # `best()` prefers what looks most like prose, and so takes short UTF-8 with symbols for Windows-1252.
    for reading in sorted(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)):
        start = str(reading)[:4096]
        # Almost any bytes are valid in UTF-16, so without a byte-order mark only a line end shows that it is right.
        if start.count("\0") <= len(start) / 50 and (reading.encoding not in _UNMARKED or "\n" in str(reading)):
            return str(reading), reading.encoding
    raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252. Save the file as UTF-8.")


def decode_unmixed(data: bytes, path: Path) -> tuple[str, str]:
    """As `decode`, but refuses UTF-8 with a stray byte in it, since Windows-1252 would garble its other letters."""
    text, encoding = decode(data, path)
    if encoding == WINDOWS and not data.decode(errors="ignore").isascii():
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"{path}, line {line}: the encoding is mixed or damaged. Save the file as UTF-8.")
    return text, encoding


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """A text file as editors save it, with any line ends."""
    text, _ = decode_unmixed(read_bytes(path, limit), path)
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes, so it is not text. Save the file as UTF-8.")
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


def read_source(name: str, base: Path, read: Callable[[Path], T], stored: T | None, bundled: Path | None = None) -> T:
    """Reads the file or folder that a setting names. If it has gone, a run carries on with what it stored.

    So a run outlives the user's files, and any change that a release makes to the bundled ones.

    Args:
        name: The setting's value, which is a path from the folder `base`.
        read: Reads a path, and raises InputError if nothing is there.
        stored: What the run read under this name before. None, or empty, if it read nothing.
        bundled: What the name `bundled` stands for, unless the user has a file or folder of that name.
    """
    path = base / Path(name).expanduser()
    if path.exists():
        return read(path)
    return stored or read(bundled if bundled and name == BUNDLED else path)


def of_kinds(path: Path, suffixes: Collection[str]) -> list[Path]:
    """The file itself, or else the visible files of these kinds in the folder."""
    if not path.is_dir():
        return [path]
    if found := [each for each in sorted(path.glob("[!.]*")) if kind_of(each) in suffixes]:
        return found
    raise InputError(f"{path}: this folder holds no {' or '.join(suffixes)} file.")


def read_brief(name: str, base: Path, stored: str | None) -> str:
    """The text in which a user says what a model should write."""

    def read(path: Path) -> str:
        if not (brief := read_text(path).strip()):
            raise InputError(f"{path}: the brief is empty.")
        return brief

    return read_source(name, base, read, stored)


def toml_string(text: str) -> str:
    """A TOML string that reads back as `text`."""
    import tomlkit  # few commands write TOML

    return tomlkit.string(text).as_string()


def relative(path: Path | str, start: Path) -> str:
    """The way from the folder `start` to `path`. Between two of Windows' drives there is none, so it is absolute."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return str(Path(path).absolute())


def cache_folder() -> Path:
    """Sparring's folder in the user's cache. It may not exist yet."""
    for variable in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        if (path := Path(os.environ.get(variable, ""))).is_absolute():
            return path / "sparring"
    return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "sparring"


def pieces(body: Body) -> Sequence[bytes]:
    return [body] if isinstance(body, bytes) else body


def write_text(path: Path, text: str) -> None:
    """`write_bytes` for a text, in UTF-8."""
    write_bytes(path, text.encode())


def write_bytes(path: Path, body: Body) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces(body))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
