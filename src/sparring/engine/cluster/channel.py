"""Calls in both directions over one TCP connection.

Each side proves that it knows the run's secret, and signs every frame, so nothing from a stranger is unpickled.
"""

import asyncio
import contextlib
import hmac
import itertools
import pickle
import secrets
import traceback
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from sparring.errors import Missing, SparringError

Answerer = Callable[[str, tuple[Any, ...]], Awaitable[Any]]
Side = Literal["driver", "worker"]
_Kind = Literal["call", "result", "error"]

_NONCE_BYTES = _SIGNATURE_BYTES = 32
_LENGTH_BYTES = 8
_GREETING_SECONDS = 30


class Lost(Exception):
    """The other end is gone, or is not who it should be."""


def sign(key: bytes, data: bytes) -> bytes:
    return hmac.digest(key, data, "sha256")


class Channel:
    """Messages keep their order, and those of one turn of the loop share a frame."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._our_key = self._their_key = b""
        self._sent, self._received, self._numbers = itertools.count(), itertools.count(), itertools.count(1)
        self._outbox: list[tuple[_Kind, int, bytes]] = []
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._answering: set[asyncio.Task[None]] = set()
        self.closed = False

    @property
    def within_one_machine(self) -> bool:
        ours, theirs = (self._writer.get_extra_info(end)[0] for end in ("sockname", "peername"))
        return bool(ours == theirs)

    async def greet(self, secret: bytes, side: Side) -> None:
        """Agree on a key for each direction. Raises Lost unless the other side knows the secret."""
        other = "worker" if side == "driver" else "driver"
        try:
            async with asyncio.timeout(_GREETING_SECONDS):
                self._writer.write(ours := secrets.token_bytes(_NONCE_BYTES))
                theirs = await self._reader.readexactly(_NONCE_BYTES)
                self._our_key = sign(secret, side.encode() + ours + theirs)
                self._their_key = sign(secret, other.encode() + theirs + ours)
                self._writer.write(sign(self._our_key, b""))
                proof = await self._reader.readexactly(_SIGNATURE_BYTES)
        except (EOFError, OSError):
            proof = b""
        if not hmac.compare_digest(proof, sign(self._their_key, b"")):
            self.close()
            raise Lost("the other side did not prove that it belongs to this run")

    async def call(self, method: str, *arguments: object) -> Any:
        """What the other side's answerer returns or raises."""
        if self.closed:
            raise Lost("the connection is closed")
        number = next(self._numbers)
        self._send("call", number, pickle.dumps((method, arguments)))
        self._waiting[number] = answer = asyncio.get_running_loop().create_future()
        return await answer

    def tell(self, method: str, *arguments: object) -> None:
        """A call that nobody waits for."""
        self._send("call", 0, pickle.dumps((method, arguments)))

    async def serve(self, answerer: Answerer) -> None:
        """Answer calls until the connection ends. Once this returns, no call of the other side's is running."""
        try:
            with contextlib.suppress(EOFError, OSError, Lost):
                while True:
                    for kind, number, content in await self._receive():
                        if kind == "call":
                            self._answering.add(task := asyncio.create_task(self._answer(answerer, number, content)))
                            task.add_done_callback(self._answering.discard)
                        elif not (answer := self._waiting.pop(number)).done():
                            _settle(answer, kind, content)
        finally:
            self.close()
            await asyncio.sleep(0)  # a paid reply that has just arrived is still committed
            for task in self._answering:
                task.cancel()
            await asyncio.gather(*self._answering, return_exceptions=True)
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(Lost("the connection broke"))

    def close(self) -> None:
        """For good: whatever the other side sends later is never read."""
        self.closed = True
        self._writer.transport.abort()

    async def _answer(self, answerer: Answerer, number: int, content: bytes) -> None:
        try:
            result = await answerer(*pickle.loads(content))
            if number:
                self._send("result", number, pickle.dumps(result))
        except Exception as error:
            if not number:
                raise
            self._send("error", number, _pickled_error(error))

    def _send(self, kind: _Kind, number: int, content: bytes) -> None:
        if not self._outbox:
            asyncio.get_running_loop().call_soon(self._flush)
        self._outbox.append((kind, number, content))

    def _flush(self) -> None:
        body, self._outbox = pickle.dumps(self._outbox), []
        if not self._writer.is_closing():
            signature = sign(self._our_key, next(self._sent).to_bytes(_LENGTH_BYTES) + body)
            self._writer.write(len(body).to_bytes(_LENGTH_BYTES) + signature + body)

    async def _receive(self) -> list[tuple[_Kind, int, bytes]]:
        head = await self._reader.readexactly(_LENGTH_BYTES + _SIGNATURE_BYTES)
        body = await self._reader.readexactly(int.from_bytes(head[:_LENGTH_BYTES]))
        signature = sign(self._their_key, next(self._received).to_bytes(_LENGTH_BYTES) + body)
        if not hmac.compare_digest(head[_LENGTH_BYTES:], signature):
            raise Lost("a frame was altered on the way")
        messages: list[tuple[_Kind, int, bytes]] = pickle.loads(body)
        return messages


def _settle(answer: asyncio.Future[Any], kind: _Kind, content: bytes) -> None:
    try:
        value = pickle.loads(content)
    except Exception as error:
        kind, value = "error", error
    (answer.set_exception if kind == "error" else answer.set_result)(value)


def _pickled_error(error: Exception) -> bytes:
    """A bug keeps its traceback, as a note."""
    trace = "".join(traceback.format_exception(error))
    if not isinstance(error, SparringError | Missing):
        error.add_note(f"In another process:\n{trace}")
    try:
        pickle.loads(content := pickle.dumps(error))
    except Exception:
        return pickle.dumps(RuntimeError(trace))
    return content
