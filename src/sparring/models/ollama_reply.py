"""Gathers the lines of Ollama's response into a Reply."""

import json
from typing import Any

from sparring.models.faults import Fault, FaultKind, classify
from sparring.models.openai_style import read_reply
from sparring.models.reply_reader import ReplyReader, tokens
from sparring.models.types import Message, Outcome, Reply, Usage

_REPEAT_LIMIT = 30
_WINDOW_FULL = "filled the context window before any output cap. Raise options.num_ctx, if the model allows"
# Ollama sends most of these with a status that would have them retried as they are.
_KNOWN_ERRORS: tuple[tuple[str, FaultKind, str], ...] = (
    ("requires more system memory", "denied", "Lower options.num_ctx, or use a smaller model."),
    ("unable to load model", "denied", ""),
    ("must be of type", "rejected", ""),
    ("maximum pending requests", "throttled", ""),
    ("exceeds the context length", "too_long", "The window is options.num_ctx, or the model's own if smaller."),
)


class OllamaReader(ReplyReader):
    def __init__(self, model: str, cap: int | None) -> None:
        super().__init__(cap)
        self._model, self._done = model, False
        self._content: list[str] = []
        self._thinking: list[str] = []

    def add(self, chunk: Any) -> None:
        if not isinstance(chunk, dict) or chunk.get("error"):
            raise classify(200, chunk)
        try:
            piece, thinking = read_reply(chunk["message"]), chunk["message"].get("thinking") or ""
            if not isinstance(thinking, str):
                raise TypeError("thinking")
        except (AttributeError, KeyError, TypeError):
            raise Fault("transient", f"not a reply of Ollama's: {json.dumps(chunk)}") from None
        self._content.append(piece.content)
        self._thinking.append(thinking)
        self.calls += piece.tool_calls
        self.served = str(chunk.get("model") or self.served)
        if chunk.get("done"):
            self._end(chunk)

    def _end(self, last: dict[str, Any]) -> None:
        self._done, self.finish = True, str(last.get("done_reason") or "")
        prompt, output = tokens(last, "prompt_eval_count"), tokens(last, "eval_count") or 0
        # Some versions count a prompt that was cached as 0, which would look like a prompt that was cut.
        self.usage = Usage(prompt, output) if prompt else None
        self.unseen_output = output > 0
        if self.finish == "length" and (self.cap is None or output < self.cap):
            self.warning = _WINDOW_FULL

    def fragment(self) -> str:
        return "".join(self._content)

    def message(self) -> Message:
        return Message("assistant", self.fragment(), "".join(self._thinking), tool_calls=tuple(self.calls))

    def ended_by(self, fault: Fault | None) -> Reply:
        """The reply of a stream that this fault ended, if any did. After the last line, a fault has lost nothing."""
        if not self._done and self._was_looping(fault):
            return Reply(self.message(), Outcome.TRUNCATED, "repeat limit", served=self.served)
        try:
            if fault and not self._done:
                raise fault
            if self._done and not self.finish:
                raise Fault("transient", "the reply has no done_reason")
            return self.reply()
        except Fault as failure:
            raise self._explained(failure) from None

    def _was_looping(self, fault: Fault | None) -> bool:
        """Ollama stops a model that repeats one token: with an error or, in older versions, without a word.

        That failure is the model's own, so it must not earn a second try.
        """
        if fault:
            return "token repeat limit" in fault.detail
        pieces = [(content + thinking).strip() for content, thinking in zip(self._content, self._thinking, strict=True)]
        return len(pieces) >= _REPEAT_LIMIT and len(set(pieces[-_REPEAT_LIMIT:])) == 1

    def _explained(self, fault: Fault) -> Fault:
        known = ((kind, advice) for sign, kind, advice in _KNOWN_ERRORS if sign in fault.detail)
        kind, advice = next(known, (fault.kind, ""))
        if kind == "unreachable":
            advice = "Is `ollama serve` running?"
        elif kind == "denied" and "model" in fault.detail and "not found" in fault.detail:
            advice = f"Fetch it with `ollama pull {self._model}`."
        return Fault(kind, f"{self.with_fragment(fault).detail} {advice}".strip(), fault.retry_after)
