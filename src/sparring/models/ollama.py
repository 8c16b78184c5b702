"""Ollama's native API. Its OpenAI-style one cuts long prompts, and cannot be told not to."""

import json
import os
import re
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from sparring.errors import InputError
from sparring.models import http, streams
from sparring.models.faults import Fault, FaultKind, classify
from sparring.models.openai_style import (
    arguments_object,
    given,
    in_base64,
    message_dict,
    read_reply,
    tool_dict,
    tool_names,
)
from sparring.models.provider import API_SETTINGS, Model, RunInfo, check_url
from sparring.models.reply_reader import ReplyReader, tokens
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Reply, Request, Usage

_DEFAULT_PORT = 11434
_DEFAULT_WINDOW = 32768  # Ollama lowers it to the model's own
_BESIDE_OPTIONS = ("think", "format", "keep_alive", "logprobs", "top_logprobs")
_THINKING_SWITCH = {"none": False, "false": False, "true": True}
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


class Ollama(Model):
    """`ollama/MODEL`, at `base_url`, else at OLLAMA_HOST, else on this machine."""

    settings = API_SETTINGS | {"stream"}
    own_options = ("model", "messages", "stream", "truncate", "shift", "num_predict")
    takes_images = takes_tools = True
    default_concurrency = 4  # Ollama queues what it cannot run, and the wait counts against the timeout

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
        self.free = not spec.remote_name.endswith((":cloud", "-cloud"))  # Ollama passes these on to its paid service
        if "options" in spec.options:
            raise InputError("options.options: put these straight into options, as options = { num_ctx = 65536 }.")
        base = spec.base_url or server_address(os.environ.get("OLLAMA_HOST", ""))
        self.url = re.sub(r"/(v1|api|api/chat)$", "", base.rstrip("/"))
        self._endpoint = http.Endpoint(f"{self.url}/api/chat", self.key)
        self._capabilities: list[str] | None = None
        # One size for all calls, since a change makes Ollama load the model again.
        self._window = max(_DEFAULT_WINDOW, 2 * (spec.max_tokens or 0))

    def body(self, request: Request) -> dict[str, Any]:
        """The request on the wire. Beside the window, only what the user set is sent."""
        spec = self.spec
        chosen = {
            "num_ctx": self._window,
            "num_predict": request.max_tokens,
            "temperature": spec.temperature,
            "top_p": spec.top_p,
            "think": _THINKING_SWITCH.get(spec.reasoning_effort or "", spec.reasoning_effort),
        }
        options = given(chosen) | spec.options
        beside = {key: options.pop(key) for key in _BESIDE_OPTIONS if key in options}
        if request.tools:
            beside["tools"] = list(map(tool_dict, request.tools))
        names = tool_names(request.messages)
        return {
            "model": spec.remote_name,
            "messages": [_on_the_wire(message, names) for message in request.messages],
            "stream": spec.stream,
            "truncate": False,
            "shift": False,
            "options": options,
            **beside,
        }

    async def complete(self, request: Request) -> Reply:
        if any(message.images for message in request.messages):
            await self._require_vision()
        reader = OllamaReader(self.spec.remote_name, request.max_tokens)

        def take(lines: list[bytes]) -> None:
            for line in filter(bytes.strip, lines):
                reader.add(streams.parse(line))

        try:
            await self._endpoint.post(self.body(request), request.stage, partial(streams.read_lines, take=take))
        except Fault as fault:
            return reader.ended_by(fault)
        return reader.ended_by(None)

    async def _require_vision(self) -> None:
        """Ollama drops the images of a model that cannot see, and answers as if there were none."""
        if self._capabilities is None:
            shown = await self._endpoint.look_up(f"{self.url}/api/show", {"model": self.spec.remote_name})
            self._capabilities = shown.get("capabilities") or []
        if self._capabilities and "vision" not in self._capabilities:
            raise Fault("rejected", f"{self.spec.remote_name} takes no images. Choose a model with vision.")

    async def close(self) -> None:
        await self._endpoint.close()


def server_address(host: str) -> str:
    """The URL that a value of OLLAMA_HOST stands for. Only an address with no scheme gets Ollama's port."""
    scheme, _, rest = host.strip().strip("\"'").rpartition("://")
    place, slash, path = rest.partition("/")
    if place.count(":") > 1 and not place.startswith("["):
        place = f"[{place}]"
    # The variable also tells the server where to listen, and these mean everywhere.
    place = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:\d*$|$)", "127.0.0.1", place, count=1)
    try:
        check_url(f"{scheme or 'http'}://{place}{slash}{path}")
    except InputError:
        raise InputError("OLLAMA_HOST: expected an address such as 127.0.0.1:11434, with no password.") from None
    if not scheme and urlsplit(f"//{place}").port is None:
        place = f"{place.rstrip(':')}:{_DEFAULT_PORT}"
    return f"{scheme or 'http'}://{place}{slash}{path}"


def _on_the_wire(message: Message, names: dict[str, str]) -> dict[str, Any]:
    """Ollama's message differs from OpenAI's in its images, and in naming the tool of a result."""
    own = {
        "content": message.content,
        "thinking": message.reasoning or None,
        "images": list(map(in_base64, message.images)) or None,
        "tool_name": names.get(message.tool_call_id),
    }
    return message_dict(replace(message, images=()), arguments_object) | given(own)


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
