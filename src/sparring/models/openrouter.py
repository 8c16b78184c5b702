"""OpenRouter, kept to one host: hosts differ in quantisation, context and templates, and so in scores."""

import asyncio
import json
import re
from typing import Any, ClassVar

from msgspec.structs import replace

from sparring.errors import InputError
from sparring.models.chat import Chat
from sparring.models.faults import Fault
from sparring.models.openrouter_reply import OpenRouterReader
from sparring.models.provider import OTHER_MODEL, RunInfo
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Reply, Request

_COMPRESSION = "context-compression"
_HOST_UNKNOWN = "could not be kept to one host, since OpenRouter did not say which answered. Set host"
_ONE_HOST = "a model is kept to one host. Name it with the host setting"
_REFUSAL = re.compile(r'"error_type":\s*"refusal"')


class OpenRouter(Chat):
    """`openrouter/MAKER/MODEL`. Without a `host`, the first to answer gets all later calls."""

    settings = Chat.settings | {"host"}
    default_url = "https://openrouter.ai/api/v1"
    url_env = ""
    reader = OpenRouterReader
    headers: ClassVar = {"X-OpenRouter-Metadata": "enabled"}
    default_key_env = "OPENROUTER_API_KEY"
    price_list = "openrouter"
    refused_options: ClassVar = {
        **dict.fromkeys(("provider.order", "provider.only", "provider.allow_fallbacks"), _ONE_HOST),
        **dict.fromkeys(("models", "route"), OTHER_MODEL),
    }

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
        _check_options(spec.options)
        self._host = spec.host or None  # empty once a reply has come that names none
        self._choosing = asyncio.Lock()

    def remember(self, message: Message) -> None:
        """Keep to the host of an earlier reply, unless there is one already."""
        self._host = self._host or _host_of(message) or self._host

    def _host_for(self, request: Request) -> str | None:
        """A conversation stays where it began, as its cache and signatures belong there."""
        return self.spec.host or next(filter(None, map(_host_of, request.messages)), self._host)

    def body(self, request: Request) -> dict[str, Any]:
        body, host = super().body(request), self._host_for(request)
        pin: dict[str, Any] = {"order": [host], "only": [host]} if host else {}
        if request.rates:  # hosts differ in price, and a budget must hold
            pin["max_price"] = dict(zip(("prompt", "completion"), (round(r, 6) for r in request.rates), strict=True))
        body["provider"] = {"allow_fallbacks": False, "require_parameters": True, **body.get("provider", {}), **pin}
        body["plugins"] = [*body.get("plugins", ()), {"id": _COMPRESSION, "enabled": False}]
        if effort := body.pop("reasoning_effort", None):
            body["reasoning"] = {"effort": effort, **body.get("reasoning", {})}
        for message in body["messages"]:
            message.pop("host", None)
        last = body["messages"][-1]
        if request.continues and last["content"] and self._caches_only_if_asked(host):
            # Marked on the message, since not every host of these models takes the top-level field.
            if isinstance(last["content"], str):
                last["content"] = [{"type": "text", "text": last["content"]}]
            last["content"][-1]["cache_control"] = {"type": "ephemeral"}
        return body

    def _caches_only_if_asked(self, host: str | None) -> bool:
        maker = self.spec.remote_name.lstrip("~").partition("/")[0]
        needs_asking = maker == "anthropic" or (host or "").lower().startswith("alibaba")
        return needs_asking and "cache_control" not in self.spec.options

    async def complete(self, request: Request) -> Reply:
        if not self._host:
            for message in request.messages:
                self.remember(message)
        if self._host is None:
            async with self._choosing:
                if self._host is None:
                    reply = await self._attempt(request)
                    self._host = self._host or ""
                    return reply
        return await self._attempt(request)

    async def _attempt(self, request: Request) -> Reply:
        host = self._host_for(request)
        try:
            reply = await super().complete(request)
        except Fault as fault:
            kind = "refused" if _REFUSAL.search(fault.detail) else fault.kind
            detail = f"with host = {json.dumps(host)}: {fault.detail}" if host else fault.detail
            raise Fault(kind, detail, fault.retry_after, fault.billed, fault.usage) from None
        self.remember(reply.message)
        return reply if host or _host_of(reply.message) else replace(reply, warning=_HOST_UNKNOWN)


def _host_of(message: Message) -> str | None:
    return json.loads(message.native).get("host") if message.native else None


def _check_options(options: dict[str, Any]) -> None:
    plugins = options.get("plugins", [])
    for key in ("provider", "reasoning"):
        if not isinstance(options.get(key, {}), dict):
            raise InputError(f"options.{key}: expected a table.")
    if not isinstance(plugins, list) or not all(isinstance(plugin, dict) for plugin in plugins):
        raise InputError("options.plugins: expected a list of tables.")
    if options.get("transforms") or any(plugin.get("id") == _COMPRESSION for plugin in plugins):
        raise InputError("options: Sparring turns prompt compression off, since it drops the middle of a prompt.")
