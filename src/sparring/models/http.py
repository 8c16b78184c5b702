"""JSON over HTTP, streamed or whole, for providers that need no SDK."""

import asyncio
import contextlib
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError, RawResponseMessage, StreamWriter
from yarl import URL

from sparring.models.faults import Fault, classify
from sparring.version import __version__

Read = Callable[[AsyncIterator[bytes]], Awaitable[None]]
BROKEN = (aiohttp.ClientError, HttpProcessingError, OSError)
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=30)


class Endpoint:
    """One URL, with a pool of connections. `key` is sent as a bearer token.

    Calls use aiohttp's pool, writer and parser directly. Its session would build the same request anew for each,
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
        self._request: aiohttp.ClientRequest | None = None
        # Looked up once: aiohttp's own look-up costs a thread for each request.
        parts = urlsplit(url)
        direct = parts.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(parts.netloc)
        self._proxy = None if direct else urllib.request.getproxies().get(parts.scheme)

    async def post(self, body: object, stage: str, read: Read) -> None:
        """Give `read` the body of a response with status 200. Any other, and a connection that breaks, raise Fault."""
        try:
            with contextlib.closing(await self._connect()) as connection:
                head, content = await self._exchange(connection, msgspec.json.encode(body), stage)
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

    async def _connect(self) -> Connection:
        connector, loop = self._opened().connector, asyncio.get_running_loop()
        assert connector is not None
        try:
            if self._request is None:
                url, proxy = URL(self.url), URL(self._proxy) if self._proxy else None
                self._request = aiohttp.ClientRequest("POST", url, headers=self._headers, proxy=proxy, loop=loop)
            return await connector.connect(self._request, [], _TIMEOUT)
        except (aiohttp.ClientConnectorError, TimeoutError, ValueError) as error:
            raise Fault("unreachable", f"cannot reach {self.url}: {str(error) or 'no answer'}") from None

    async def _exchange(
        self, connection: Connection, body: bytes, stage: str
    ) -> tuple[RawResponseMessage, aiohttp.StreamReader]:
        request, protocol = self._request, connection.protocol
        assert request is not None and protocol is not None
        headers = request.headers.copy()
        headers["Content-Length"], headers["X-Sparring-Stage"] = str(len(body)), stage
        target = request.url if request.proxy and not request.is_ssl() else request.url.raw_path_qs
        protocol.set_response_params(read_until_eof=True)
        await asyncio.sleep(0)  # calls that are ready together go out together, and wake the network once
        writer = StreamWriter(protocol, request.loop)
        await writer.write_headers(f"POST {target} HTTP/1.1", headers)
        await writer.write(body, drain=False)  # a server may refuse a request before it has read it all
        while True:
            head, content = await protocol.read()
            if head.code >= 200:  # the others only say that the answer is on its way
                return head, content

    async def look_up(self, url: str, body: object = None) -> dict[str, Any]:
        """What the same server says of its model at another URL. It is empty if the server does not say."""
        method = "POST" if body else "GET"
        with contextlib.suppress(aiohttp.ClientError, msgspec.DecodeError):
            async with self._opened().request(method, url, json=body, proxy=self._proxy, allow_redirects=False) as said:
                return msgspec.json.decode(await said.read(), type=dict)
        return {}

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _opened(self) -> aiohttp.ClientSession:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=_TIMEOUT,
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session
