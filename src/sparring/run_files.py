"""Writes the files that a run derives from its journal, and loses none that a user has edited or put there."""

import contextlib
import itertools
import os
from collections.abc import Mapping
from pathlib import Path

from sparring import files
from sparring.text import digest

LEDGER = ".written"  # a line for each version of each file that Sparring wrote: its digest, then its name


class RunFiles:
    """The files under one folder, named by their paths from it. `warnings` says what could not simply be written."""

    def __init__(self, folder: Path) -> None:
        self.path, self.warnings = folder, list[str]()
        ledger = folder / LEDGER
        self._entries = set(ledger.read_text("utf-8", "replace").splitlines()) if ledger.is_file() else set()

    @property
    def names(self) -> set[str]:
        """Every file that was ever written."""
        return {entry.partition(" ")[2] for entry in self._entries}

    def may_write(self, name: str, body: bytes | None) -> bool:
        """Whether nothing would be lost: the file is absent, or holds `body` or something that was written before."""
        path = self.path / name
        if not path.resolve().is_relative_to(self.path.resolve()):
            return False
        if not path.is_file():
            return not os.path.lexists(path) and not any(parent.is_file() for parent in path.parents)
        return (found := path.read_bytes()) == body or _entry(name, found) in self._entries

    def write(self, group: Mapping[str, str | bytes | None]) -> None:
        """Write files that belong together, and remove those given as None. If one was edited, all stay as they are."""
        bodies = {name: body.encode() if isinstance(body, str) else body for name, body in group.items()}
        if edited := [name for name, body in bodies.items() if not self.may_write(name, body)]:
            place = self.path / edited[0]
            self.warnings.append(f"{place} is not as the run wrote it, so it was left alone. No score comes from it.")
            return
        for name, body in bodies.items():
            self._put(name, body)

    def replace(self, name: str, text: str) -> None:
        """Write a file that must be current. One that was edited, or that is not in the ledger, is moved aside."""
        path = self.path / name
        if os.path.lexists(path) and not self.may_write(name, text.encode()):
            if name in self.names:
                self.warnings.append(f"{path} had been edited. The edited file is now {set_aside(path).name}.")
            else:
                set_aside(path, "earlier")
        self._put(name, text.encode())

    def _put(self, name: str, body: bytes | None) -> None:
        path = self.path / name
        if body is None:
            path.unlink(missing_ok=True)
            if path.parent != self.path:
                with contextlib.suppress(OSError):  # it holds something else
                    path.parent.rmdir()
            return
        # The ledger goes first, so that a crash cannot leave a file of ours that looks like a user's.
        if (entry := _entry(name, body)) not in self._entries:
            self.path.mkdir(parents=True, exist_ok=True)
            with (self.path / LEDGER).open("a", encoding="utf-8", newline="\n") as ledger:
                ledger.write(f"{entry}\n")
            self._entries.add(entry)
        if not path.is_file() or path.read_bytes() != body:
            files.write_bytes(path, body)


def set_aside(path: Path, word: str = "edited") -> Path:
    """Give a file or folder the first free name such as `report.edited.html`, and return that."""
    marks = (f".{word}{f'-{number}' * (number > 1)}" for number in itertools.count(1))
    names = (path.with_name(path.stem + mark + path.suffix) for mark in marks)
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def _entry(name: str, body: bytes) -> str:
    return f"{digest(body).hex()} {name}"
