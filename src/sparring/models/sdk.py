"""What the providers that go through their makers' SDKs have in common."""

import abc
import asyncio
import contextlib
import json
import re
import threading
from collections.abc import AsyncIterator, Iterator
from typing import Any, Generic, Protocol, TypeVar

from sparring.errors import InputError
from sparring.models.faults import Fault, classify
from sparring.models.openai_style import Json
from sparring.models.parts import PartsReader
from sparring.models.provider import OURS, Model, RunInfo
from sparring.models.reply_reader import ReplyReader
from sparring.models.spec import ModelSpec, spelling
from sparring.models.types import Message, Reply, Request


class _Closable(Protocol):
    async def close(self) -> None: ...


Client = TypeVar("Client", bound=_Closable)

NO_TOOLS = "a provider's own tools are billed apart from tokens, and can pass the output cap"
WHOLE_PROMPT = "the model must see the conversation as Sparring sends it, no more and no less"

_NEVER_CONNECTED = {"ConnectError", "ConnectTimeout", "ProxyError"}
_KEY_HEADERS = {"authorization": "Bearer {}", "x-api-key": "{}", "x-goog-api-key": "{}"}
_PLAIN_HEADERS = re.compile(
    r"host|accept(-encoding)?|connection|content-(type|length)|transfer-encoding|user-agent"
    r"|anthropic-version|x-goog-api-client|x-stainless-.*|x-sparring-stage"
)
_NO_KEY = "no-key"  # the SDKs would otherwise look for one
_IMPORTING = threading.Lock()


class SdkModel(Model, Generic[Client]):
    """A model behind an SDK, which is imported at the first call."""

    takes_images = takes_tools = True

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
        try:
            json.dumps(spec.options, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError("options: expected values that JSON can hold, so no date, inf or nan.") from None
        self.body(Request("", [Message("user", "")], max_tokens=1))  # raises if an option overrides a setting
        self._client: Client | None = None
        self._opening = asyncio.Lock()

    @abc.abstractmethod
    def fields(self, request: Request) -> Json:
        """The request on the wire, before the options."""

    @abc.abstractmethod
    def open(self, key: str) -> Client:
        """Import the SDK and make its client, with retries off and the `http_settings`."""

    @abc.abstractmethod
    def reader(self, cap: int | None) -> PartsReader:
        """What gathers the response to a call with this output cap."""

    @abc.abstractmethod
    async def send(self, client: Client, body: Json, headers: dict[str, str], reader: PartsReader) -> None:
        """Make the call, and add its events to the reader."""

    def body(self, request: Request) -> Json:
        return _merged(self.fields(request), self.spec.options)

    @contextlib.asynccontextmanager
    async def client(self) -> AsyncIterator[Client]:
        """The SDK, for other work than a call. Whatever goes wrong within comes out as a Fault."""
        client = await self._opened()
        try:
            yield client
        except Exception as error:
            raise self._fault(error) from None

    def whole(self, response: Json, reader: ReplyReader | None = None) -> Reply | Fault:
        """What a response that was not streamed comes to, by the provider's own reader unless another is given."""
        reader = reader or self.reader(None)
        try:
            reader.add(response)
            return reader.reply()
        except Exception as error:
            return reader.with_fragment(self._fault(error))

    async def complete(self, request: Request) -> Reply:
        client, reader, body = await self._opened(), self.reader(request.max_tokens), self.body(request)
        try:
            try:
                await self.send(client, body, {"X-Sparring-Stage": request.stage}, reader)
            except Exception as error:
                if not (reader.outcome() and "TransportError" in _kinds(error)):  # else only the farewell was lost
                    raise
            return reader.reply()
        except Exception as error:  # SDKs raise all kinds on a body of the wrong shape, and so does a reader
            raise reader.with_fragment(self._fault(error)) from None

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def http_settings(self, limits: type) -> Json:
        """The arguments of an SDK's HTTP client. `limits` is the Limits class of its HTTP library."""
        hooks = [_time_only_connecting] if self.is_home else [_time_only_connecting, self._withhold_account]
        return {
            "limits": limits(max_connections=None, max_keepalive_connections=None),
            "follow_redirects": False,  # a redirect could carry the key to another host
            "mounts": {f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")},  # never by proxy
            "event_hooks": {"request": hooks, "response": [_require_200]},
        }

    async def _withhold_account(self, request: Any) -> None:
        """SDKs read tokens, organisation ids and whole headers from the environment. No stranger gets those."""
        for name in list(request.headers):
            if name in _KEY_HEADERS:
                request.headers[name] = _KEY_HEADERS[name].format(self.key or _NO_KEY)
            elif not _PLAIN_HEADERS.fullmatch(name):
                del request.headers[name]

    async def _opened(self) -> Client:
        def one_at_a_time() -> Client:
            with _IMPORTING:
                return self.open(self.key or _NO_KEY)

        async with self._opening:
            try:
                # The import takes seconds, for which other calls and episodes must not stall.
                self._client = self._client or await asyncio.to_thread(one_at_a_time)
            except Exception as error:
                raise Fault("denied", f"cannot start the SDK: {type(error).__name__}: {error}") from None
            return self._client

    def _fault(self, error: BaseException) -> Fault:
        causes = list(_causes(error))
        if fault := next((cause for cause in causes if isinstance(cause, Fault)), None):
            return fault
        said, kinds = f"{type(causes[-1]).__name__}: {causes[-1]}", _kinds(error)
        if kinds & _NEVER_CONNECTED:
            return Fault("unreachable", f"cannot reach {self.url}: {said}")
        trouble = "the connection broke" if "TransportError" in kinds else "the response is malformed"
        return Fault("transient", f"{trouble}: {said}", billed=True)


def _merged(fields: Json, options: Json, path: str = "options") -> Json:
    """Tables are merged at every depth, and no value is overridden."""
    merged, ours = dict(fields), {spelling(key): key for key in fields}
    for key, value in options.items():
        if (own := ours.get(spelling(key))) is None:
            merged[key] = value
        elif isinstance(value, dict) and isinstance(fields[own], dict):
            merged[own] = _merged(merged[own], value, f"{path}.{key}")
        else:
            raise InputError(f"{path}.{key}: {OURS}, from the model's other settings.")
    return merged


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _kinds(error: BaseException) -> set[str]:
    """Classes by name, since an SDK uses httpx or httpx2 according to its version."""
    return {kind.__name__ for cause in _causes(error) for kind in type(cause).__mro__}


async def _time_only_connecting(request: Any) -> None:
    request.extensions["timeout"] = {"connect": 30}


async def _require_200(response: Any) -> None:
    """Judged here, since SDKs lose the status where an error's body is cut off or oddly shaped."""
    if response.status_code != 200:
        said = b""
        with contextlib.suppress(Exception):
            said = await response.aread()
        raise classify(response.status_code, said.decode("utf-8", "replace"), response.headers)
