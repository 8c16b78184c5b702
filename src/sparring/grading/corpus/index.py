"""What an index offers, whichever engine is behind it."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Literal, Self

from sparring.errors import InputError

WINDOW = 1000
Preset = Literal["default", "published"]


class Unreadable(InputError):
    """An index that was opened can no longer be read."""


class Index(ABC):
    """A text collection in which names can be counted. Threads and forked processes may share one."""

    engine: str
    fingerprint: str
    """Changes with the collection's content, and not with where the index is kept."""

    @abstractmethod
    def count(self, first: str, second: str, window: int = WINDOW) -> int:
        """How often two names occur within `window` tokens of each other, in one document."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the files."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_index(path: str | os.PathLike[str], tokenizer: str | None = None) -> Index:
    """The file that `sparring corpus index` wrote, or an Infini-gram folder and the tokenizer that built it."""
    if Path(path).is_dir():
        from sparring.grading.corpus.infinigram import InfinigramIndex

        return InfinigramIndex(Path(path), tokenizer)
    from sparring.grading.corpus.fts import FtsIndex

    if tokenizer:
        raise InputError(f"{path}: a tokenizer goes only with an Infini-gram index, which is a folder.")
    return FtsIndex(Path(path))


def checked_window(window: int) -> int:
    if window < 1:
        raise InputError(f"The window must be at least 1 token, not {window}.")
    return window
