"""Where the built guest is kept. It is native code, so it must be whole, and nobody else may have written it."""

import atexit
import functools
import hashlib
import importlib.metadata
import os
import platform
import shutil
import stat
import sys
import tempfile
import zlib
from pathlib import Path

from sparring.files import cache_folder

TOOLS = ("wasmtime", "componentize-py")
SUFFIX = ".cwasm"
SANDBOX = Path(__file__).parents[1]


def sources() -> list[Path]:
    """The files that go into the guest."""
    inside = [path for path in sorted((SANDBOX / "wasm" / "inside").iterdir()) if path.is_file()]
    return [SANDBOX / "guest.py", SANDBOX / "warmup.py", SANDBOX / "wire.py", *inside]


def key() -> str:
    """Changes with anything that would change the build."""
    parts = [path.read_bytes() for path in (*sources(), SANDBOX / "wasm" / "build.py", SANDBOX / "wasm" / "engine.py")]
    facts = [sys.platform, platform.machine(), *map(importlib.metadata.version, TOOLS)]
    return hashlib.sha256(repr([parts, facts]).encode()).hexdigest()[:16]


def name(build: str, content: bytes | bytearray) -> str:
    """The name holds a checksum, so that one rename publishes both."""
    return f"{build}-{zlib.crc32(content):08x}{SUFFIX}"


def intact(folder: Path, build: str) -> Path | None:
    for path in folder.glob(f"{build}-*{SUFFIX}"):
        try:
            if _private(path) and path.name == name(build, path.read_bytes()):
                return path
        except OSError:
            continue
    return None


def folder(build: str) -> Path:
    """The user's cache, if it is private and either holds the build or can take it. Otherwise a temporary one."""
    try:
        path = cache_folder() / "wasm"
        for level in (path.parent, path):
            level.mkdir(0o700, parents=True, exist_ok=True)
        # Whoever can write to the parent can swap the folder between the check and the load. Its group is let be,
        # since many systems give each user a group, and new folders that it can write to.
        if not (_private(path) and _private(path.parent, stat.S_IWOTH)):
            raise OSError(f"others can write to {path}")
        if not any(path.glob(f"{build}-*{SUFFIX}")):
            tempfile.TemporaryFile(dir=path).close()
    except (OSError, RuntimeError) as error:
        return temporary(str(error))
    return path


@functools.cache
def temporary(cause: str) -> Path:
    print(f"The wasm sandbox cannot be kept ({cause}). Set XDG_CACHE_HOME to a folder of your own.", file=sys.stderr)
    path = Path(tempfile.mkdtemp(prefix="sparring-wasm-"))
    atexit.register(_remove, path, os.getpid())
    return path


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # not a fork
        shutil.rmtree(path, ignore_errors=True)


def _private(path: Path, forbidden: int = stat.S_IWGRP | stat.S_IWOTH) -> bool:
    """Windows has no such modes. There, a user's own folders are private already."""
    if not hasattr(os, "geteuid"):
        return True
    status = path.stat()
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & forbidden
