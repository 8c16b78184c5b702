"""An agent that runs its own loop behind a Chat Completions endpoint, and calls its tools over MCP."""

import contextlib
import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextvars import ContextVar
from typing import Any

from msgspec.structs import replace

from sparring.models.chat import Chat
from sparring.models.faults import Fault
from sparring.models.mcp import Handler, ToolServer
from sparring.models.types import Message, Reply, Request, Tool

_OFFER = ContextVar[tuple[ToolServer, Callable[[], Handler]]]("the tools on offer")
_CALLS = "mcp_calls"


@contextlib.asynccontextmanager
async def offering(tools: Sequence[Tool], new_handler: Callable[[], Handler]) -> AsyncIterator[None]:
    """Within this, an endpoint gets these tools as an MCP server with a token of its own.

    A request that fails is tried again, so each try has a new handler, which must start where the last reply left off.
    """
    async with ToolServer(tools) as server:
        token = _OFFER.set((server, new_handler))
        try:
            yield
        finally:
            _OFFER.reset(token)


def calls_behind(message: Message) -> list[tuple[str, dict[str, Any]]]:
    """The names and arguments of the calls that an endpoint made on the way to this reply."""
    return [(name, arguments) for name, arguments in json.loads(message.native or "{}").get(_CALLS, ())]


class Endpoint(Chat):
    """`endpoint/NAME`. In `tools`, it is sent the server's address and token, as OpenAI's Responses API has them."""

    needs_preflight = False  # an agent may not answer without its tools
    default_concurrency = 4
    takes_images = False

    def body(self, request: Request) -> dict[str, Any]:
        body = super().body(replace(request, messages=[replace(each, native="") for each in request.messages]))
        if not request.tools:
            return body
        server, _ = _OFFER.get()
        access = {"authorization": server.token, "headers": {"Authorization": f"Bearer {server.token}"}}
        return body | {"tools": [{"type": "mcp", "server_label": "tools", "server_url": server.url, **access}]}

    async def complete(self, request: Request) -> Reply:
        if not request.tools:
            return await super().complete(request)
        if (offer := _OFFER.get(None)) is None:
            raise Fault("denied", "an endpoint is given tools only as an agent of `sparring tools`")
        server, handler, calls = offer[0], offer[1](), []

        async def recorded(name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
            calls.append((name, arguments))
            return await handler(name, arguments)

        await server.open(recorded)
        try:
            reply = await super().complete(request)
        finally:
            await server.pause()
        if server.failure:
            raise Fault("denied", f"its tools could not be run: {server.failure}")
        # The calls are stored with the reply, so a run that is killed keeps both or neither.
        message = replace(reply.message, native=json.dumps({_CALLS: calls}))
        return replace(reply, message=message, unseen_output=reply.unseen_output or bool(calls))
