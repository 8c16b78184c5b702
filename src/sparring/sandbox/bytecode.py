"""Compiling costs more than a short episode, so each source is compiled once."""

import asyncio
from collections.abc import Awaitable, Callable

_KEPT_SOURCES, _KEPT_LENGTH = 512, 2**16


class Bytecode:
    """Made by guests that have run no untrusted code yet, so later ones can trust it. The host never opens it."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], bytes] = {}  # least recently used first
        self._making: dict[tuple[str, str], asyncio.Event] = {}

    async def get(self, source: str, name: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        """Empty where the guest should compile for itself."""
        if len(source) > _KEPT_LENGTH:
            return b""
        key = name, source
        while key in self._making:
            await self._making[key].wait()
        if (code := self._kept.pop(key, None)) is None:
            self._making[key] = asyncio.Event()
            try:
                code = await make()
            finally:
                self._making.pop(key).set()
        self._kept[key] = code
        if len(self._kept) > _KEPT_SOURCES:
            del self._kept[next(iter(self._kept))]
        return code
