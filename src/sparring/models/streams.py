"""The bodies of responses: lines, server-sent events, and JSON as servers send it."""

import json
from collections.abc import AsyncIterator, Callable
from typing import Any

import msgspec

from sparring.models.faults import Fault

_MAX_BYTES = 256 * 2**20


def parse(data: bytes) -> Any:
    """msgspec is faster, but refuses lone surrogates and stray bytes."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    text = data.decode("utf-8-sig", "replace")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise Fault("transient", f"the server sent broken JSON: {text[:2000]!r}", billed=True) from None


async def read_lines(chunks: AsyncIterator[bytes], take: Callable[[list[bytes]], None]) -> None:
    """Pass on the lines of a body, split on the LF byte alone, as many at a time as have arrived."""
    rest, size = b"", 0
    async for chunk in chunks:
        size += len(chunk)
        if size > _MAX_BYTES:
            raise Fault("rejected", f"the response passed {_MAX_BYTES // 2**20} MB", billed=True)
        *whole, rest = (rest + chunk).split(b"\n")
        take(whole)
    if rest:
        take([rest])


async def read_events(chunks: AsyncIterator[bytes], add: Callable[[Any], None]) -> bool:
    """Pass on each event, and say whether the body was one whole JSON value instead.

    Servers that ignore `stream` send that, and some mislabel either kind, so the content decides. `[DONE]` proves
    nothing: proxies add it to a stream that was cut.
    """
    event: list[bytes] = []
    whole: list[bytes] = []
    streamed = False

    def flush() -> None:
        data = b"\n".join(event)
        event.clear()
        if data not in (b"", b"[DONE]"):
            add(parse(data))

    def take(lines: list[bytes]) -> None:
        nonlocal streamed
        for line in lines:
            if event and not line.strip():
                flush()
            elif line.startswith(b"data:"):
                streamed = True
                data = line[5:].strip()
                if event and event[-1].endswith(b"}") and data.startswith((b"{", b"[")):  # no blank line between events
                    flush()
                event.append(data)
            elif line.startswith(b"error:"):  # older llama.cpp
                add({"error": parse(line[6:])})
            elif not streamed and not line.startswith(b":"):
                whole.append(line)

    await read_lines(chunks, take)
    flush()
    if not streamed:
        add(parse(b"\n".join(whole)))
    return not streamed
