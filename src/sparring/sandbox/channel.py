"""Frames to and from one child, over its socket. asyncio's streams cost several times as much for each."""

import asyncio
import socket
from collections.abc import Callable

from sparring.sandbox.errors import SandboxError
from sparring.sandbox.wire import HEADER, PACKET_BYTES


class Channel:
    """Implements Child. `end_process` is called once, when the channel ends."""

    def __init__(self, connection: socket.socket, end_process: Callable[[], None]) -> None:
        connection.setblocking(False)
        self._connection, self._end_process = connection, end_process
        self._loop = asyncio.get_running_loop()
        self._received = bytearray()
        self._answer: asyncio.Future[bytes] | None = None
        self._alarm: asyncio.TimerHandle | None = None
        self._unsent = memoryview(b"")
        self._deadline = self._timeout = self._output_bytes = 0.0
        self.gone = False
        self._loop.add_reader(connection.fileno(), self._receive)

    def exchange(self, frame: bytes, timeout: float, output_bytes: int) -> asyncio.Future[bytes]:
        answer: asyncio.Future[bytes] = self._loop.create_future()
        self._answer = answer
        self._deadline, self._timeout, self._output_bytes = self._loop.time() + timeout, timeout, output_bytes
        # One alarm serves many exchanges, since it looks at the deadline again when it rings.
        if self._alarm is None or self._alarm.when() > self._deadline:
            self._set_alarm()
        if self.gone:
            self._lose()
        elif self._received:
            self._deliver()
        if frame and not self.gone:
            self._unsent = memoryview(frame)
            self._send()
            if self._unsent:
                self._loop.add_writer(self._connection.fileno(), self._send_rest)
        return answer

    def end(self) -> None:
        if self._connection.fileno() >= 0:
            self._lose()
            self._connection.close()
            self._end_process()

    def _send(self) -> None:
        try:
            self._unsent = self._unsent[self._connection.send(self._unsent[:PACKET_BYTES]) :]
        except BlockingIOError:
            pass
        except OSError:  # its last words may still be there to read
            self._unsent = self._unsent[:0]

    def _send_rest(self) -> None:
        self._send()
        if not self._unsent:
            self._loop.remove_writer(self._connection.fileno())

    def _receive(self) -> None:
        try:
            piece = self._connection.recv(PACKET_BYTES)
        except BlockingIOError:
            return
        except OSError:
            piece = b""
        self._received += piece
        if piece and self._answer:
            self._deliver()
        elif not piece or len(self._received) > PACKET_BYTES:  # a flood that nobody asked for
            self._lose()

    def _deliver(self) -> None:
        received = self._received
        if len(received) < HEADER.size:
            return
        (size,) = HEADER.unpack_from(received)
        if size > self._output_bytes:
            self._fail(f"returned more than {self._output_bytes} bytes", "output")
        elif len(received) >= HEADER.size + size:
            answer, self._answer = self._answer, None
            if answer and not answer.done():
                answer.set_result(bytes(received[HEADER.size : HEADER.size + size]))
            del received[: HEADER.size + size]

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = self._loop.call_at(self._deadline, self._ring, self._deadline)

    def _ring(self, set_for: float) -> None:
        self._alarm = None
        if self._answer and self._deadline > set_for:
            self._set_alarm()
        else:
            self._fail(f"gave no answer in {self._timeout:g} s", "stalled")

    def _lose(self) -> None:
        if not self.gone and not self._loop.is_closed():
            self._loop.remove_reader(self._connection.fileno())
            if self._unsent:
                self._loop.remove_writer(self._connection.fileno())
        self.gone = True
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None
        self._fail("its process ended without an answer", "died")

    def _fail(self, message: str, kind: str) -> None:
        answer, self._answer = self._answer, None
        if answer and not answer.done():
            answer.set_exception(SandboxError(message, kind))
