"""Opens text files of any size, compressed or not."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sparring import files
from sparring.errors import InputError

_PIECE = 2**18


@dataclass(frozen=True)
class TextFile:
    """A file that is known to decode from its start to its end."""

    path: Path
    encoding: str

    @classmethod
    def checked(cls, path: Path, encoding: str | None = None) -> "TextFile":
        """Read a file through once, so that none is ever half indexed."""
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not an ordinary file.")
        found = encoding or files.decode(_sample(path), path)[1]
        file = cls(path, "utf-8-sig" if found == "utf_8" else found)
        if not file._is_text():
            raise InputError(f"{path}: not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}.")
        return file

    @contextmanager
    def open(self, newline: str | None = None) -> Iterator[IO[str]]:
        with files.unpacked(self.path) as file, io.TextIOWrapper(file, self.encoding, newline=newline) as text:
            yield text

    def pieces(self) -> Iterator[str]:
        with self.open() as file:
            while piece := file.read(_PIECE):
                yield piece

    def _is_text(self) -> bool:
        try:
            return not any("\0" in piece for piece in self.pieces())
        except UnicodeError:
            return False


def _sample(path: Path) -> bytes:
    """The first piece of a file that is more than ASCII text, with no letter cut in two at its end."""
    with files.unpacked(path) as file:
        while (piece := bytearray(file.read(_PIECE))) and piece.isascii() and 0 not in piece:
            pass
        while not piece[-1:].isascii() and (more := file.read(2)):
            piece += more
    return bytes(piece)
