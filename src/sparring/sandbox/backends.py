"""Which back end runs untrusted code."""

import os
import sys
from collections.abc import Awaitable, Callable
from typing import NamedTuple, Protocol

from sparring.errors import InputError, Stopped
from sparring.plugins import how_to_install
from sparring.sandbox import wasm
from sparring.sandbox.errors import SandboxUnavailable

VARIABLE = "SPARRING_SANDBOX"


class Child(Protocol):
    """One confined interpreter."""

    @property
    def gone(self) -> bool: ...

    def exchange(self, frame: bytes, timeout: float, output_bytes: int) -> Awaitable[bytes]:
        """Send a frame and return the body of the answer."""

    def end(self) -> None: ...


class Helper(Protocol):
    """Starts the children of one hash seed."""

    async def spawn(self, memory_bytes: int, cpu_seconds: int, output_bytes: int) -> Child: ...

    def close(self) -> None: ...


class Backend(NamedTuple):
    """`python` is the version that guests run. `helper` takes a hash seed, and a program to load if it `preloads`."""

    name: str
    python: str
    helper: Callable[[int, str], Helper]
    preloads: bool = False


class Choice:
    """The back ends that a name allows. Only a guest shows that one works, so the first to start a guest is kept."""

    def __init__(self, name: str) -> None:
        where = ""
        if name == "auto" and (forced := os.environ.get(VARIABLE, "").strip()):
            name, where = forced, f" in {VARIABLE}"
        backends = [Backend("linux", sys.version.split()[0], _linux, True), Backend("wasm", wasm.PYTHON, _wasm)]
        self._left = [backend for backend in backends if name in ("auto", backend.name)]
        if not self._left:
            raise InputError(f"Unknown sandbox '{name}'{where}. Use 'auto', 'linux' or 'wasm'.")
        self._refusals: list[str] = []

    @property
    def backend(self) -> Backend:
        return self._left[0]

    def helper(self, hash_seed: int, program: str) -> Helper:
        return _Chosen(self, hash_seed, program)

    def keep(self, backend: Backend) -> None:
        self._left = [backend]

    def pass_over(self, backend: Backend, refusal: SandboxUnavailable) -> None:
        """Raises, with every back end's reason, if no other is left."""
        if self._left == [backend]:
            raise SandboxUnavailable(" ".join([*self._refusals, str(refusal)])) from None
        if backend == self.backend:
            self._refusals.append(str(refusal))
            del self._left[0]


class _Chosen:
    """A helper of whichever back end is chosen."""

    def __init__(self, choice: Choice, hash_seed: int, program: str) -> None:
        self._choice, self._hash_seed, self._program, self._closed = choice, hash_seed, program, False
        self._helpers: dict[str, Helper] = {}

    async def spawn(self, memory_bytes: int, cpu_seconds: int, output_bytes: int) -> Child:
        while not self._closed:
            backend = self._choice.backend
            try:
                if backend.name not in self._helpers:
                    self._helpers[backend.name] = backend.helper(self._hash_seed, self._program)
                child = await self._helpers[backend.name].spawn(memory_bytes, cpu_seconds, output_bytes)
            except SandboxUnavailable as refusal:
                self._choice.pass_over(backend, refusal)
            else:
                self._choice.keep(backend)
                return child
        raise Stopped("The sandbox is closed.")

    def close(self) -> None:
        self._closed = True
        for helper in self._helpers.values():
            helper.close()


def _linux(hash_seed: int, program: str) -> Helper:
    from sparring.sandbox import linux

    return linux.Helper(hash_seed, program)


def _wasm(hash_seed: int, _program: str) -> Helper:
    import importlib.metadata

    try:
        from sparring.sandbox.wasm import cache, host

        for tool in cache.TOOLS:
            importlib.metadata.version(tool)
    except ImportError as error:
        raise SandboxUnavailable(how_to_install("wasm", "The wasm sandbox", str(error.name))) from None
    except (OSError, RuntimeError) as error:
        raise SandboxUnavailable(
            f"The wasm sandbox cannot start ({error}), so no untrusted code was run. It needs a 64-bit Python on "
            "x86-64 or arm64."
        ) from None
    return host.Helper(hash_seed)
