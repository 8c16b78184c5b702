"""Google's Gemini API."""

import base64
import contextlib
import importlib
import importlib.util
import os
import re
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from sparring.errors import InputError
from sparring.models import parts, sdk
from sparring.models.faults import LONGEST_WAIT, Fault, classify
from sparring.models.openai_style import Json, arguments_object, given, in_base64, tool_names
from sparring.models.provider import OTHER_MODEL, OURS, RunInfo
from sparring.models.reply_reader import tokens, total
from sparring.models.spec import ModelSpec
from sparring.models.types import Image, Message, Outcome, Request, Tool, ToolCall, Usage

if TYPE_CHECKING:
    from google import genai

_VERSIONS = ("v1", "v1beta", "v1alpha")
_MOST_CONTINUATIONS = 32  # more than fill the whole context
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d{1,9}(?:\.\d+)?)s"')


class _Clients(NamedTuple):
    gemini: "genai.Client"
    http: Any  # the SDK does not close a client that it was given

    async def close(self) -> None:
        await self.http.aclose()
        self.gemini.close()


class Google(sdk.SdkModel[_Clients]):
    """`google/MODEL`. `reasoning_effort` is a level, a number of thinking tokens, or `none`."""

    default_key_env = "GEMINI_API_KEY"
    default_url = "https://generativelanguage.googleapis.com"
    url_env = "GOOGLE_GEMINI_BASE_URL"
    tokens_a_request = 65_536
    price_list = "google"
    own_options = ("model", "contents", "systemInstruction")
    refused_options: ClassVar = {
        **dict.fromkeys(("generationConfig.maxOutputTokens", "generationConfig.candidateCount"), OURS),
        **dict.fromkeys(("generationConfig.routingConfig", "generationConfig.modelConfig"), OTHER_MODEL),
        "cachedContent": sdk.WHOLE_PROMPT,
        "tools": sdk.NO_TOOLS,
    }

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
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
        names = tool_names(request.messages)
        fields = {
            "systemInstruction": {"parts": [{"text": text}]} if (text := parts.system_text(request)) else None,
            "contents": [_content(messages, names) for messages in parts.turns(request)],
            "tools": [{"functionDeclarations": list(map(_tool, request.tools))}] if request.tools else None,
            "generationConfig": given(generation),
        }
        return given(fields)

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

    def reader(self, cap: int | None) -> parts.PartsReader:
        return GoogleReader(cap)

    async def send(self, client: _Clients, body: Json, headers: dict[str, str], reader: parts.PartsReader) -> None:
        """A long reply comes in several requests. Each repeats the first, with the token that the last one gave."""
        assert isinstance(reader, GoogleReader)
        await self._stream(client, body, headers, reader)
        while token := reader.go_on():
            await self._stream(client, body | {"continuationToken": base64.b64encode(token).decode()}, headers, reader)

    async def _stream(self, client: _Clients, body: Json, headers: dict[str, str], reader: parts.PartsReader) -> None:
        from google.genai import errors, types

        # As extra_body, fields reach the wire whether or not this version of the SDK knows them.
        # The SDK would write an image in its own spelling and alphabet, which not every gateway reads.
        has_images = any("inlineData" in part for content in body["contents"] for part in content["parts"])
        extra_body = {key: value for key, value in body.items() if key != "contents" or has_images}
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
                    reader.add(chunk.model_dump(by_alias=True, exclude_none=True))
        except errors.APIError as error:
            raise _with_delay(classify(200, error.details)) from None
        except Fault as fault:
            raise _with_delay(fault) from None


def _thinking(effort: str | None) -> Json | None:
    if not effort:
        return None
    if effort == "none":
        return {"thinkingBudget": 0}
    return {"thinkingBudget": int(effort)} if re.fullmatch(r"-?\d+", effort) else {"thinkingLevel": effort.upper()}


def _tool(tool: Tool) -> Json:
    """The field `parameters` would take only a part of JSON Schema."""
    return {"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}


def _content(messages: list[Message], names: dict[str, str]) -> Json:
    message = messages[0]
    if message.role == "user":
        return {"role": "user", "parts": parts.user_parts(message, _text_part, _image_part)}
    if message.role == "tool":
        return {"role": "user", "parts": [_result_part(each, names.get(each.tool_call_id, "")) for each in messages]}
    said = parts.replayed(message, _text_part, _call_part)
    if not (message.tool_calls or any(part["text"].strip() for part in said if "thought" not in part)):
        said.append(_text_part(parts.BLANK))
    return {"role": "model", "parts": said}


def _text_part(text: str) -> Json:
    return {"text": text}


def _image_part(image: Image) -> Json:
    return {"inlineData": {"mimeType": image.media_type, "data": in_base64(image)}}


def _call_part(call: ToolCall) -> Json:
    return {"functionCall": given({"id": call.id or None, "name": call.name, "args": arguments_object(call)})}


def _result_part(result: Message, name: str) -> Json:
    response = {"id": result.tool_call_id or None, "name": name, "response": {"output": parts.text_of(result)}}
    return {"functionResponse": given(response)}


def _with_delay(fault: Fault) -> Fault:
    """Gemini names the wait in the body."""
    delay = _RETRY_DELAY.search(fault.detail)
    if not delay or fault.retry_after is not None:
        return fault
    wait = float(delay[1])
    kind = "quota" if fault.kind == "throttled" and wait > LONGEST_WAIT else fault.kind
    return Fault(kind, fault.detail, wait, fault.billed)


class GoogleReader(parts.PartsReader):
    def __init__(self, cap: int | None) -> None:
        super().__init__(cap)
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
        counts = event.get("usageMetadata", {})
        if self.finish and self._earlier and (usage := _usage(counts)):  # earlier counts are only those so far
            self.usage = total([self._earlier, usage])
        self.unseen_output |= bool(counts.get("candidatesTokenCount") or counts.get("thoughtsTokenCount"))

    def go_on(self) -> bytes | None:
        """The token for the next request, if the reply is unfinished and has not reached its cap."""
        if self.finish != "CONTINUATION":
            return None
        at_cap = self.cap and self.usage and self.usage.output >= self.cap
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
        signed = {"thoughtSignature": base64.b64encode(signature).decode()} if signature else {}
        last = self._parts[-1] if self._parts else {}
        if call := part.get("functionCall"):
            self._parts.append(self.keep_call(call.get("id"), call.get("name"), call.get("args")) | signed)
        elif signed:
            self._parts.append(given({"text": text, "thought": thought}) | signed)
        elif "text" in last and "thoughtSignature" not in last and last.get("thought") == thought:
            last["text"] += text
        elif text:
            self._parts.append(given({"text": text, "thought": thought}))

    def fragment(self) -> str:
        return "".join(part.get("text", "") for part in self._parts if "thought" not in part)

    def outcome(self) -> Outcome | None:
        return Outcome.REFUSED if self._blocked else super().outcome()

    def parts(self) -> list[Json]:
        kept = [part | self._kept_text(part) if "text" in part else part for part in self._parts]
        return kept if any(part.keys() != {"text"} for part in kept) else []

    def _kept_text(self, part: Json) -> Json:
        return {"text": self.keep("reasoning" if "thought" in part else "content", part["text"])}


def _usage(counts: Any) -> Usage | None:
    """Thoughts are counted apart from candidates, but not by every server, so the total decides."""
    prompt, in_all = tokens(counts, "promptTokenCount"), tokens(counts, "totalTokenCount")
    if not prompt:
        return None
    # Gemini leaves out a count of zero.
    said, thoughts = tokens(counts, "candidatesTokenCount") or 0, tokens(counts, "thoughtsTokenCount") or 0
    output = in_all - prompt if in_all and in_all - prompt >= max(said, thoughts) else said + thoughts
    return Usage(prompt, output, tokens(counts, "cachedContentTokenCount") or 0, reasoning=thoughts)
