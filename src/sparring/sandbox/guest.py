"""The program inside a guest: loads untrusted source and answers calls to it.

Nothing here is a guard, since the untrusted code can change all of it. The kernel and the host enforce the
limits; this file gives their breaches a readable message.
"""

import io
import linecache
import marshal
import os
import signal
import sys
import traceback
import types
from collections.abc import Callable
from typing import Any, NoReturn

from sparring.sandbox import wire

_MESSAGE_LIMIT = 2000
_FRAMES = 2000  # runaway recursion can leave a million
_MODULE, _FILE = "untrusted", "<source>"
_READY = wire.encode(["ok", None])


class _Sink(io.RawIOBase):
    """Counts what is printed, and keeps none of it."""

    def __init__(self, server: "Interpreter") -> None:
        self.server, self.written = server, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.written += len(data)
        if self.written > self.server.output_bytes:
            self.server.die("output", f"printed more than {self.server.output_bytes} bytes")
        return len(data)


class Interpreter:
    """Answers `[order, arguments, cpu seconds]` with `[kind, value]`. The orders are compile, load and call.

    It is built once, before any guest, because each page that a guest touches costs a fault.
    """

    def __init__(self) -> None:
        self.output_bytes = 0
        self.module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
        self.sink = _Sink(self)
        self.printed = io.TextIOWrapper(io.BufferedWriter(self.sink), "utf-8", "replace")
        self.orders: dict[str, Callable[..., object]] = {"compile": _compile, "load": self._load, "call": self._call}

    def die(self, kind: str, message: str) -> NoReturn:
        """Leave at once: an exception could be caught."""
        raise NotImplementedError

    def answer(self, order: str, arguments: list[Any]) -> bytes:
        self.sink.written = 0
        try:
            return wire.encode(["ok", self.orders[order](*arguments)])
        except MemoryError:
            pass  # leaving the handler frees the frames that hold the memory
        except BaseException as error:
            error.__dict__.pop("__notes__", None)  # they would take the place of the last line
            message = traceback.format_exception_only(error)[-1].strip()[:_MESSAGE_LIMIT]
            if isinstance(error, SyntaxError):
                message += f" ({error.filename}, line {error.lineno}: {(error.text or '').strip()[:200]})"
            return wire.encode(["exception", message + _place(traceback.extract_tb(error.__traceback__, -_FRAMES))])
        self.module.__dict__.clear()
        self.die("memory", "ran out of memory")

    def execute(self, code: bytes) -> None:
        exec(marshal.loads(code), self.module.__dict__)

    def _load(self, source: str, code: bytes | None) -> None:
        linecache.cache[_FILE] = (len(source), None, source.split("\n"), _FILE)
        self.execute(code or _compile(source))

    def _call(self, function: str, *arguments: object) -> object:
        return getattr(self.module, function)(*arguments)


class Server(Interpreter):
    """The interpreter of a Linux process, which talks over a socket."""

    def __init__(self) -> None:
        super().__init__()
        self.channel, self.cpu = -1, 0.0
        signal.signal(signal.SIGPROF, self._out_of_time)

    def serve(self) -> None:
        """Answer until the host hangs up."""
        sys.stdout = sys.stderr = self.printed
        read, packet = os.read, wire.PACKET_BYTES
        self.send(_READY)
        while frame := read(self.channel, packet):
            size = wire.HEADER.size + wire.HEADER.unpack_from(frame)[0]
            if size > packet:
                frame += b"".join([read(self.channel, packet) for _ in range(packet, size, packet)])
            order, arguments, cpu = wire.decode(frame[wire.HEADER.size :])
            del frame
            signal.setitimer(signal.ITIMER_PROF, cpu)
            self.cpu = cpu
            answer = self.answer(order, arguments)
            self.cpu = 0.0
            self.send(answer)

    def send(self, frame: bytes) -> None:
        for start in range(0, len(frame), wire.PACKET_BYTES):
            os.write(self.channel, frame[start : start + wire.PACKET_BYTES])

    def die(self, kind: str, message: str) -> NoReturn:
        self.send(wire.encode([kind, message]))
        os._exit(1)

    def _out_of_time(self, _signal: int, frame: types.FrameType | None) -> None:
        if self.cpu:  # the timer runs on between calls
            place = _place(traceback.extract_stack(frame))
            self.die("timeout", f"used more than {self.cpu:g} s of CPU time{place}")


def _compile(source: str) -> bytes:
    return marshal.dumps(compile(source, _FILE, "exec", dont_inherit=True))


def _place(frames: traceback.StackSummary) -> str:
    """The innermost line of untrusted source, whose files are named in angle brackets."""
    for frame in reversed(frames):
        if frame.filename.startswith("<") and frame.line:
            return f" ({frame.filename}, line {frame.lineno}: {frame.line[:200]})"
    return ""
