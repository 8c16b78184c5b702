"""Google's Gemini API."""

import base64
import contextlib
import importlib
import importlib.util
import operator
import os
import re
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from msgspec.structs import astuple

from sparring.errors import InputError
from sparring.models import sdk
from sparring.models.chat_reply import tokens
from sparring.models.faults import LONGEST_WAIT, Fault, classify
from sparring.models.provider import Site
from sparring.models.sdk import Json
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Request, Usage

if TYPE_CHECKING:
    from google import genai

_VERSIONS = ("v1", "v1beta", "v1alpha")
_MOST_CONTINUATIONS = 32  # more than fill the whole context
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d{1,9}(?:\.\d+)?)s"')


class _Clients(NamedTuple):
    gemini: "genai.Client"
    http: Any  # the SDK does not close a client that it was given


class Google(sdk.SdkModel[_Clients]):
    """`google/MODEL`. `reasoning_effort` is a level, a number of thinking tokens, or `none`."""

    default_key_env = "GEMINI_API_KEY"
    default_url = "https://generativelanguage.googleapis.com"
    url_env = "GOOGLE_GEMINI_BASE_URL"
    tokens_a_request = 65_536
    price_list = "google"
    refused_options: ClassVar = {
        **dict.fromkeys(("model", "contents", "systemInstruction"), sdk.OURS),
        **dict.fromkeys(("generationConfig.maxOutputTokens", "generationConfig.candidateCount"), sdk.OURS),
        "generationConfig.routingConfig": "it would let another model answer",
        "generationConfig.modelConfig": "it would let another model answer",
        "cachedContent": sdk.WHOLE_PROMPT,
        "tools": sdk.NO_TOOLS,
    }

    def __init__(self, spec: ModelSpec, site: Site) -> None:
        super().__init__(spec, site)
        if re.search(r"\.\.|[?&#\s]", spec.remote_name):  # it becomes part of the address
            raise InputError(f"model: '{spec.remote_name}' is not the name of a Gemini model.")

    def usual_key_env(self) -> str | None:
        """GOOGLE_API_KEY comes first, as in the SDK."""
        return "GOOGLE_API_KEY" if os.getenv("GOOGLE_API_KEY", "").strip() else self.default_key_env

    def fields(self, request: Request) -> Json:
        """Gemini caches prompts unasked, and a write costs nothing extra."""
        generation = {
            "maxOutputTokens": request.max_tokens,
            "temperature": self.spec.temperature,
            "topP": self.spec.top_p,
            "thinkingConfig": _thinking(self.spec.reasoning_effort),
        }
        fields = {
            "systemInstruction": {"parts": [{"text": text}]} if (text := sdk.system_text(request)) else None,
            "contents": [_content(message) for message in request.messages if message.role != "system"],
            "generationConfig": sdk.given(generation),
        }
        return sdk.given(fields)

    def open(self, key: str) -> _Clients:
        from google import genai

        # Left to itself the SDK uses aiohttp, with a retry of its own. Every version accepts httpx, and
        # those that do not install it bring httpx2.
        httpx = importlib.import_module("httpx" if importlib.util.find_spec("httpx") else "httpx2")
        http = httpx.AsyncClient(**self.http_settings(httpx.Limits))
        url, _, version = self.url.rpartition("/")
        if version not in _VERSIONS:
            url, version = self.url, "v1beta"
        options = genai.types.HttpOptions(base_url=url, api_version=version, httpx_async_client=http)
        return _Clients(genai.Client(vertexai=False, api_key=key, http_options=options), http)

    def turn(self, request: Request) -> sdk.Turn:
        return _Turn(request.max_tokens)

    async def send(self, client: _Clients, body: Json, headers: dict[str, str], turn: sdk.Turn) -> None:
        """A long reply comes in several requests. Each repeats the first, with the token that the last one gave."""
        assert isinstance(turn, _Turn)
        await self._stream(client, body, headers, turn)
        while token := turn.go_on():
            await self._stream(client, body | {"continuationToken": base64.b64encode(token).decode()}, headers, turn)

    async def _stream(self, client: _Clients, body: Json, headers: dict[str, str], turn: sdk.Turn) -> None:
        from google.genai import errors, types

        # As extra_body, fields reach the wire whether or not this version of the SDK knows them.
        extra_body = {key: value for key, value in body.items() if key != "contents"}
        config: Json = {
            "http_options": types.HttpOptions(headers=headers, extra_body=extra_body),
            "automatic_function_calling": types.AutomaticFunctionCallingConfig(disable=True),
        }
        if "automatic_continuation" in types.GenerateContentConfig.model_fields:
            config["automatic_continuation"] = False  # the SDK would also retry, and could pass the cap
        try:
            stream: Any = await client.gemini.aio.models.generate_content_stream(
                model=self.spec.remote_name, contents=body["contents"], config=types.GenerateContentConfig(**config)
            )
            async with contextlib.aclosing(stream):
                async for chunk in stream:
                    turn.add(chunk.model_dump(by_alias=True, exclude_none=True))
        except errors.APIError as error:
            raise _with_delay(classify(200, error.details)) from None
        except Fault as fault:
            raise _with_delay(fault) from None

    async def close(self) -> None:
        if self._client:
            await self._client.http.aclose()
            self._client.gemini.close()


def _thinking(effort: str | None) -> Json | None:
    if not effort:
        return None
    if effort == "none":
        return {"thinkingBudget": 0}
    return {"thinkingBudget": int(effort)} if re.fullmatch(r"-?\d+", effort) else {"thinkingLevel": effort.upper()}


def _content(message: Message) -> Json:
    parts = sdk.replayed(message)
    if not parts or not message.content.strip():
        parts.append({"text": sdk.text_of(message)})
    return {"role": "model" if message.role == "assistant" else "user", "parts": parts}


def _with_delay(fault: Fault) -> Fault:
    """Gemini names the wait in the body."""
    delay = _RETRY_DELAY.search(fault.detail)
    if not delay or fault.retry_after is not None:
        return fault
    wait = float(delay[1])
    kind = "quota" if fault.kind == "throttled" and wait > LONGEST_WAIT else fault.kind
    return Fault(kind, fault.detail, wait, fault.billed)


class _Turn(sdk.Turn):
    def __init__(self, cap: int | None) -> None:
        super().__init__()
        self._cap = cap
        self._token: bytes | None = None
        self._tokens_sent: set[bytes] = set()
        self._earlier: Usage | None = Usage(0, 0)  # of the requests before this one
        self._parts: list[Json] = []
        self._blocked = False

    def add(self, event: Json) -> None:
        self.begun, self.served = True, event.get("modelVersion") or self.served
        if blocked := event.get("promptFeedback", {}).get("blockReason"):
            self._blocked, self.finish, self.detail = True, blocked.value, "the prompt was blocked"
        for candidate in event.get("candidates", [])[:1]:
            for part in candidate.get("content", {}).get("parts", []):
                self._add_part(part)
            if (reason := candidate.get("finishReason")) and reason != "FINISH_REASON_UNSPECIFIED":
                self.finish = reason.value
            self._token = candidate.get("continuationToken") or self._token
        if self.finish:  # earlier counts are only those so far
            self.usage = _sum(self._earlier, _usage(event.get("usageMetadata"))) or self.usage
        counts = event.get("usageMetadata", {})
        self.unseen_output |= bool(counts.get("candidatesTokenCount") or counts.get("thoughtsTokenCount"))

    def go_on(self) -> bytes | None:
        """The token for the next request, if the reply is unfinished and has not reached its cap."""
        if self.finish != "CONTINUATION":
            return None
        at_cap = self._cap and self.usage and self.usage.output >= self._cap
        if at_cap or len(self._tokens_sent) >= _MOST_CONTINUATIONS:
            self.finish = "MAX_TOKENS"
            return None
        if not self._token or self._token in self._tokens_sent:
            raise Fault("transient", "the reply was to go on, but no new continuation token came")
        self._tokens_sent.add(self._token)
        self.finish, self.usage, self._earlier = "", None, self.usage
        return self._token

    def _add_part(self, part: Json) -> None:
        """A signature must go back in the part that it came in, so only unsigned pieces are joined."""
        text, thought, signature = part.get("text", ""), part.get("thought") or None, part.get("thoughtSignature")
        self.unseen_output |= "functionCall" in part
        last = self._parts[-1] if self._parts else None
        if signature:
            signed = {"text": text, "thought": thought, "thoughtSignature": base64.b64encode(signature).decode()}
            self._parts.append(sdk.given(signed))
        elif last and "thoughtSignature" not in last and last.get("thought") == thought:
            last["text"] += text
        elif text:
            self._parts.append(sdk.given({"text": text, "thought": thought}))

    def fragment(self) -> str:
        return "".join(part["text"] for part in self._parts if "thought" not in part)

    def outcome(self) -> Outcome | None:
        return Outcome.REFUSED if self._blocked else super().outcome()

    def parts(self) -> list[Json]:
        parts = [
            part | {"text": self.keep("reasoning" if "thought" in part else "content", part["text"])}
            for part in self._parts
        ]
        return parts if any(part.keys() != {"text"} for part in parts) else []


def _sum(first: Usage | None, second: Usage | None) -> Usage | None:
    return Usage(*map(operator.add, astuple(first), astuple(second))) if first and second else None


def _usage(counts: Any) -> Usage | None:
    """Thoughts are counted apart from candidates, but not by every server, so the total decides."""
    prompt, total = tokens(counts, "promptTokenCount"), tokens(counts, "totalTokenCount")
    if not prompt:
        return None
    # Gemini leaves out a count of zero.
    said, thoughts = tokens(counts, "candidatesTokenCount") or 0, tokens(counts, "thoughtsTokenCount") or 0
    output = total - prompt if total and total - prompt >= max(said, thoughts) else said + thoughts
    return Usage(prompt, output, tokens(counts, "cachedContentTokenCount") or 0, reasoning=thoughts)
