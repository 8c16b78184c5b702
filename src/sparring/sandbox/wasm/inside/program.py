"""The guest's program. It is imported once, during the build, and each guest starts as a copy of the result.

Nothing here is a guard. The host links no files, sockets or processes to a guest, and enforces the limits.
"""

import io
import os
import random
import select
import sys
import time
from typing import Any, NoReturn

import wit_world

from sparring.sandbox import guest, wire
from sparring.sandbox.warmup import warm_up
from sparring.sandbox.wasm.inside import hashes
from sparring.sandbox.wasm.inside.library import Library

_seed, _read, _write = random.Random.seed, os.read, os.write


class _Interpreter(guest.Interpreter):
    hash_seed = 0

    def die(self, kind: str, message: str) -> NoReturn:
        wit_world.leave(_text(wire.encode([kind, message])))
        os._exit(1)

    def execute(self, code: bytes) -> None:
        """Only now, since code with imitated sets in it could not be marshalled."""
        if self.hash_seed:
            hashes.imitate(self.hash_seed)
        super().execute(code)


class WitWorld(wit_world.WitWorld):  # type: ignore[misc]
    """The exports of guest.wit."""

    def start(self, hash_seed: int, output_bytes: int) -> None:
        _interpreter.hash_seed, _interpreter.output_bytes = hash_seed, output_bytes
        sys.stdout = sys.stderr = _interpreter.printed
        vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr, argv=[""])
        process = random.randrange(2, 2**22)
        vars(os).update(getpid=lambda: process)

    def answer(self, body: str) -> str:
        order, arguments, _ = wire.decode(body.encode("latin-1"))
        return _text(_interpreter.answer(order, arguments))


def _text(frame: bytes) -> str:
    """One byte more than the limit is enough for the host to refuse it."""
    return frame[wire.HEADER.size : wire.HEADER.size + _interpreter.output_bytes + 1].decode("latin-1")


def _sleep(seconds: float) -> None:
    if not seconds >= 0:
        raise ValueError("sleep length must be non-negative")
    wit_world.pause(float(seconds))


def _seed_briefly(self: random.Random, a: Any = None, version: int = 2) -> None:
    """By default 2,496 bytes are drawn, which takes the host longer than starting a guest."""
    _seed(self, int.from_bytes(os.urandom(16)) if a is None else a, version)


def prepare() -> None:
    """Called once this module has been imported, since warming up takes it out of `sys.modules`."""
    vars(time).update(sleep=_sleep, thread_time=time.process_time, thread_time_ns=time.process_time_ns)
    vars(select).pop("poll")  # `selectors` would try it while being imported, and the host offers no waiting
    vars(os).update(read=lambda fd, size: b"" if fd == 0 else _read(fd, size))
    vars(os).update(write=lambda fd, data: len(data) if fd in (1, 2) else _write(fd, data))
    vars(sys).update(dict.fromkeys(("stdin", "__stdin__"), io.TextIOWrapper(io.BytesIO(), "utf-8")))
    random.Random.seed = _seed_briefly  # type: ignore[method-assign]
    vars(random).update(seed=vars(random)["_inst"].seed)
    sys.meta_path.insert(-1, Library())
    warm_up()


_interpreter = _Interpreter()
