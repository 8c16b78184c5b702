"""A folder for each conversation."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sparring.models.faults import Fault

# Not under the home folder, where a client would find the user's own instructions in the folders above it.
PREFERRED_PARENT = Path("/var/tmp")
_ABANDONED_SECONDS = 7 * 24 * 3600


def common_root() -> Path:
    """One folder holds the workspaces of all of a user's runs, so that hiding it hides them all."""
    parent = PREFERRED_PARENT if os.access(PREFERRED_PARENT, os.W_OK) else Path(tempfile.gettempdir())
    return parent.resolve() / f"sparring-agents-{_user()}"


def _user() -> int:
    return os.geteuid() if hasattr(os, "geteuid") else 0


class Workspace:
    """`work` is where the agent starts, `scratch` its TMPDIR, and `home` its home folder if it is confined.

    `heard` names what its session holds.
    """

    def __init__(self, root: Path) -> None:
        self._directory = tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True)
        self.folder = Path(self._directory.name)
        self.work, self.scratch, self.home = (self.folder / name for name in ("work", "tmp", "home"))
        self.heard = ""
        for folder in (self.work, self.scratch, self.home):
            folder.mkdir()

    def remove(self) -> None:
        self._directory.cleanup()


class Workspaces:
    """Nothing says when a conversation has ended, so only the `limit` most recent idle ones are kept.

    `prepare` puts into a new workspace what the client needs.
    """

    def __init__(self, limit: int, prepare: Callable[[Workspace], object] = id) -> None:
        self.root, self._limit, self._prepare = common_root(), limit, prepare
        self._idle: dict[str, Workspace] = {}
        self._swept = False

    def take(self, conversation: str | None = None) -> Workspace:
        """The conversation's workspace, or else a new one. The caller must `keep` or remove it."""
        kept = None if conversation is None else self._idle.pop(conversation, None)
        if kept and kept.work.is_dir():
            return kept
        if kept:
            kept.remove()
        try:
            self._prepare_root()
            workspace = Workspace(self.root)
            self._prepare(workspace)
            return workspace
        except OSError as error:
            raise Fault("transient", f"cannot make a folder for the agent in {self.root}: {error.strerror}") from None

    def keep(self, conversation: str, workspace: Workspace) -> None:
        self.drop(conversation)
        self._idle[conversation] = workspace
        if len(self._idle) > self._limit:
            self.drop(next(iter(self._idle)))

    def drop(self, conversation: str) -> None:
        if workspace := self._idle.pop(conversation, None):
            workspace.remove()

    def close(self) -> None:
        for conversation in list(self._idle):
            self.drop(conversation)

    def _prepare_root(self) -> None:
        self.root.mkdir(mode=0o700, exist_ok=True)
        if self.root.is_symlink() or self.root.stat().st_uid != _user():
            raise Fault("denied", f"{self.root} is a link, or belongs to another user. Remove it.")
        if not self._swept:  # a run that was killed leaves its folders behind
            self._swept = True
            for folder in self.root.iterdir():
                with contextlib.suppress(OSError):
                    if folder.lstat().st_mtime < time.time() - _ABANDONED_SECONDS:
                        shutil.rmtree(folder)
