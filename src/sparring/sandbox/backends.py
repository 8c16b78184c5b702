"""Which back end runs untrusted code."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from sparring.errors import InputError
from sparring.sandbox.errors import SandboxUnavailable


class Child(Protocol):
    """One confined interpreter."""

    @property
    def gone(self) -> bool: ...

    async def exchange(self, frame: bytes, timeout: float, output_bytes: int) -> bytes:
        """Send a frame and return the body of the answer."""

    def end(self) -> None: ...


class Helper(Protocol):
    """Starts the children of one hash seed."""

    async def spawn(self, memory_bytes: int, cpu_seconds: int, output_bytes: int) -> Child: ...

    def close(self) -> None: ...


class Backend(NamedTuple):
    """`python` is the version that guests run, and `helper` takes a hash seed."""

    name: str
    python: str
    helper: Callable[[int], Helper]


def choose(name: str) -> Backend:
    import platform

    from sparring.sandbox import linux

    if name == "wasm":
        raise SandboxUnavailable("This release has no 'wasm' sandbox. Use 'auto' or 'linux'.")
    if name not in ("auto", "linux"):
        raise InputError(f"Unknown sandbox '{name}'. Use 'auto' or 'linux'.")
    return Backend("linux", platform.python_version(), linux.Helper)
