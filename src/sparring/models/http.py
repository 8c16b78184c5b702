"""JSON over HTTP, streamed or whole, for providers that need no SDK."""

import contextlib
import urllib.request
from collections.abc import AsyncIterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec

from sparring.models.faults import Fault, classify
from sparring.version import __version__


class Endpoint:
    """One URL, with a pool of connections. `key` is sent as a bearer token."""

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
        # Looked up once: aiohttp's own look-up costs a thread for each request.
        parts = urlsplit(url)
        direct = parts.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(parts.netloc)
        self._proxy = None if direct else urllib.request.getproxies().get(parts.scheme)

    @contextlib.asynccontextmanager
    async def post(self, body: object, stage: str) -> AsyncIterator[aiohttp.ClientResponse]:
        """A response with status 200. Any other, and a connection that breaks, raise Fault."""
        try:
            async with self._opened().post(
                self.url,
                data=msgspec.json.encode(body),
                headers={"X-Sparring-Stage": stage} | ({"Connection": "close"} if self.is_llama_cpp else {}),
                proxy=self._proxy,
                allow_redirects=False,  # a redirect could carry the key to another host
            ) as response:
                self.is_llama_cpp = response.headers.get("Server") == "llama.cpp"
                if self.is_llama_cpp and response.connection and response.connection.protocol:
                    # It promises to keep a connection, then closes it after a stream, which would fail the next call.
                    # A response that came all at once has given its connection back, so later calls ask for the close.
                    response.connection.protocol.force_close()
                if response.status != 200:
                    said = b""
                    with contextlib.suppress(aiohttp.ClientError):  # the status says enough
                        said = await response.read()
                    raise classify(response.status, said.decode("utf-8", "replace"), response.headers)
                yield response
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Fault("unreachable", f"cannot reach {self.url}: {error}") from None
        except aiohttp.ClientError as error:
            raise Fault("transient", f"the connection broke: {type(error).__name__}: {error}", billed=True) from None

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
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=30),
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session
