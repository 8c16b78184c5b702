"""Serves tools over the Model Context Protocol, on loopback, to whoever holds the server's token."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Self

import msgspec
from aiohttp import web

from sparring.models.types import Tool
from sparring.version import __version__

# From a tool's name and arguments to its result, and whether that is an error.
Handler = Callable[[str, dict[str, Any]], Awaitable[tuple[str, bool]]]

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_INVALID_REQUEST, _NO_SUCH_METHOD = -32600, -32601


class _Parameters(msgspec.Struct, rename="camel"):
    name: str = ""
    arguments: dict[str, Any] | None = None
    protocol_version: str = ""


class _Request(msgspec.Struct):
    method: str = ""
    id: int | str | None = None
    params: _Parameters | None = None


class ToolServer:
    """The transport is Streamable HTTP, with no sessions and no streams. Calls run one at a time.

    Attributes:
        handler: Runs the calls. While it is None, they are refused.
        failure: What the handler raised, if it did. The client is told only that the call failed.
    """

    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools, self.token, self.url = tools, secrets.token_urlsafe(24), ""
        self.handler: Handler | None = None
        self.failure: Exception | None = None
        self._turn = asyncio.Lock()
        application = web.Application()
        application.router.add_post("/mcp", self._respond)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self.url:
            await self._runner.cleanup()

    async def open(self, handler: Handler) -> None:
        """Take calls. The first time, start to listen."""
        if not self.url:
            await self._runner.setup()
            await web.TCPSite(self._runner, "127.0.0.1", 0).start()
            self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/mcp"
        self.handler = handler

    async def pause(self) -> None:
        """Take no more calls, and wait for one that is under way."""
        self.handler = None
        async with self._turn:
            return

    async def _respond(self, request: web.Request) -> web.Response:
        shown = request.headers.get("Authorization", "").encode(errors="replace")
        if not secrets.compare_digest(shown, f"Bearer {self.token}".encode()):
            return web.Response(status=401, text="Send this episode's token as a bearer token.")
        try:
            asked = msgspec.json.decode(await request.read(), type=_Request)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            failure = {"code": _INVALID_REQUEST, "message": str(error)}
            return web.json_response({"jsonrpc": "2.0", "id": None, "error": failure}, status=400)
        if asked.id is None:  # a notification
            return web.Response(status=202)
        result = await self._result(asked.method, asked.params or _Parameters())
        unknown = {"error": {"code": _NO_SUCH_METHOD, "message": f"Method not found: {asked.method}"}}
        return web.json_response(
            {"jsonrpc": "2.0", "id": asked.id} | (unknown if result is None else {"result": result})
        )

    async def _result(self, method: str, given: _Parameters) -> dict[str, Any] | None:
        if method == "initialize":
            return {
                "protocolVersion": given.protocol_version if given.protocol_version in _VERSIONS else _VERSIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "sparring", "version": __version__},
            }
        if method == "tools/list":
            return {
                "tools": [
                    {"name": t.name, "description": t.description, "inputSchema": t.parameters} for t in self.tools
                ]
            }
        if method == "tools/call":
            text, failed = await self._call(given.name, given.arguments or {})
            return {"content": [{"type": "text", "text": text}], "isError": failed}
        return {} if method == "ping" else None

    async def _call(self, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        async with self._turn:
            if self.handler is None:
                return "Error: tools can be called only while a reply is awaited.", True
            try:
                return await self.handler(name, arguments)
            except Exception as error:
                self.failure = error
                return "Error: the evaluation has stopped.", True
