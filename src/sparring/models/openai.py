"""OpenAI's Responses API, with no state kept on the server."""

import re
from typing import TYPE_CHECKING, ClassVar

from sparring.models import parts, sdk
from sparring.models.batches import Batches
from sparring.models.chat_reply import read_usage
from sparring.models.faults import Fault, classify
from sparring.models.openai_batches import OpenAIBatches
from sparring.models.openai_style import Json, arguments_json, data_url, given, tool_dict
from sparring.models.provider import API_SETTINGS, OTHER_MODEL
from sparring.models.reply_reader import tokens
from sparring.models.streams import read_events
from sparring.models.types import Image, Message, Outcome, Request, Tool, ToolCall

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_NEVER_REASONS = re.compile(r"gpt-[34]|-chat")  # these may refuse a request for encrypted reasoning
_FIRST_TO_BILL_CACHE_WRITES = (5, 6)  # earlier models refuse prompt_cache_options
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class OpenAI(sdk.SdkModel["AsyncOpenAI"]):
    """`openai/MODEL`."""

    settings = API_SETTINGS | {"batch"}
    default_key_env = "OPENAI_API_KEY"
    default_url = "https://api.openai.com/v1"
    url_env = "OPENAI_BASE_URL"
    price_list = "openai"
    own_options = ("model", "input", "stream", "store", "include", "background", "max_output_tokens")
    refused_options: ClassVar = {
        **dict.fromkeys(("previous_response_id", "conversation", "prompt", "instructions"), sdk.WHOLE_PROMPT),
        **dict.fromkeys(("truncation", "context_management"), sdk.WHOLE_PROMPT),
        "models": OTHER_MODEL,
        "tools": sdk.NO_TOOLS,
    }

    def fields(self, request: Request) -> Json:
        spec = self.spec
        fields = {
            "model": spec.remote_name,
            "input": [item for message in request.messages for item in _items(message)],
            "tools": list(map(_tool, request.tools)) or None,
            "store": False,
            "include": None if _NEVER_REASONS.search(spec.remote_name) else ["reasoning.encrypted_content"],
            "max_output_tokens": request.max_tokens,
            "temperature": spec.temperature,
            "top_p": spec.top_p,
            "reasoning": {"effort": spec.reasoning_effort} if spec.reasoning_effort else None,
        }
        return given(fields | self._caching(request))

    def _caching(self, request: Request) -> Json:
        if "prompt_cache_key" in self.spec.options or "prompt_cache_options" in self.spec.options:
            return {}
        if parts.worth_caching(request):
            return {"prompt_cache_key": request.conversation or None}
        version = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", self.spec.remote_name)
        if version and (int(version[1]), int(version[2] or 0)) >= _FIRST_TO_BILL_CACHE_WRITES:
            return {"prompt_cache_options": {"mode": "explicit"}}  # with no breakpoint, nothing is written
        return {}

    def open(self, key: str) -> "AsyncOpenAI":
        import openai

        http = openai.DefaultAsyncHttpxClient(**self.http_settings(type(openai.DEFAULT_CONNECTION_LIMITS)))
        url = self.url.removesuffix("/responses")
        client = openai.AsyncOpenAI(api_key=key, base_url=url, max_retries=0, timeout=None, http_client=http)
        _ = client.responses.with_streaming_response  # imported on first use
        return client

    def reader(self, cap: int | None) -> parts.PartsReader:
        return OpenAIReader(cap)

    async def send(self, client: "AsyncOpenAI", body: Json, headers: dict[str, str], reader: parts.PartsReader) -> None:
        # As extra_body, fields reach the wire whether or not this version of the SDK knows them.
        create = client.responses.with_streaming_response.create
        async with create(model=body["model"], input=[], stream=True, extra_body=body, extra_headers=headers) as sent:
            await read_events(sent.iter_bytes(), reader.add)

    def batches(self) -> Batches:
        return OpenAIBatches(self)


def _tool(tool: Tool) -> Json:
    """Unless told otherwise, the API would make every optional argument required."""
    return {"type": "function", **tool_dict(tool)["function"], "strict": False}


def _items(message: Message) -> list[Json]:
    if message.role == "assistant":
        return parts.replayed(message, _assistant_item, _call_item)
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": parts.text_of(message)}]
    content = parts.user_parts(message, _input_text, _input_image) if message.images else parts.text_of(message)
    return [{"role": message.role, "content": content}]


def _input_text(text: str) -> Json:
    return {"type": "input_text", "text": text}


def _input_image(image: Image) -> Json:
    return {"type": "input_image", "image_url": data_url(image), "detail": "auto"}


def _call_item(call: ToolCall) -> Json:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments_json(call)}


def _assistant_item(text: str) -> Json:
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "role": "assistant", "status": "completed", "content": content}


class OpenAIReader(parts.PartsReader):
    def __init__(self, cap: int | None) -> None:
        super().__init__(cap)
        self._deltas: list[str] = []
        self._output: list[Json] = []

    def add(self, event: Json) -> None:
        kind = event.get("type") or ""
        self.served = str((event.get("response") or event).get("model") or self.served)
        if kind in _LAST_EVENTS:
            self._end(event["response"], kind.removeprefix("response."))
        elif "output" in event and not kind:
            self._end(event, "")
        elif kind == "error" or event.get("error"):
            raise classify(200, event)
        elif kind == "response.output_text.delta":
            self._deltas.append(str(event["delta"]))
        elif kind == "response.output_item.done":
            self._output.append(event["item"])
        self.begun |= kind.startswith("response.output") or kind.endswith(".delta")

    def _end(self, response: Json, implied_status: str) -> None:
        status = response.get("status") or implied_status
        self.usage = read_usage(response.get("usage"), "input_tokens", "output_tokens")
        # Some servers leave out of the last event what they have streamed.
        self._output = response.get("output") or self._output
        self.begun |= bool(self._output)
        counted = tokens(response, "usage", "output_tokens")
        self.unseen_output = bool(counted) or any(item["type"] != "message" for item in self._output)
        if self._deltas and not self._contents():
            self._output.append(_assistant_item(self.fragment()))
        if response.get("error"):
            raise classify(200, {"error": response["error"]})
        if status in ("failed", "cancelled", "queued", "in_progress"):
            raise Fault("transient", f"the server left the response {status}", billed=True)
        self.finish = str((response.get("incomplete_details") or {}).get("reason") or status)

    def _contents(self) -> list[Json]:
        return [part for item in self._output if item["type"] == "message" for part in item.get("content") or []]

    def fragment(self) -> str:
        return "".join(self._deltas)

    def outcome(self) -> Outcome | None:
        if any(part["type"] == "refusal" for part in self._contents()):
            return Outcome.REFUSED
        # llama.cpp and some releases of vLLM call a reply completed although the cap cut it off.
        at_cap = self.usage and self.cap and self.usage.output >= self.cap
        cut = at_cap or any(item.get("status") == "incomplete" for item in self._output)
        return Outcome.TRUNCATED if cut and self.finish in ("completed", "incomplete") else super().outcome()

    def parts(self) -> list[Json]:
        items = [self._kept(item) for item in self._output]
        # The API refuses reasoning that no message or call follows, and the id of either without its reasoning.
        spoken = [index for index, item in enumerate(self._output) if _speaks(item)]
        items = items[: spoken[-1] + 1] if spoken else []
        if all(map(_self_contained, items)):
            return items
        return [given(items[index] | {"id": None}) for index in spoken]

    def _kept(self, item: Json) -> Json:
        item = given(item)
        if item["type"] == "reasoning":
            item.setdefault("summary", [])
            for name in ("summary", "content"):
                if name in item:
                    item[name] = [part | {"text": self.keep("reasoning", part["text"], "\n\n")} for part in item[name]]
        elif item["type"] == "message":
            item["content"] = [self._kept_text(part, not n) for n, part in enumerate(item.get("content", []))]
            item.setdefault("role", "assistant")
        elif item["type"] == "function_call":
            item |= self.keep_call(item.pop("call_id", None), item.pop("name", None), item.pop("arguments", None))
        return item

    def _kept_text(self, part: Json, opens_message: bool) -> Json:
        name = "refusal" if part["type"] == "refusal" else "text"
        return given(part) | {name: self.keep("content", part[name], "\n\n" if opens_message else "")}


def _speaks(item: Json) -> bool:
    """Whether an item is a tool call, or a message with text."""
    texts = (part.get("text") or part.get("refusal") or "" for part in item.get("content") or [])
    return item["type"] == "function_call" or (item["type"] == "message" and any(map(str.strip, texts)))


def _self_contained(item: Json) -> bool:
    """With nothing stored, the server cannot look an item up by its id."""
    has_content = item.get("encrypted_content") or item.get("content")
    return item["type"] == "function_call" or (item["type"] in ("message", "reasoning") and bool(has_content))
