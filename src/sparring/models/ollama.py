"""Ollama's native API. Its OpenAI-style one cuts long prompts, and cannot be told not to."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from sparring.errors import InputError
from sparring.models import http, streams
from sparring.models.faults import Fault
from sparring.models.ollama_reply import OllamaReader
from sparring.models.openai_style import arguments_object, given, in_base64, message_dict, tool_dict, tool_names
from sparring.models.provider import API_SETTINGS, Model, RunInfo, check_url
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Reply, Request

_DEFAULT_PORT = 11434
_DEFAULT_WINDOW = 32768  # Ollama lowers it to the model's own
_BESIDE_OPTIONS = ("think", "format", "keep_alive", "logprobs", "top_logprobs")
_THINKING_SWITCH = {"none": False, "false": False, "true": True}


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
        try:
            async with self._endpoint.post(self.body(request), request.stage) as response:
                async for arrived in streams.lines(response.content.iter_any()):
                    for line in filter(bytes.strip, arrived):
                        reader.add(streams.parse(line))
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
