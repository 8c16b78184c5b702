"""One exchange with an image and two parallel tool calls, as each provider's API documents it."""

import base64
import json
from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web

from sparring.models.types import Image, Message, Tool
from tests.models import test_anthropic as claude
from tests.models import test_google as gemini
from tests.models import test_ollama as ollama
from tests.models import test_openai as gpt
from tests.models.test_chat import whole
from tests.support.sdks import stream
from tests.support.server import delta, events, streamed

# One red pixel. Its base64 holds no + or /, so it reads the same in the alphabet that Google's SDK writes.
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
IMAGE, URL = Image("image/png", base64.b64decode(PIXEL), 1, 1), f"data:image/png;base64,{PIXEL}"
SCHEMA = {
    "type": "object",
    "properties": {"city_name": {"type": "string"}, "inDays": {"type": ["integer", "null"]}},
    "required": ["city_name"],
}
FUNCTION = {"name": "weather", "description": "The forecast.", "parameters": SCHEMA}
TOOLS = (Tool(**FUNCTION),)
QUESTION = [Message("user", "Where is it warmer?", images=(IMAGE,))]
ARGUMENTS = {"a": {"city_name": "Tromsø", "inDays": None}, "b": {"city_name": "Rome"}}
TEXTS = {key: json.dumps(arguments, ensure_ascii=False) for key, arguments in ARGUMENTS.items()}
RESULTS = {"a": "2 degrees", "b": "19 degrees"}


class Wire(NamedTuple):
    """`streamed` and `whole` make the reply that calls the tool twice, and `answer` the one that says "Rome".

    `tools` and `history` are what the second request must hold, the latter under the key `field`.
    """

    model: str
    streamed: Callable
    whole: Callable
    answer: Callable
    tools: list
    history: list
    field: str = "messages"


def piece(index=None, call_id=None, name=None, arguments="", **fields):
    """A chunk of a streamed Chat Completions call."""
    call = {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}, **fields}
    return delta(tool_calls=[call])


def chat_call(key):
    return {"id": key, "type": "function", "function": {"name": "weather", "arguments": TEXTS[key]}}


def chat_wire(model, **beside):
    """`beside` is the reasoning that comes with the calls, and must go back with them."""
    calls = [chat_call("a"), chat_call("b")]
    pieces = [
        *(piece(0, "a", "weather"), piece(0, arguments=TEXTS["a"][:9]), piece(1, "b", "weather", TEXTS["b"][:4])),
        *(piece(0, arguments=TEXTS["a"][9:]), piece(1, arguments=TEXTS["b"][4:])),
    ]
    asked = [{"type": "image_url", "image_url": {"url": URL}}, {"type": "text", "text": "Where is it warmer?"}]
    return Wire(
        model,
        lambda: events(delta(role="assistant", content=None, **beside), *pieces, delta("tool_calls"), "[DONE]"),
        lambda: whole("tool_calls", content=None, tool_calls=calls, **beside),
        lambda: streamed("Rome"),
        [{"type": "function", "function": FUNCTION}],
        [
            {"role": "user", "content": asked},
            {"role": "assistant", "content": "", "tool_calls": calls, **beside},
            *({"role": "tool", "content": result, "tool_call_id": key} for key, result in RESULTS.items()),
        ],
    )


def ollama_wire():
    calls = [{"id": key, "function": {"name": "weather", "arguments": given}} for key, given in ARGUMENTS.items()]
    return Wire(
        "ollama/m",
        lambda: ollama.lines(
            ollama.piece(thinking="Look."), *(ollama.piece(tool_calls=[c]) for c in calls), ollama.done()
        ),
        lambda: ollama.lines(ollama.done() | {"message": ollama.piece(thinking="Look.", tool_calls=calls)["message"]}),
        lambda: ollama.lines(ollama.piece("Rome"), ollama.done()),
        [{"type": "function", "function": FUNCTION}],
        [
            {"role": "user", "content": "Where is it warmer?", "images": [PIXEL]},
            {
                "role": "assistant",
                "content": "",
                "thinking": "Look.",
                "tool_calls": [c | {"type": "function"} for c in calls],
            },
            *(
                {"role": "tool", "content": r, "tool_call_id": key, "tool_name": "weather"}
                for key, r in RESULTS.items()
            ),
        ],
    )


def gpt_call(key, arguments):
    return {"type": "function_call", "id": f"fc_{key}", "call_id": key, "name": "weather", "arguments": arguments}


def openai_wire():
    output = [gpt.thought("Look."), *(gpt_call(key, text) for key, text in TEXTS.items())]
    asked = [
        {"type": "input_image", "image_url": URL, "detail": "auto"},
        {"type": "input_text", "text": "Where is it warmer?"},
    ]
    results = [{"type": "function_call_output", "call_id": key, "output": result} for key, result in RESULTS.items()]
    return Wire(
        "openai/gpt-5.4",
        lambda: gpt.streamed(*output),
        lambda: web.json_response(gpt.response(*output)),
        lambda: gpt.streamed(gpt.said("Rome")),
        [{"type": "function", **FUNCTION, "strict": False}],
        [{"role": "user", "content": asked}, *output, *results],
        "input",
    )


def claude_calls(texts, stop="tool_use"):
    """A stream of signed thinking, and then calls whose arguments come in two pieces."""
    sent = [claude.START, *claude.block_events(0, claude.thought("Look."))]
    for index, (key, text) in enumerate(texts.items(), 1):
        block = {"type": "tool_use", "id": key, "name": "weather", "input": {}}
        sent.append({"type": "content_block_start", "index": index, "content_block": block})
        for half in (text[:5], text[5:]):
            more = {"type": "input_json_delta", "partial_json": half}
            sent.append({"type": "content_block_delta", "index": index, "delta": more})
    return stream(*sent, {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}})


def anthropic_wire():
    calls = [{"type": "tool_use", "id": key, "name": "weather", "input": given} for key, given in ARGUMENTS.items()]
    blocks = [claude.thought("Look."), *calls]
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
    first, second = ({"type": "tool_result", "tool_use_id": key, "content": result} for key, result in RESULTS.items())
    return Wire(
        claude.MODEL,
        lambda: claude_calls(TEXTS),
        lambda: web.json_response({"content": blocks, "stop_reason": "tool_use", "usage": claude.COUNTS}),
        lambda: claude.streamed(claude.said("Rome")),
        [{"name": "weather", "description": "The forecast.", "input_schema": SCHEMA} | claude.CACHED],
        [
            {"role": "user", "content": [image, claude.said("Where is it warmer?")]},
            {"role": "assistant", "content": blocks},
            {"role": "user", "content": [first, second | claude.CACHED]},
        ],
    )


def google_wire():
    calls = [{"functionCall": {"id": key, "name": "weather", "args": given}} for key, given in ARGUMENTS.items()]
    parts = [calls[0] | {"thoughtSignature": "c2lnbmVk"}, calls[1]]  # only the first of parallel calls is signed
    results = [{"id": key, "name": "weather", "response": {"output": result}} for key, result in RESULTS.items()]
    image = {"inlineData": {"mimeType": "image/png", "data": PIXEL}}
    return Wire(
        gemini.MODEL,
        lambda: gemini.streamed(*parts, gemini.said("")),
        lambda: stream(gemini.chunk(*parts, finish="STOP", counts=gemini.COUNTS)),
        lambda: gemini.streamed(gemini.said("Rome")),
        [
            {
                "functionDeclarations": [
                    {"name": "weather", "description": "The forecast.", "parametersJsonSchema": SCHEMA}
                ]
            }
        ],
        [
            {"role": "user", "parts": [image, {"text": "Where is it warmer?"}]},
            {"role": "model", "parts": parts},
            {"role": "user", "parts": [{"functionResponse": result} for result in results]},
        ],
        "contents",
    )


WIRES = {
    "chat": chat_wire("chat/m"),
    "deepseek": chat_wire("deepseek/m", reasoning_content="Look."),
    "openrouter": chat_wire(
        "openrouter/a/b", reasoning_details=[{"type": "reasoning.encrypted", "id": "a", "data": "x"}]
    ),
    "ollama": ollama_wire(),
    "openai": openai_wire(),
    "anthropic": anthropic_wire(),
    "google": google_wire(),
}
