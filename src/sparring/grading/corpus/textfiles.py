"""Opens text files of any size, compressed or not."""

import bz2
import gzip
import io
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from sparring.errors import InputError

_UNPACKERS: dict[str, Callable[[Path, str], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_PIECE = 2**18
WINDOWS = "cp1252"


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in _UNPACKERS


def kind_of(path: Path) -> str:
    """The suffix that says what a file holds: `.jsonl` for `a.jsonl.gz`."""
    return Path(path.stem if is_packed(path) else path).suffix.lower()


@dataclass(frozen=True)
class TextFile:
    """A file that is known to decode from its start to its end."""

    path: Path
    encoding: str

    @classmethod
    def checked(cls, path: Path, encoding: str | None = None) -> "TextFile":
        """Read a file through once, so that none is ever half indexed."""
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: not an ordinary file.")
            with _bytes(path) as file:
                tried = [encoding] if encoding else [json.detect_encoding(file.read(4)), WINDOWS]
            for candidate in (cls(path, name) for name in tried):
                if candidate._is_text():
                    return candidate
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None
        raise InputError(f"{path}: not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}.")

    def open(self, newline: str | None = None) -> IO[str]:
        return io.TextIOWrapper(_bytes(self.path), self.encoding, newline=newline)

    def pieces(self) -> Iterator[str]:
        with self.open() as file:
            while piece := file.read(_PIECE):
                yield piece

    def _is_text(self) -> bool:
        try:
            return not any("\0" in piece for piece in self.pieces())
        except UnicodeError:
            return False


def _bytes(path: Path) -> IO[bytes]:
    file: IO[bytes] = _UNPACKERS.get(path.suffix.lower(), open)(path, "rb")
    return file
