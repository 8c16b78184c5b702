"""Folders and files that only their owner may read. A run holds every prompt, reply and hidden answer."""

import contextlib
from pathlib import Path

_SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")


def make_private_folder(folder: Path) -> None:
    """A folder that already exists is the user's, and keeps its permissions."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def make_private_database(path: Path) -> None:
    """Create an SQLite file, or tighten one that exists. SQLite gives new side files the same permissions."""
    # Opening the file, or failing to, is left to SQLite: closing it here would drop this process's locks on it.
    with contextlib.suppress(OSError):
        path.touch(mode=0o600, exist_ok=False)
    for suffix in ("", *_SQLITE_SIDE_FILES):
        with contextlib.suppress(OSError):  # it is absent, or on a disk that has no permissions
            path.with_name(path.name + suffix).chmod(0o600)
