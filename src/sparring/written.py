"""The ledger of written files, by which Sparring tells its own from those that a user has edited or put there."""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from sparring.files import Body, pieces


class Written:
    """A hidden file with a line for each version of each file that was written: its digest, then its name.

    Names are paths from the ledger's folder. `writer` is part of each digest, so one command never takes another's
    file for its own.
    """

    def __init__(self, ledger: Path, writer: str = "") -> None:
        self._ledger, self._folder, self._writer = ledger, ledger.parent, writer
        self._lines = set(ledger.read_text("utf-8", "surrogateescape").splitlines()) if ledger.is_file() else set()

    @property
    def names(self) -> set[str]:
        """Every file that was ever written."""
        return {line.partition(" ")[2] for line in self._lines}

    def is_inside(self, name: str) -> bool:
        """Whether a name stays within the folder, whatever links it passes through."""
        return (self._folder / name).resolve().is_relative_to(self._folder.resolve())

    def is_untouched(self, name: str) -> bool:
        """Whether a file is there, just as it was once written."""
        path = self._folder / name
        return path.is_file() and self.is_inside(name) and self._line(name, path) in self._lines

    def obstacle(self, name: str) -> Path | None:
        """What already has this name, or a file where one of its folders should be."""
        path = self._folder / name
        return path if os.path.lexists(path) else next((each for each in path.parents if each.is_file()), None)

    def record(self, bodies: Iterable[tuple[str, Body | Path]]) -> None:
        """List files before they are put in place, so that a crash cannot leave one that looks like a user's."""
        if new := sorted({self._line(name, body) for name, body in bodies} - self._lines):
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._ledger.open("a", encoding="utf-8", errors="surrogateescape", newline="\n") as ledger:
                ledger.writelines(f"{line}\n" for line in new)
            self._lines.update(new)

    def remove(self, name: str) -> None:
        """Delete a file, and the folders that this leaves empty."""
        (self._folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with contextlib.suppress(OSError):  # it holds something else
                (self._folder / parent).rmdir()

    def _line(self, name: str, body: Body | Path) -> str:
        digest = hashlib.blake2b(self._writer.encode(), digest_size=16)
        if isinstance(body, Path):
            with body.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        else:
            for piece in pieces(body):
                digest.update(piece)
        return f"{digest.hexdigest()} {name}"
