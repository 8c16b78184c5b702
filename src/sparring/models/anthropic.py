"""Anthropic's Messages API."""

import json
import re
from typing import TYPE_CHECKING, ClassVar

from sparring.models import parts, sdk
from sparring.models.anthropic_batches import AnthropicBatches
from sparring.models.batches import Batches
from sparring.models.caps import DEFAULT_CAP
from sparring.models.faults import classify
from sparring.models.finishes import outcome_of
from sparring.models.openai_style import Json, arguments_object, given, in_base64
from sparring.models.provider import API_SETTINGS, OTHER_MODEL
from sparring.models.reply_reader import tokens
from sparring.models.streams import read_events
from sparring.models.types import Image, Message, Outcome, Request, Tool, ToolCall, Usage
from sparring.text import well_formed

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

# Later versions of the API refuse these settings, even for the models that honour them.
_SAMPLING, _VERSION_WITH_SAMPLING = {"temperature", "top_p", "top_k"}, "2023-06-01"
_RELEASE = re.compile(r"claude-(?:([a-z]+)-)?(\d)(?:[-.](\d{1,2}))?(?!\d)(?:-(opus|sonnet|haiku))?")
_FIRST_ADAPTIVE = (4, 6)  # earlier models think only within a budget of tokens
_BUDGETS = {"minimal": 1024, "low": 4096, "medium": 16_000, "high": 32_000, "xhigh": 48_000, "max": 48_000}
_FREE_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")  # by category, if nothing was generated


class Anthropic(sdk.SdkModel["AsyncAnthropic"]):
    """`anthropic/MODEL`. `reasoning_effort` is a level, a number of thinking tokens, or `none`."""

    settings = API_SETTINGS | {"batch"}
    default_key_env = "ANTHROPIC_API_KEY"
    default_url = "https://api.anthropic.com"
    url_env = "ANTHROPIC_BASE_URL"
    price_list = "anthropic"
    own_options = ("model", "messages", "system", "stream", "max_tokens", "cache_control")
    refused_options: ClassVar = {
        **dict.fromkeys(("fallbacks", "models"), OTHER_MODEL),
        **dict.fromkeys(("context_management", "compaction", "thread"), sdk.WHOLE_PROMPT),
        **dict.fromkeys(("tools", "mcp_servers"), sdk.NO_TOOLS),
    }

    def fields(self, request: Request) -> Json:
        spec, cap = self.spec, request.max_tokens or DEFAULT_CAP
        system = [_text_block(text)] if (text := parts.system_text(request)) else []
        tools, messages = list(map(_tool, request.tools)), list(map(_turn, parts.turns(request)))
        if parts.worth_caching(request):
            # What comes before the messages has a mark of its own, so that other conversations can read it too.
            for block in (tools + system)[-1:] + [message["content"][-1] for message in messages[-1:]]:
                block["cache_control"] = {"type": "ephemeral"}
        fields = {
            "model": spec.remote_name,
            "system": system or None,
            "messages": messages,
            "tools": tools or None,
            "max_tokens": cap,
            "temperature": spec.temperature,
            "top_p": spec.top_p,
        }
        return given(fields | self._thinking(cap))

    def _thinking(self, cap: int) -> Json:
        """The effort, in the form that this model takes. The API names the cause where it takes none."""
        effort, (line, version) = self.spec.reasoning_effort, _release(self.spec.remote_name)
        if not effort:
            return {}
        if effort == "none":
            return {"thinking": {"type": "between_tools" if (line, version) == ("sonnet", (5, 5)) else "disabled"}}
        if effort.isdecimal():
            return {"thinking": {"type": "enabled", "budget_tokens": int(effort)}}
        # Some models think only when asked to. The options may ask in another way.
        own = self.spec.options.get("thinking")
        asked = isinstance(own, dict) and "type" in own
        if version >= _FIRST_ADAPTIVE or effort not in _BUDGETS:
            return {"output_config": {"effort": effort}, "thinking": None if asked else {"type": "adaptive"}}
        budget = max(_BUDGETS["minimal"], min(_BUDGETS[effort], cap * 3 // 4))  # the answer needs room too
        return {
            "output_config": {"effort": effort} if (line, version) == ("opus", (4, 5)) else None,
            "thinking": None if asked else {"type": "enabled", "budget_tokens": budget},
        }

    def open(self, key: str) -> "AsyncAnthropic":
        import anthropic

        http = anthropic.DefaultAsyncHttpxClient(**self.http_settings(type(anthropic.DEFAULT_CONNECTION_LIMITS)))
        url = self.url.removesuffix("/v1/messages").removesuffix("/v1")
        client = anthropic.AsyncAnthropic(api_key=key, base_url=url, max_retries=0, timeout=None, http_client=http)
        client.auth_token = None  # older SDKs would also send ANTHROPIC_AUTH_TOKEN
        _ = client.messages.with_streaming_response  # imported on first use
        return client

    def reader(self, cap: int | None) -> parts.PartsReader:
        return AnthropicReader(cap)

    async def send(
        self, client: "AsyncAnthropic", body: Json, headers: dict[str, str], reader: parts.PartsReader
    ) -> None:
        # As extra_body, fields reach the wire whether or not this version of the SDK knows them.
        async with client.messages.with_streaming_response.create(
            model=body["model"],
            max_tokens=body["max_tokens"],
            messages=[],
            stream=True,
            extra_body=body,
            extra_headers=headers | _version(body),
        ) as sent:
            await read_events(sent.iter_bytes(), reader.add)

    def batches(self) -> Batches:
        return AnthropicBatches(self, _version)


def _release(name: str) -> tuple[str, tuple[int, int]]:
    """The line and version in a model's name. A name that gives none is taken for a recent model's."""
    found = _RELEASE.search(name.lower())
    return (found[1] or found[4], (int(found[2]), int(found[3] or 0))) if found else ("", _FIRST_ADAPTIVE)


def _version(body: Json) -> dict[str, str]:
    return {"anthropic-version": _VERSION_WITH_SAMPLING} if _SAMPLING & body.keys() else {}


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def _image_block(image: Image) -> Json:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": in_base64(image)}}


def _call_block(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call)}


def _tool(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": {"type": "object"} | tool.parameters}


def _turn(messages: list[Message]) -> Json:
    message = messages[0]
    if message.role == "user":
        return {"role": "user", "content": parts.user_parts(message, _text_block, _image_block)}
    if message.role == "tool":
        results = [
            {"type": "tool_result", "tool_use_id": m.tool_call_id, "content": parts.text_of(m)} for m in messages
        ]
        return {"role": "user", "content": results}
    # The API refuses blank text, a message with no blocks, and one that ends in thinking.
    blocks = parts.replayed(message, _text_block, _call_block)
    if not message.content.strip():
        blocks = [block for block in blocks if block["type"] != "text"]
    if not (message.tool_calls or (blocks and blocks[-1]["type"] == "text")):
        blocks.append(_text_block(parts.BLANK))
    return {"role": "assistant", "content": blocks}


class AnthropicReader(parts.PartsReader):
    def __init__(self, cap: int | None) -> None:
        super().__init__(cap)
        self._blocks: dict[int, Json] = {}
        self._counts: Json = {}

    def add(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "error" or event.get("error"):
            raise classify(200, event)
        if kind == "message_start":
            self._start(event["message"])
            self._counts.pop("output_tokens", None)  # only the count so far
        elif kind == "content_block_start":
            self._blocks[event.get("index", 0)] = given(event["content_block"])
        elif kind == "content_block_delta":
            self._extend(event.get("index", 0), event["delta"])
        elif kind == "message_delta":
            self._end(event.get("delta") or {}, event.get("usage"))
        elif "content" in event:
            self._start(event)
            self._end(event, event.get("usage"))
        self.begun |= bool(self._blocks)

    def _start(self, message: Json) -> None:
        self.begun, self.served = True, str(message.get("model") or "")
        self._blocks = dict(enumerate(map(given, message.get("content") or [])))
        self._counts = given(message.get("usage") or {})

    def _extend(self, index: int, delta: Json) -> None:
        name = delta["type"].removesuffix("_delta")
        if name in ("text", "thinking", "signature"):
            block = self._blocks.setdefault(index, {"type": "text" if name == "text" else "thinking"})
            block[name] = block.get(name, "") + delta[name]
        elif name == "input_json":
            block = self._blocks.setdefault(index, {"type": "tool_use"})
            block["partial_json"] = block.get("partial_json", "") + delta["partial_json"]

    def _end(self, ending: Json, counts: Json | None) -> None:
        self._counts |= given(counts or {})
        self.finish = str(ending.get("stop_reason") or self.finish)
        self.usage = _usage(self._counts) if self.finish else None
        self.unseen_output = bool(tokens(self._counts, "output_tokens")) or any(map(_is_unseen, self._blocks.values()))
        if ending.get("stop_details"):
            self.detail = json.dumps(ending["stop_details"])
        if ending.get("stop_reason") == "refusal":
            began = any(_is_unseen(b) or b.get("text") or b.get("thinking") for b in self._blocks.values())
            self.billed = began or (ending.get("stop_details") or {}).get("category") not in _FREE_REFUSALS

    def fragment(self) -> str:
        return "".join(str(block.get("text", "")) for block in self._blocks.values())

    def parts(self) -> list[Json]:
        blocks = []
        for block in self._blocks.values():
            if block["type"] == "text" and block.get("text"):
                blocks.append({"type": "text", "text": self.keep("content", block["text"])})
            elif block["type"] == "tool_use":
                arguments = block.get("partial_json") or block.get("input")
                blocks.append({"type": "tool_use"} | self.keep_call(block.get("id"), block.get("name"), arguments))
            elif block["type"] == "redacted_thinking":
                blocks.append(block)
            elif block["type"] == "thinking":
                text = block.get("thinking", "")
                kept = {"signature": ""} | block | {"thinking": self.keep("reasoning", text, "\n\n")}
                # Local servers sign nothing. Elsewhere a block that was cut off, or must be mended, is refused.
                finished = kept["signature"] or outcome_of(self.finish, has_calls=True) == Outcome.ANSWERED
                if finished and "\ufffd" not in well_formed(text.replace("\ufffd", "")):
                    blocks.append(kept)
        return blocks if any(block["type"] != "text" for block in blocks) else []


def _is_unseen(block: Json) -> bool:
    return block.get("type") not in ("text", "thinking") or bool(block.get("signature"))


def _usage(counts: Json) -> Usage | None:
    fresh, output = tokens(counts, "input_tokens"), tokens(counts, "output_tokens")
    cached = tokens(counts, "cache_read_input_tokens") or 0
    written = tokens(counts, "cache_creation_input_tokens") or 0
    if fresh is None or output is None or not fresh + cached + written:
        return None
    reasoning = tokens(counts, "output_tokens_details", "thinking_tokens") or 0
    return Usage(fresh + cached + written, output, cached, written, reasoning)
