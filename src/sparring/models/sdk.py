"""What the providers that go through their makers' SDKs have in common."""

import abc
import asyncio
import contextlib
import json
import re
import threading
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any, ClassVar, Generic, Literal, TypeVar

from msgspec.structs import replace

from sparring.errors import InputError
from sparring.models.faults import Fault, classify
from sparring.models.finishes import fault_of, outcome_of
from sparring.models.provider import Model, Site
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Reply, Request, Usage
from sparring.text import well_formed

Client = TypeVar("Client")
Json = dict[str, Any]

BLANK = "(empty)"  # sent for a message with no text, which the APIs refuse
OURS = "Sparring sets this field itself"
NO_TOOLS = "tools are billed apart from tokens, and can pass the output cap"
WHOLE_PROMPT = "the model must see the conversation as Sparring sends it, no more and no less"

_NEVER_CONNECTED = {"ConnectError", "ConnectTimeout", "ProxyError"}
_KEY_HEADERS = {"authorization": "Bearer {}", "x-api-key": "{}", "x-goog-api-key": "{}"}
_PLAIN_HEADERS = re.compile(
    r"host|accept(-encoding)?|connection|content-(type|length)|transfer-encoding|user-agent"
    r"|anthropic-version|x-goog-api-client|x-stainless-.*|x-sparring-stage"
)
_NO_KEY = "no-key"  # the SDKs would otherwise look for one
_IMPORTING = threading.Lock()


class Turn(abc.ABC):
    """Gathers one response into a Reply."""

    def __init__(self) -> None:
        self.finish = self.served = self.detail = ""
        self.usage: Usage | None = None  # only the final counts
        self.begun = False  # tokens may have been billed
        self.unseen_output = False  # such as a tool call, or reasoning that is encrypted
        self.billed = True
        self._texts = {"content": "", "reasoning": ""}

    @abc.abstractmethod
    def add(self, event: Json) -> None:
        """Take one event of the stream, or a whole body."""

    @abc.abstractmethod
    def fragment(self) -> str:
        """The answer so far."""

    @abc.abstractmethod
    def parts(self) -> list[Json]:
        """What to replay besides plain text, if anything. All text goes through `keep`."""

    def outcome(self) -> Outcome | None:
        return outcome_of(self.finish)

    def keep(self, field: Literal["content", "reasoning"], text: str, gap: str = "") -> Json:
        """Add text to the message, and return its place, which `replayed` turns back into the text."""
        self._texts[field] += gap if self._texts[field] and text else ""
        start = len(well_formed(self._texts[field]))  # the text is stored well formed
        self._texts[field] += text
        return {"$text": [field, start, len(well_formed(self._texts[field]))]}

    def reply(self) -> Reply:
        if not self.finish:
            raise Fault("transient", "the response ended before the reply did", billed=True)
        if (outcome := self.outcome()) is None:
            raise fault_of(self.finish)
        parts = self.parts()
        content, reasoning = self._texts.values()
        sizes = [len(well_formed(content)), len(well_formed(reasoning))]
        native = json.dumps({"sizes": sizes, "parts": parts}, separators=(",", ":")) if parts else ""
        # Servers that do not count send zeros.
        usage = None if self.usage and not self.usage.output and (content + reasoning).strip() else self.usage
        message = Message("assistant", content, reasoning, native)
        reply = Reply(message, outcome, self.finish, usage, self.served, detail=self.detail)
        return replace(reply, unseen_output=self.unseen_output, billed=self.billed)

    def with_fragment(self, fault: Fault) -> Fault:
        """The fault, with what had arrived before it."""
        fragment = self.fragment()
        detail = f"{fault.detail} (after {fragment[-500:]!r})" if fragment else fault.detail
        return Fault(fault.kind, detail, fault.retry_after, fault.billed or self.begun, self.usage)


def replayed(message: Message) -> list[Json]:
    """The parts of an earlier turn. None fit a text that was changed since, as when a key was scrubbed from it."""

    def with_text(found: Json) -> Any:
        if "$text" not in found:
            return found
        field, start, end = found["$text"]
        return getattr(message, field)[start:end]

    native = json.loads(message.native or "{}", object_hook=with_text)
    return native["parts"] if native.get("sizes") == [len(message.content), len(message.reasoning)] else []


def text_of(message: Message) -> str:
    """Text that every API accepts."""
    return well_formed(message.content) if message.content.strip() else BLANK


def system_text(request: Request) -> str:
    return "\n\n".join(text_of(m) for m in request.messages if m.role == "system" and m.content.strip())


def worth_caching(request: Request) -> bool:
    """A cache write costs extra, and pays only in a conversation of several turns."""
    return request.continues or any(message.role == "assistant" for message in request.messages)


def given(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


class SdkModel(Model, Generic[Client]):
    """A model behind an SDK, which is imported at the first call."""

    refused_options: ClassVar[Mapping[str, str]]  # the reason, by dotted path

    def __init__(self, spec: ModelSpec, site: Site) -> None:
        super().__init__(spec, site)
        self._check_options()
        self._client: Client | None = None
        self._opening = asyncio.Lock()

    @abc.abstractmethod
    def fields(self, request: Request) -> Json:
        """The request on the wire, before the options."""

    @abc.abstractmethod
    def open(self, key: str) -> Client:
        """Import the SDK and make its client, with retries off and the `http_settings`."""

    @abc.abstractmethod
    def turn(self, request: Request) -> Turn:
        """What gathers the response."""

    @abc.abstractmethod
    async def send(self, client: Client, body: Json, headers: dict[str, str], turn: Turn) -> None:
        """Make the call, and add its events to the turn."""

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

    def whole(self, response: Json) -> Reply | Fault:
        """What a response that was not streamed comes to."""
        turn = self.turn(Request("", []))
        try:
            turn.add(response)
            return turn.reply()
        except Exception as error:
            return turn.with_fragment(self._fault(error))

    async def complete(self, request: Request) -> Reply:
        client, turn, body = await self._opened(), self.turn(request), self.body(request)
        try:
            try:
                await self.send(client, body, {"X-Sparring-Stage": request.stage}, turn)
            except Exception as error:
                if not (turn.outcome() and "TransportError" in _kinds(error)):  # else only the farewell was lost
                    raise
            return turn.reply()
        except Exception as error:  # SDKs raise all kinds on a body of the wrong shape, and so does a Turn
            raise turn.with_fragment(self._fault(error)) from None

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

    def _check_options(self) -> None:
        try:
            json.dumps(self.spec.options, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError("options: expected values that JSON can hold, so no date, inf or nan.") from None
        reasons = {_spelling(path): reason for path, reason in self.refused_options.items()}
        for path in _paths(self.spec.options):
            if reason := reasons.get(_spelling(path)):
                raise InputError(f"options.{path}: {reason}.")
        self.body(Request("", [Message("user", "")], max_tokens=1))


def _spelling(key: str) -> str:
    """Gemini reads topP and top_p alike."""
    return key.replace("_", "").lower()


def _paths(options: Json) -> Iterator[str]:
    for key, value in options.items():
        yield key
        if isinstance(value, dict):
            yield from (f"{key}.{path}" for path in _paths(value))


def _merged(fields: Json, options: Json, path: str = "options") -> Json:
    """Tables are merged at every depth, and no value is overridden."""
    merged, ours = dict(fields), {_spelling(key): key for key in fields}
    for key, value in options.items():
        if (own := ours.get(_spelling(key))) is None:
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
