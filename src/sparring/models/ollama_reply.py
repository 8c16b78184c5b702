"""Gathers the lines of Ollama's response into a Reply."""

import json
from typing import Any

from sparring.models.chat_reply import tokens
from sparring.models.faults import Fault, FaultKind, classify
from sparring.models.finishes import fault_of, outcome_of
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


class OllamaAssembly:
    """Fed with lines, it validates each, since an error can arrive inside a 200."""

    def __init__(self, model: str, cap: int | None) -> None:
        self._model, self._cap = model, cap
        self._content: list[str] = []
        self._thinking: list[str] = []
        self._last: dict[str, Any] | None = None
        self._served, self._called_a_tool = "", False

    def add(self, chunk: Any) -> None:
        if not isinstance(chunk, dict) or chunk.get("error"):
            raise classify(200, chunk)
        message = chunk.get("message")
        texts = [message.get(key) or "" for key in ("content", "thinking")] if isinstance(message, dict) else []
        if not texts or not all(isinstance(text, str) for text in texts):
            raise Fault("transient", f"not a reply of Ollama's: {json.dumps(chunk)}")
        self._content.append(texts[0])
        self._thinking.append(texts[1])
        self._served = str(chunk.get("model") or self._served)
        self._called_a_tool |= bool(chunk["message"].get("tool_calls"))
        if chunk.get("done"):
            self._last = chunk

    def reply(self, fault: Fault | None = None) -> Reply:
        """`fault` is what ended the stream, if anything did. After the last line, it has lost nothing."""
        message = Message("assistant", "".join(self._content), "".join(self._thinking))
        if self._last is None:
            if self._was_looping(fault):
                return Reply(message, Outcome.TRUNCATED, "repeat limit", served=self._served)
            raise self._explained(fault or Fault("transient", "the stream ended before the reply did"))
        finish = str(self._last.get("done_reason") or "")
        if (outcome := outcome_of(finish)) is None:
            raise self._explained(fault_of(finish) if finish else Fault("transient", "the reply has no done_reason"))
        prompt, output = tokens(self._last, "prompt_eval_count"), tokens(self._last, "eval_count") or 0
        # Some versions count a prompt that was cached as 0, which would look like a prompt that was cut.
        usage = Usage(prompt, output) if prompt else None
        warning = _WINDOW_FULL if finish == "length" and (self._cap is None or output < self._cap) else ""
        unseen = self._called_a_tool or output > 0
        return Reply(message, outcome, finish, usage, self._served, warning=warning, unseen_output=unseen)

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
        fragment = "".join(self._content)[-500:]
        parts = (fault.detail, f"(after {fragment!r})" if fragment else "", advice)
        return Fault(kind, " ".join(filter(None, parts)), fault.retry_after)
