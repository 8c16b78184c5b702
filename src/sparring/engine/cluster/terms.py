"""What a worker is told before it may join."""

import functools
import hashlib
from pathlib import Path
from typing import NamedTuple

from sparring.version import __version__

_PACKAGE = Path(__file__).parents[2]


class Terms(NamedTuple):
    """Where the driver listens, and what a node must match. The secret is in hex."""

    host: str
    port: int
    secret: str
    release: str
    backend: str
    python: str


@functools.cache
def release() -> str:
    """The version and a digest of the code, since two checkouts can share a version."""
    code = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py")):
        code.update(name.encode() + (_PACKAGE / name).read_bytes().replace(b"\r\n", b"\n"))
    return f"{__version__} (code {code.hexdigest()[:8]})"
