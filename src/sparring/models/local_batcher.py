"""Runs a local model's concurrent calls together, in a thread that leaves the event loop free."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Protocol

from sparring.models.faults import Fault
from sparring.models.types import Message, Outcome, Reply, Request, Tool, Usage

_GATHERING_SECONDS = 0.02  # calls that are made together arrive a moment apart
_PATIENCE_SECONDS = 5.0  # at closing: a download cannot be interrupted, and must not hold up the exit
_SHORTEST_ROUND = 512  # tokens; a new round must read every prompt again
_WINDOW_FULL = "filled the model's context before the output cap"


class Writer(Protocol):
    """A loaded model. `window` is its context in tokens, and `stops` the tokens that end a reply."""

    window: int
    stops: frozenset[int]

    def encode(self, messages: Sequence[Message], tools: Sequence[Tool]) -> list[int]: ...

    def decode(self, tokens: list[int]) -> str: ...

    def generate(self, prompts: list[list[int]], steps: int, take: Callable[[list[int]], list[bool]]) -> None:
        """Give `take` each prompt's next token, until it says that all have enough. May raise MemoryError."""


@dataclass
class _Call:
    request: Request
    cap: int
    result: Future[Reply] = field(default_factory=Future)
    prompt: list[int] = field(default_factory=list)
    output: list[int] = field(default_factory=list)

    def end(self, ending: Reply | Fault) -> None:
        with contextlib.suppress(InvalidStateError):  # it may be cancelled at any moment
            if isinstance(ending, Fault):
                self.result.set_exception(ending)
            else:
                self.result.set_result(ending)


class Batcher:
    """Generates in rounds. A reply is handed over as soon as it ends, and unfinished ones join the next round."""

    def __init__(self, load: Callable[[], Writer]) -> None:
        self._load = load
        self._arrivals: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="sparring-local", daemon=True)
        self._closed = False
        self._largest_batch: int | None = None

    def submit(self, request: Request, cap: int) -> Future[Reply]:
        """The first call loads the model. Cancelling the future stops its generation at the next token."""
        if self._thread.ident is None:
            self._thread.start()
        self._arrivals.put(call := _Call(request, cap))
        return call.result

    def close(self) -> None:
        """Stop, and let go of the model's memory."""
        self._closed = True
        self._arrivals.put(None)
        if self._thread.is_alive():
            self._thread.join(_PATIENCE_SECONDS)

    def _serve(self) -> None:
        try:
            writer = self._load()
        except Exception as error:
            while call := self._arrivals.get():
                call.end(Fault("denied", f"the model cannot be loaded: {_described(error)}"))
            return
        calls: list[_Call] = []
        while not self._closed:
            calls += [call for call in self._arrived(wait=not calls) if _encoded(call, writer)]
            if batch := [call for call in calls if not call.result.done()][: self._largest_batch]:
                self._attempt(batch, writer)
            calls = [call for call in calls if not call.result.done()]
        for call in [*calls, *self._arrived(wait=False)]:
            call.result.cancel()

    def _arrived(self, wait: bool) -> list[_Call]:
        arrived = [self._arrivals.get()] if wait else []
        time.sleep(_GATHERING_SECONDS)
        while not self._arrivals.empty():
            arrived.append(self._arrivals.get())
        return [call for call in arrived if call]

    def _attempt(self, batch: list[_Call], writer: Writer) -> None:
        try:
            self._round(batch, writer)
        except Exception as error:
            if isinstance(error, MemoryError) and len(batch) > 1:
                self._largest_batch = len(batch) // 2
                return
            for call in batch:
                call.end(Fault("rejected", f"generation failed: {_described(error)}"))

    def _round(self, batch: list[_Call], writer: Writer) -> None:
        prompts = [call.prompt + call.output for call in batch]
        # Rows that have ended are carried along, so even the longest must stay inside the window.
        steps = min(max(call.cap - len(call.output) for call in batch), writer.window - max(map(len, prompts)))
        taken, over = 0, False

        def take(tokens: list[int]) -> list[bool]:
            nonlocal taken, over
            for call, token in zip(batch, tokens, strict=True):
                if not over and not call.result.done():
                    _extend(call, token, writer)
            taken += 1
            ended = [call.result.done() for call in batch]
            regroup = taken >= _SHORTEST_ROUND and (any(ended) or not self._arrivals.empty())
            over = over or regroup or self._closed
            return [over or done for done in ended]

        if not self._closed:
            writer.generate(prompts, steps, take)


def _encoded(call: _Call, writer: Writer) -> bool:
    """False if the call has failed already. A prompt is never cut."""
    try:
        call.prompt = writer.encode(call.request.messages, call.request.tools)
    except Exception as error:
        call.end(Fault("rejected", f"the model's chat template failed: {_described(error)}"))
    if len(call.prompt) >= writer.window:
        sizes = f"the prompt has {len(call.prompt):,} tokens, and the model's context holds {writer.window:,}"
        call.end(Fault("too_long", sizes))
    return not call.result.done()


def _extend(call: _Call, token: int, writer: Writer) -> None:
    call.output.append(token)
    usage = Usage(len(call.prompt), len(call.output))
    if token in writer.stops:
        call.end(Reply(Message("assistant", writer.decode(call.output[:-1])), Outcome.ANSWERED, "stop", usage))
    elif usage.output >= call.cap or usage.input + usage.output >= writer.window:
        message = Message("assistant", writer.decode(call.output))
        warning = _WINDOW_FULL if usage.output < call.cap else ""
        call.end(Reply(message, Outcome.TRUNCATED, "length", usage, warning=warning))


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
