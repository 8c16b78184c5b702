"""Plain data as length-prefixed JSON. Both sides of the sandbox use it, so: standard library only."""

import json
import math
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

HEADER = struct.Struct("!I")
PACKET_BYTES = 2**15  # a socket takes a frame in packets of this size, and one that holds the rest
ORDER = struct.Struct("4q")  # to a helper: a child's number, and its limits of memory, CPU time and output
_SMALL = 2**63
_HASHED = {"set": set, "frozenset": frozenset, "dict": dict}
_OTHERS: dict[str, Any] = {"int": lambda digits: int(digits, 16), "bytes": bytes.fromhex, "tuple": tuple}
_AS_THEY_ARE = {str, bool, float, type(None)}
# `json` would build this again for every frame, which costs more than a small frame does.
_ENCODE = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, None, json.encoder.encode_basestring, None, ":", ",", False, False, True
)


def encode(value: object) -> bytes:
    """One frame. Raises TypeError for anything but plain data."""
    body = "".join(_ENCODE(_tagged(value), 0)).encode("utf-8", "surrogatepass")
    return HEADER.pack(len(body)) + body


def decode(body: bytes, cpu_seconds: float | None = None) -> Any:
    """The value in a frame's body. Raises ValueError if the body is forged, or TimeoutError after `cpu_seconds`."""
    text = body.decode("utf-8", "surrogatepass")
    read = _reader(time.thread_time() + cpu_seconds) if cpu_seconds and "{" in text else _READ_UNTIMED
    try:
        value, end = read(text)
    except (TypeError, KeyError, RecursionError) as error:
        raise ValueError("not plain data") from error
    if end < len(text):
        raise ValueError("not plain data")
    return value


def _reader(deadline: float) -> Callable[[str], tuple[Any, int]]:
    def untagged(pairs: list[tuple[str, Any]]) -> object:
        ((tag, content),) = pairs
        return _HASHED[tag](_until(deadline, content)) if tag in _HASHED else _OTHERS[tag](content)

    return json.JSONDecoder(object_pairs_hook=untagged).raw_decode


_READ_UNTIMED = _reader(math.inf)


def _tagged(value: object) -> object:
    """Every JSON object is a tag, so that no dict can pass for one."""
    if isinstance(value, list):
        return [item if type(item) in _AS_THEY_ARE else _tagged(item) for item in value]
    if value is None or isinstance(value, (str, bool, float)):
        return value
    if isinstance(value, int):
        return value if -_SMALL < value < _SMALL else {"int": hex(value)}
    if isinstance(value, dict):
        return {"dict": [[_tagged(key), _tagged(item)] for key, item in value.items()]}
    if isinstance(value, bytes | bytearray):
        return {"bytes": value.hex()}
    for kind in (tuple, set, frozenset):
        if isinstance(value, kind):
            return {kind.__name__: [_tagged(item) for item in value]}
    raise TypeError(f"{type(value).__name__} is not plain data")


def _until(deadline: float, items: Iterable[Any]) -> Iterator[Any]:
    """Keys chosen to collide take quadratic time to insert: a few megabytes would hold the host for an hour."""
    for item in items:
        if deadline < math.inf and time.thread_time() > deadline:
            raise TimeoutError
        yield item
