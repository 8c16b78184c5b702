"""Any server with OpenAI's Chat Completions API."""

import json
import os
import re
from collections.abc import AsyncIterator
from typing import Any, ClassVar
from urllib.parse import urlsplit

from sparring.errors import InputError
from sparring.models import http
from sparring.models.chat_reply import ChatReader
from sparring.models.faults import Fault
from sparring.models.openai_style import arguments_json, given, message_dict, tool_dict
from sparring.models.provider import API_SETTINGS, Model, RunInfo
from sparring.models.reading import warned
from sparring.models.spec import ModelSpec
from sparring.models.streams import read_events
from sparring.models.types import Message, Reply, Request

_TOOLS_DROPPED = (
    "offered tools, but llama-server's chat template has no place for them, so the model may not have seen them. "
    "Start the server with a --chat-template-file that has tools"
)
_NEWER_CAP_FIELD = "max_completion_tokens"
_WANTS_NEWER_FIELD = re.compile(rf"(?i)use \W{{0,3}}{_NEWER_CAP_FIELD}")


class Chat(Model):
    """`chat/MODEL`. Without a `base_url`, it uses OPENAI_BASE_URL and, with that, OPENAI_API_KEY."""

    settings = API_SETTINGS | {"max_tokens_field", "stream"}
    own_options = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens")
    takes_images = takes_tools = True
    url_env = "OPENAI_BASE_URL"
    reader = ChatReader
    headers: ClassVar[dict[str, str]] = {}

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
        if not self.url:
            raise InputError("base_url: give the server's address here, with --base-url or in OPENAI_BASE_URL.")
        base = self.url.removesuffix("/chat/completions")
        official = urlsplit(base).hostname == "api.openai.com"
        self._cap_field = spec.max_tokens_field or (_NEWER_CAP_FIELD if official else "max_tokens")
        self._endpoint = http.Endpoint(f"{base}/chat/completions", self.key, self.headers)
        self._template_features: dict[str, bool] | None = None

    def usual_key_env(self) -> str | None:
        """A server at OPENAI_BASE_URL may need no key."""
        return self.default_key_env or ("OPENAI_API_KEY" if os.getenv("OPENAI_API_KEY") else None)

    def body(self, request: Request) -> dict[str, Any]:
        """The request on the wire. Only what the user set is sent."""
        spec = self.spec
        chosen = {
            self._cap_field: request.max_tokens,
            "temperature": spec.temperature,
            "top_p": spec.top_p,
            "reasoning_effort": spec.reasoning_effort,
            "stream_options": {"include_usage": True} if spec.stream else None,
        }
        messages = [
            _replayed(each)
            if each.native or each.images or each.tool_calls or each.tool_call_id
            else {"role": each.role, "content": each.content}  # a shortcut, since every call sends them all again
            for each in request.messages
        ]
        body = {"model": spec.remote_name, "messages": messages, "stream": spec.stream, **given(chosen), **spec.options}
        return body | {"tools": list(map(tool_dict, request.tools))} if request.tools else body

    async def complete(self, request: Request) -> Reply:
        drops_tools = request.tools and self._endpoint.is_llama_cpp and await self._template_lacks_tools()
        reply = await self._ask(request)
        return warned(reply, _TOOLS_DROPPED) if drops_tools and not reply.message.tool_calls else reply

    async def _template_lacks_tools(self) -> bool:
        if self._template_features is None:
            url = self._endpoint.url.removesuffix("/chat/completions").removesuffix("/v1")
            self._template_features = (await self._endpoint.look_up(f"{url}/props")).get("chat_template_caps") or {}
        return self._template_features.get("supports_tools") is False

    async def _ask(self, request: Request) -> Reply:
        body = self.body(request)
        try:
            return await self._send(body, request.stage)
        except Fault as fault:
            # OpenAI's reasoning models, on Azure or behind a gateway, know only the newer name of the cap.
            if self.spec.max_tokens_field or "max_tokens" not in body or not _WANTS_NEWER_FIELD.search(fault.detail):
                raise
        self._cap_field = _NEWER_CAP_FIELD
        return await self._send(self.body(request), request.stage)

    async def _send(self, body: dict[str, Any], stage: str) -> Reply:
        reader = self.reader()

        async def read(chunks: AsyncIterator[bytes]) -> None:
            try:
                reader.is_whole = await read_events(chunks, reader.add)
            except http.BROKEN:
                if not reader.finish:  # after the last choice, only the usage can be lost
                    raise

        try:
            await self._endpoint.post(body, stage, read)
            return reader.reply()
        except Fault as fault:
            raise reader.with_fragment(fault) from None

    async def close(self) -> None:
        await self._endpoint.close()


def _replayed(message: Message) -> dict[str, Any]:
    """A message with what its server sent beside it: the reasoning, and any signatures of its tool calls."""
    sent = message_dict(message, arguments_json)
    native: dict[str, Any] = json.loads(message.native or "{}")
    for call, extra in zip(sent.get("tool_calls", ()), native.pop("call_extras", ()), strict=False):
        call |= extra
    return sent | dict.fromkeys(native.pop("reasoning_in", ()), message.reasoning) | native
