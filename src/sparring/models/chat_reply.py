"""Gathers a Chat Completions response, streamed or whole, into a Reply."""

import json
from typing import Any

from sparring.models.faults import Fault, classify
from sparring.models.openai_style import read_tool_call
from sparring.models.reply_reader import ReplyReader, tokens
from sparring.models.types import Message, Outcome, Reply, ToolCall, Usage

_REASONING_FIELDS = ("reasoning_content", "reasoning")


class _StreamedCall:
    """A tool call that arrives in pieces. `extra` is what must go back with it, such as Gemini's signature."""

    def __init__(self, index: object) -> None:
        self.index, self.id, self.name = index, "", ""
        self.arguments: list[str] = []
        self.extra: dict[str, Any] = {}

    def add(self, piece: ToolCall) -> None:
        """Some servers repeat the id and the name in every piece, or the whole call at the end."""
        if not (piece.name and piece == self.whole() and not piece.error):
            self.id = self.id or piece.id
            self.name += piece.name if piece.name != self.name else ""
            self.arguments.append(piece.text)

    def whole(self) -> ToolCall:
        return ToolCall(self.id, self.name, "".join(self.arguments))

    def ends_before(self, piece: ToolCall) -> bool:
        """Whether a piece begins another call. Some servers give all calls one index, or no index and no id."""
        if not (piece.name and self.name):
            return False
        if piece.id and self.id and piece.id != self.id:
            return True
        call = self.whole()
        is_complete = bool(call.text.strip()) and not call.error
        repeats = piece.name == call.name and (not piece.text.strip() or (bool(piece.id) and piece == call))
        return is_complete and not repeats


class ChatReader(ReplyReader):
    def __init__(self) -> None:
        super().__init__()
        self.parts: dict[str, list[str]] = {name: [] for name in ("content", "refusal", *_REASONING_FIELDS)}
        self.native: dict[str, Any] = {}
        self.in_pieces = True  # the last chunk was a delta, and not a whole message
        self._has_message = False
        self._in_deltas: set[str] = set()
        self.streamed_calls: list[_StreamedCall] = []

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
                self.in_pieces = "delta" in choice or not choice.get("message")
                self._has_message |= bool(message) or "delta" in choice or self.finish not in ("", "stop")
                if message:
                    self.read_message(message)
        except (AttributeError, KeyError, TypeError):
            raise Fault("transient", f"not a chat completion: {json.dumps(chunk)}", billed=True) from None

    def _new_fields(self, delta: dict[str, Any], message: dict[str, Any]) -> dict[str, Any]:
        """Some servers send both, with one of them empty, or with all the text so far in the message."""
        self._in_deltas.update(filter(delta.get, delta))
        if not message:
            return delta
        return delta | {name: value for name, value in message.items() if name not in self._in_deltas}

    def read_envelope(self, chunk: dict[str, Any]) -> None:
        self.served = str(chunk.get("model") or self.served)
        if isinstance(chunk.get("usage"), dict):
            self.usage = read_usage(chunk["usage"]) or self.usage
            self.unseen_output |= bool(tokens(chunk["usage"], "completion_tokens"))

    def read_message(self, message: dict[str, Any]) -> None:
        self.unseen_output |= bool(message.get("function_call"))
        for piece in message.get("tool_calls") or ():
            self._read_call(piece)
        for name, parts in self.parts.items():
            if (value := message.get(name)) is None:
                continue
            if isinstance(value, str):
                parts.append(value)
            elif isinstance(value, list):
                parts += [str(part["text"]) for part in value if part.get("type") == "text"]
                self.unseen_output |= any(part.get("type") != "text" for part in value)
            else:
                raise TypeError(name)

    def _read_call(self, fields: dict[str, Any]) -> None:
        piece, index = read_tool_call(fields), fields.get("index")
        call = next((call for call in reversed(self.streamed_calls) if index in (None, call.index)), None)
        if call is None and not (piece.id or piece.name or piece.text):
            return  # some servers pad a chunk with an empty call
        if call is None or not self.in_pieces or call.ends_before(piece):
            self.streamed_calls.append(call := _StreamedCall(index))
        call.add(piece)
        if fields.get("extra_content"):
            call.extra["extra_content"] = fields["extra_content"]

    def fragment(self) -> str:
        return "".join(self.parts["content"])

    def with_fragment(self, fault: Fault) -> Fault:
        self.begun = bool(self.streamed_calls) or any(map(any, self.parts.values()))
        if not (self.finish or self.is_whole):  # the counts may be only those so far
            self.usage = None
        return super().with_fragment(fault)

    def message(self) -> Message:
        text = {name: "".join(parts) for name, parts in self.parts.items()}
        if fields := [name for name in _REASONING_FIELDS if text[name]]:
            self.native["reasoning_in"] = fields
        if any(extras := [call.extra for call in self.streamed_calls]):
            self.native["call_extras"] = extras
        self.calls = [call.whole() for call in self.streamed_calls]
        content, reasoning = text["content"] or text["refusal"], text[fields[0]] if fields else ""
        native = json.dumps(self.native, separators=(",", ":")) if self.native else ""
        return Message("assistant", content, reasoning, native, tool_calls=tuple(self.calls))

    def outcome(self) -> Outcome | None:
        outcome = super().outcome()
        return Outcome.REFUSED if outcome and any(self.parts["refusal"]) else outcome

    def reply(self) -> Reply:
        if not self._has_message:
            raise Fault("transient", "the response holds no message")
        return super().reply()


def read_usage(counts: Any, prompt_name: str = "prompt_tokens", output_name: str = "completion_tokens") -> Usage | None:
    """Reads either of OpenAI's APIs. Some servers count thinking in the total alone, so a larger total decides."""
    prompt, counted = tokens(counts, prompt_name), tokens(counts, output_name)
    if not prompt or counted is None:
        return None
    output = max(counted, (tokens(counts, "total_tokens") or 0) - prompt)
    cached = tokens(counts, f"{prompt_name}_details", "cached_tokens") or tokens(counts, "prompt_cache_hit_tokens")
    written = tokens(counts, f"{prompt_name}_details", "cache_write_tokens")
    reasoning = tokens(counts, f"{output_name}_details", "reasoning_tokens") or output - counted
    return Usage(prompt, output, cached or 0, written or 0, reasoning)
