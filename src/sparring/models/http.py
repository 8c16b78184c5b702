"""JSON over HTTP, streamed or whole, for providers that need no SDK."""

import asyncio
import contextlib
import functools
import re
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from yarl import URL

from sparring.errors import InputError
from sparring.models.faults import Fault, classify
from sparring.version import __version__

Read = Callable[[AsyncIterator[bytes]], Awaitable[None]]
BROKEN = (aiohttp.ClientError, HttpProcessingError, OSError)
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=30)
_CREDENTIALS = re.compile(r"[^\s/']+@")


class Endpoint:
    """One URL, with a pool of connections. `key` is sent as a bearer token.

    Calls use aiohttp's pool and parser directly. Its session would build the same request anew for each,
    which doubles their CPU.
    """

    def __init__(self, url: str, key: str | None, headers: Mapping[str, str] | None = None) -> None:
        self.url = url
        self._headers = {
            "Content-Type": "application/json",
            "User-Agent": f"sparring/{__version__}",
            **({"Authorization": f"Bearer {key}"} if key else {}),
            **(headers or {}),
        }
        self.is_llama_cpp = False  # known from the first response
        self._session: aiohttp.ClientSession | None = None
        self._heads: dict[str, bytes] = {}
        # Looked up once: aiohttp's own look-up costs a thread for each request.
        parts = urlsplit(url)
        direct = parts.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(parts.netloc)
        self._proxy = None if direct else urllib.request.getproxies().get(parts.scheme)

    async def post(self, body: object, stage: str, read: Read) -> None:
        """Give `read` the body of a response with status 200. Any other, and a connection that breaks, raise Fault."""
        connection = await self._connect()
        try:
            protocol, transport, data = connection.protocol, connection.transport, msgspec.json.encode(body)
            assert protocol is not None and transport is not None
            protocol.set_response_params(read_until_eof=True)
            # Calls that are ready together go out together, and wake the network once.
            request = b"%bContent-Length: %d\r\n\r\n%b" % (self._head(stage), len(data), data)
            asyncio.get_running_loop().call_soon(transport.write, request)
            head, content = await protocol.read()
            while head.code < 200:  # these only say that the answer is on its way
                head, content = await protocol.read()
            self.is_llama_cpp = head.headers.get("Server") == "llama.cpp"
            if head.code != 200:  # a redirect too, since it could carry the key to another host
                said = b""
                with contextlib.suppress(*BROKEN):  # the status says enough
                    said = await content.read()
                raise classify(head.code, said.decode("utf-8", "replace"), head.headers)
            await read(content.iter_any())
            if not self.is_llama_cpp:  # which promises to keep a connection, and then closes it after a stream
                connection.release()
        except BROKEN as error:
            raise Fault("transient", f"the connection broke: {type(error).__name__}: {error}", billed=True) from None
        finally:
            connection.close()  # unless released: a server may even refuse a request that is still being sent

    async def _connect(self) -> Connection:
        connector = self._opened().connector
        assert connector is not None
        try:
            return await connector.connect(self._request, [], _TIMEOUT)
        except (*BROKEN, ValueError) as error:
            cause = _CREDENTIALS.sub("", str(error)) or "no answer"  # it may quote the proxy's address
            raise Fault("unreachable", f"cannot reach {self.url}: {cause}") from None

    @functools.cached_property
    def _request(self) -> aiohttp.ClientRequest:
        url, proxy, loop = URL(self.url), URL(self._proxy) if self._proxy else None, asyncio.get_running_loop()
        return aiohttp.ClientRequest("POST", url, headers=self._headers, proxy=proxy, loop=loop)

    def _head(self, stage: str) -> bytes:
        """All but the length. It is made once connected, since connecting adds the password of a proxy."""
        if stage not in self._heads:
            request = self._request
            target = request.url if request.proxy and not request.is_ssl() else request.url.raw_path_qs
            headers = [f"{name}: {value}" for name, value in request.headers.items() if name != "Content-Length"]
            lines = [f"POST {target} HTTP/1.1", *headers, f"X-Sparring-Stage: {stage}", ""]
            if not all(map(str.isprintable, lines)):
                raise InputError(f"A header of the call at the stage {stage!r:.80} holds a control character.")
            self._heads[stage] = "\r\n".join(lines).encode()
        return self._heads[stage]

    async def look_up(self, url: str, body: object = None) -> dict[str, Any]:
        """What the same server says of its model at another URL. It is empty if the server does not say."""
        method = "POST" if body else "GET"
        with contextlib.suppress(aiohttp.ClientError, msgspec.DecodeError):
            async with self._opened().request(
                method, url, json=body, headers=self._headers, proxy=self._proxy, allow_redirects=False
            ) as said:
                return msgspec.json.decode(await said.read(), type=dict)
        return {}

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _opened(self) -> aiohttp.ClientSession:
        """It has no headers of its own, since aiohttp would send those to a proxy too, with the key."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=_TIMEOUT,
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session
