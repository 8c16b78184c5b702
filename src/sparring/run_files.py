"""Writes the files that a run derives from its journal, and loses none that a user has edited or put there."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path

from sparring import files
from sparring.written import Written

LEDGER = ".written"


class RunFiles(Written):
    """The files under one folder, named by their paths from it. `warnings` says what could not simply be written."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / LEDGER)
        self.path, self.warnings = folder, list[str]()

    def may_write(self, name: str, body: files.Body | None) -> bool:
        """Whether nothing would be lost: the file is absent, or holds `body` or something that was written before."""
        return self.is_inside(name) and (not self.obstacle(name) or self._holds(name, body) or self.is_untouched(name))

    def write(self, group: Mapping[str, str | bytes | None]) -> None:
        """Write files that belong together, and remove those given as None. If one was edited, all stay as they are."""
        bodies = {name: body.encode() if isinstance(body, str) else body for name, body in group.items()}
        if edited := [name for name, body in bodies.items() if not self.may_write(name, body)]:
            place = self.path / edited[0]
            self.warnings.append(f"{place} is not as the run wrote it, so it was left alone. No score comes from it.")
            return
        for name, body in bodies.items():
            self._put(name, body)

    def replace(self, name: str, content: str | files.Body) -> None:
        """Write a file that must be current. One that was edited, or that is not in the ledger, is moved aside."""
        path, body = self.path / name, content.encode() if isinstance(content, str) else content
        if os.path.lexists(path) and not self.may_write(name, body):
            if name in self.names:
                self.warnings.append(f"{path} had been edited. The edited file is now {set_aside(path).name}.")
            else:
                set_aside(path, "earlier")
        self._put(name, body)

    def _holds(self, name: str, body: files.Body | None) -> bool:
        path = self.path / name
        return body is not None and path.is_file() and self._line(name, path) == self._line(name, body)

    def _put(self, name: str, body: files.Body | None) -> None:
        if body is None:
            self.remove(name)
            return
        self.record([(name, body)])
        if not self._holds(name, body):
            files.write_bytes(self.path / name, body)


def set_aside(path: Path, word: str = "edited") -> Path:
    """Give a file or folder the first free name such as `report.edited.html`, and return that."""
    marks = (f".{word}{f'-{number}' * (number > 1)}" for number in itertools.count(1))
    names = (path.with_name(path.stem + mark + path.suffix) for mark in marks)
    return path.rename(next(name for name in names if not os.path.lexists(name)))
