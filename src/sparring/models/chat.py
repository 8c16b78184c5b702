"""Any server with OpenAI's Chat Completions API."""

import json
import os
import re
from typing import Any, ClassVar
from urllib.parse import urlsplit

import aiohttp

from sparring.errors import InputError
from sparring.models import http
from sparring.models.chat_reply import Assembly
from sparring.models.faults import Fault
from sparring.models.provider import API_SETTINGS, Model, Site
from sparring.models.spec import ModelSpec
from sparring.models.streams import read_events
from sparring.models.types import Message, Reply, Request

_OURS = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens")
_NEWER_CAP_FIELD = "max_completion_tokens"
_WANTS_NEWER_FIELD = re.compile(rf"(?i)use \W{{0,3}}{_NEWER_CAP_FIELD}")


class Chat(Model):
    """`chat/MODEL`. Without a `base_url`, it uses OPENAI_BASE_URL and, with that, OPENAI_API_KEY."""

    settings = API_SETTINGS | {"max_tokens_field", "stream"}
    url_env = "OPENAI_BASE_URL"
    headers: ClassVar[dict[str, str]] = {}

    def __init__(self, spec: ModelSpec, site: Site) -> None:
        super().__init__(spec, site)
        if not self.url:
            raise InputError("base_url: give the server's address here, with --base-url or in OPENAI_BASE_URL.")
        if taken := [key for key in _OURS if key in spec.options]:
            raise InputError(f"options.{taken[0]}: Sparring sets this field itself.")
        base = self.url.removesuffix("/chat/completions")
        official = urlsplit(base).hostname == "api.openai.com"
        self._cap_field = spec.max_tokens_field or (_NEWER_CAP_FIELD if official else "max_tokens")
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        self._endpoint = http.Endpoint(f"{base}/chat/completions", headers | self.headers)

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
        return {
            "model": spec.remote_name,
            "messages": [
                _replayed(m) if m.native else {"role": m.role, "content": m.content} for m in request.messages
            ],
            "stream": spec.stream,
            **{key: value for key, value in chosen.items() if value is not None},
            **spec.options,
        }

    def assembly(self) -> Assembly:
        """What gathers a response into a reply."""
        return Assembly()

    async def complete(self, request: Request) -> Reply:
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
        assembly = self.assembly()
        try:
            async with self._endpoint.post(body, stage) as response:
                try:
                    assembly.ended = await read_events(response.content.iter_any(), assembly.add)
                except aiohttp.ClientError:
                    if not assembly.finish:  # after the last choice, only the usage can be lost
                        raise
        except Fault as fault:
            raise assembly.with_fragment(fault) from None
        return assembly.reply()

    async def close(self) -> None:
        await self._endpoint.close()


def _replayed(message: Message) -> dict[str, Any]:
    native: dict[str, Any] = json.loads(message.native)
    reasoning = dict.fromkeys(native.pop("reasoning_in", ()), message.reasoning)
    return {"role": message.role, "content": message.content} | reasoning | native
