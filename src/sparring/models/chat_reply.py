"""Gathers a Chat Completions response, streamed or whole, into a Reply."""

import json
from typing import Any

from sparring.models.faults import Fault, classify
from sparring.models.finishes import fault_of, outcome_of
from sparring.models.types import Message, Outcome, Reply, Usage

_REASONING_FIELDS = ("reasoning_content", "reasoning")


class Assembly:
    """Fed with chunks, it validates each, since an error can arrive inside a 200."""

    def __init__(self) -> None:
        self.parts: dict[str, list[str]] = {name: [] for name in ("content", "refusal", *_REASONING_FIELDS)}
        self.native: dict[str, Any] = {}
        self.finish = self.served = ""
        self.usage: Usage | None = None
        self.cost: float | None = None
        self.ended = self.chosen = self.unseen_output = False
        self._in_deltas: set[str] = set()

    def add(self, chunk: Any) -> None:
        if not isinstance(chunk, dict) or chunk.get("error") or chunk.get("object") == "error":
            raise classify(200, chunk)
        try:
            self.read_envelope(chunk)
            for choice in (chunk.get("choices") or [])[:1]:
                if choice.get("error"):
                    raise classify(200, choice)
                message = self._new_fields(choice.get("delta") or {}, choice.get("message") or {})
                finish = str(choice.get("finish_reason") or self.finish)
                if finish != "stop" or not self.finish:  # some proxies close every stream with another "stop"
                    self.finish = finish
                self.chosen |= bool(message) or "delta" in choice or self.finish not in ("", "stop")
                self.read_message(message)
        except (AttributeError, KeyError, TypeError):
            raise Fault("transient", f"not a chat completion: {json.dumps(chunk)}", billed=True) from None

    def _new_fields(self, delta: dict[str, Any], message: dict[str, Any]) -> dict[str, Any]:
        """Some servers send both, with one of them empty, or with all the text so far in the message."""
        streamed = {name: value for name, value in delta.items() if value}
        self._in_deltas.update(streamed)
        return delta | {name: value for name, value in message.items() if name not in self._in_deltas}

    def read_envelope(self, chunk: dict[str, Any]) -> None:
        self.served = str(chunk.get("model") or self.served)
        if isinstance(chunk.get("usage"), dict):
            self.usage = read_usage(chunk["usage"]) or self.usage
            self.unseen_output |= bool(tokens(chunk["usage"], "completion_tokens"))

    def read_message(self, message: dict[str, Any]) -> None:
        self.unseen_output |= bool(message.get("tool_calls") or message.get("function_call"))
        for name, parts in self.parts.items():
            value = message.get(name)
            if isinstance(value, str):
                parts.append(value)
            elif isinstance(value, list):
                parts += [str(part["text"]) for part in value if part.get("type") == "text"]
                self.unseen_output |= any(part.get("type") != "text" for part in value)
            elif value is not None:
                raise TypeError(name)

    def with_fragment(self, fault: Fault) -> Fault:
        """The fault, with what had arrived before it. Tokens that were sent may have been billed."""
        fragment = "".join(self.parts["content"])
        detail = f"{fault.detail} (after {fragment[-500:]!r})" if fragment else fault.detail
        billed = fault.billed or any(any(parts) for parts in self.parts.values())
        # Counts sent before the end may be only those so far.
        return Fault(fault.kind, detail, fault.retry_after, billed, self.usage if self.finish or self.ended else None)

    def reply(self) -> Reply:
        text = {name: "".join(parts) for name, parts in self.parts.items()}
        outcome = outcome_of(self.finish or "stop")
        if not self.chosen:
            raise self.with_fragment(Fault("transient", "the response holds no message"))
        if not (self.finish or self.ended):
            raise self.with_fragment(Fault("transient", "the stream ended before the reply did", billed=True))
        if outcome is None:
            raise self.with_fragment(fault_of(self.finish))
        fields = [name for name in _REASONING_FIELDS if text[name]]
        native = self.native | ({"reasoning_in": fields} if fields else {})
        # Servers that do not count send zeros.
        usage = None if self.usage and not self.usage.output and any(map(str.strip, text.values())) else self.usage
        message = Message(
            "assistant",
            text["content"] or text["refusal"],
            text[fields[0]] if fields else "",
            json.dumps(native, separators=(",", ":")) if native else "",
        )
        outcome = Outcome.REFUSED if text["refusal"] else outcome
        return Reply(message, outcome, self.finish, usage, self.served, self.cost, unseen_output=self.unseen_output)


def tokens(counts: Any, *path: str) -> int | None:
    """The count at a path of keys, or None where it is absent or makes no sense."""
    for key in path:
        counts = counts.get(key) if isinstance(counts, dict) else None
    return int(counts) if type(counts) in (int, float) and 0 <= counts < 2**40 else None


def read_usage(usage: dict[str, Any]) -> Usage | None:
    """Some servers count thinking in the total alone, so the total decides where it is larger."""
    prompt, completion = tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens")
    if not prompt or completion is None:
        return None
    output = max(completion, (tokens(usage, "total_tokens") or 0) - prompt)
    cached = tokens(usage, "prompt_tokens_details", "cached_tokens") or tokens(usage, "prompt_cache_hit_tokens")
    written = tokens(usage, "prompt_tokens_details", "cache_write_tokens")
    reasoning = tokens(usage, "completion_tokens_details", "reasoning_tokens") or output - completion
    return Usage(prompt, output, cached or 0, written or 0, reasoning)
