"""Images, tools, tool calls and their results on each provider's wire."""

import contextlib
import json
import sys

import pytest

import sparring
from sparring.engine.players import Player
from sparring.models.batches import Submission
from sparring.models.faults import Fault
from sparring.models.local_tools import with_tool_calls
from sparring.models.provider import PROVIDERS, RunInfo, connect
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Request, ToolCall
from tests.models import test_anthropic as claude
from tests.models import test_google as gemini
from tests.models import test_ollama as ollama
from tests.models import test_openai as gpt
from tests.models.test_chat import whole
from tests.support import batches
from tests.support.sdks import Api, exchange, opened
from tests.support.server import delta, events, failure, streamed
from tests.support.wires import (
    ARGUMENTS,
    FUNCTION,
    IMAGE,
    QUESTION,
    RESULTS,
    TEXTS,
    TOOLS,
    WIRES,
    chat_call,
    claude_calls,
    gpt_call,
    piece,
)

BROKEN = '{"city_name": Ro'


@contextlib.asynccontextmanager
async def conversation(provider, *responses, tools=TOOLS, **settings):
    """A function that makes the engine's attempt at the messages after the question, and the requests so far."""
    with Api(*responses) as server:
        async with opened(WIRES[provider].model, server, **settings) as model:
            player = Player(model.spec, model, False, Secrets())

            async def attempt(*messages):
                return await player.attempt(Request("play", [*QUESTION, *messages], player.cap, tools=tools), 1, str)

            yield attempt, server.asked


def results_of(message):
    return [Message("tool", RESULTS.get(call.id, "done"), tool_call_id=call.id) for call in message.tool_calls]


async def second_turn(provider, response, **settings):
    """The reply that a response comes to, and the history in the request that goes on from it."""
    async with conversation(provider, response, WIRES[provider].answer(), **settings) as (attempt, asked):
        reply = (await attempt()).reply
        await attempt(reply.message, *(results_of(reply.message) or [Message("user", "Go on.")]))
    return reply, asked[1].body[WIRES[provider].field]


@pytest.mark.parametrize("form", ["streamed", "whole"])
@pytest.mark.parametrize("provider", WIRES)
async def test_an_image_and_parallel_calls_make_the_round_trip(provider, form):
    wire = WIRES[provider]
    with Api(getattr(wire, form)(), wire.answer()) as server:
        async with opened(wire.model, server) as model:
            first = await model.complete(Request("play", QUESTION, tools=TOOLS))
            history = [*QUESTION, first.message, *results_of(first.message)]
            second = await model.complete(Request("play", history, tools=TOOLS))
    calls = [(call.id, call.name, call.arguments) for call in first.message.tool_calls]
    assert (first.outcome, calls) == (Outcome.ANSWERED, [(key, "weather", given) for key, given in ARGUMENTS.items()])
    assert server.asked[1].body["tools"] == wire.tools
    assert server.asked[1].body[wire.field] == wire.history
    assert (second.message.content, second.message.tool_calls) == ("Rome", ())


@pytest.mark.parametrize("provider", WIRES)
def test_a_protocol_makes_the_round_trip_and_a_rerun_buys_nothing(provider, tmp_path, no_page):
    wire = WIRES[provider]

    @sparring.protocol
    async def forecast(run):
        chat = run.scope("m").chat("m", stage="ask", tools=[{"type": "function", "function": FUNCTION}])
        reply = await chat.say(QUESTION[0].content, images=[IMAGE.data])
        asked = {call.id: call.arguments for call in reply.tool_calls}
        reply = await chat.give({call.id: RESULTS[call.id] for call in reply.tool_calls})
        await chat.score("right", asked == ARGUMENTS and reply.text == "Rome", item="warmer")

    with Api(wire.answer(), wire.streamed(), wire.answer()) as server:  # the first is for the preflight call
        config = {"models": {"m": {"model": wire.model, "base_url": server.url, "retries": 0}}}
        results = [sparring.run(forecast, config, out=tmp_path / "run") for _ in range(2)]
    assert [result["outcomes"]["m"]["answered"] for result in results] == [2, 2]
    assert sparring.read_results(tmp_path / "run").where("right").estimate().value == 1
    assert (len(server.asked), server.asked[2].body["tools"]) == (3, wire.tools)
    assert server.asked[2].body[wire.field] == wire.history


def test_which_providers_take_tools_and_images():
    takes = {name: PROVIDERS.load(name) for name in (*WIRES, "command", "local", "agent", "baseline")}
    assert [name for name, model in takes.items() if not model.takes_tools] == ["agent"]
    assert [name for name, model in takes.items() if not model.takes_images] == ["local", "agent"]


A, B = TEXTS.values()
PIECES = {
    "no index": [piece(None, "a", "weather", A[:3]), piece(arguments=A[3:]), piece(None, "b", "weather", B)],
    "one index for all": [piece(0, "a", "weather", A), piece(0, "b", "weather"), piece(0, arguments=B)],
    "no index and no id": [piece(name="weather", arguments=A), piece(name="weather", arguments=B)],
    "one id for all": [piece(0, "x", "weather", A), piece(1, "x", "weather", B)],
    "objects": [piece(0, None, "weather", ARGUMENTS["a"]), piece(1, None, "weather", ARGUMENTS["b"])],
    "the name in pieces": [piece(0, "a", "wea"), piece(0, None, "ther", A), piece(1, "b", "weather", B)],
    "the name in every piece": [
        *(piece(0, "a", "weather", text) for text in ("", A[:3], A[3:], "")),
        piece(1, "b", "weather", B),
    ],
    "an empty piece": [piece(0, "a", "weather", A), piece(1, "b", "weather", B), piece(2)],
    "a call sent twice": [piece(0, "a", "weather", A), piece(0, "a", "weather", A), piece(1, "b", "weather", B)],
}


@pytest.mark.parametrize("case", PIECES)
async def test_calls_are_read_however_a_server_streams_them(case):
    reply, history = await second_turn("chat", events(*PIECES[case], delta("stop")))
    calls = reply.message.tool_calls
    assert (reply.outcome, [(call.name, call.text) for call in calls]) == ("answered", [("weather", A), ("weather", B)])
    ids = [call["id"] for call in history[1]["tool_calls"]]
    assert len(set(filter(None, ids))) == 2 and ids == [result["tool_call_id"] for result in history[2:]]


async def test_calls_without_ids_get_new_ones_in_every_turn():
    call = {"functionCall": {"name": "weather"}}
    async with conversation("google", gemini.streamed(call, call), gemini.streamed(call)) as (attempt, asked):
        first = (await attempt()).reply.message
        second = (await attempt(first, *results_of(first))).reply.message
    assert len({call.id for call in first.tool_calls + second.tool_calls}) == 3
    assert (second.tool_calls[0].arguments, second.tool_calls[0].error) == ({}, "")
    _, calls, results = (content["parts"] for content in asked[1].body["contents"])
    assert [part["functionCall"]["id"] for part in calls] == [part["functionResponse"]["id"] for part in results]


@pytest.mark.parametrize(
    ("provider", "response", "replayed"),
    [
        (
            "chat",
            lambda: events(piece(0, "a", "weather", BROKEN), delta("tool_calls")),
            lambda history: json.loads(history[1]["tool_calls"][0]["function"]["arguments"]),
        ),
        (
            "ollama",
            lambda: ollama.lines(
                ollama.piece(tool_calls=[{"function": {"name": "weather", "arguments": BROKEN}}]), ollama.done()
            ),
            lambda history: history[1]["tool_calls"][0]["function"]["arguments"],
        ),
        ("openai", lambda: gpt.streamed(gpt_call("a", BROKEN)), lambda history: json.loads(history[1]["arguments"])),
        ("anthropic", lambda: claude_calls({"a": BROKEN}), lambda history: history[1]["content"][1]["input"]),
    ],
)
async def test_invalid_arguments_are_kept_as_text_and_go_back_as_an_object(provider, response, replayed):
    reply, history = await second_turn(provider, response())
    (call,) = reply.message.tool_calls
    assert (reply.outcome, call.text, "not a valid JSON object" in call.error) == (Outcome.ANSWERED, BROKEN, True)
    assert replayed(history) == {"invalid_json": BROKEN}


def counted(output):
    return {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": output}}


@pytest.mark.parametrize(
    ("provider", "response"),
    [
        ("chat", lambda: events(piece(0, "a", "weather", BROKEN), delta("length"))),
        ("chat", lambda: events(piece(0, "a", "weather", BROKEN), delta("tool_calls"), counted(256))),
        (
            "openai",
            lambda: gpt.streamed(gpt.thought(), gpt_call("a", BROKEN), status="incomplete", reason="max_output_tokens"),
        ),
        ("anthropic", lambda: claude_calls({"a": BROKEN}, stop="max_tokens")),
        ("google", lambda: gemini.streamed({"functionCall": {"name": "weather"}}, finish="MAX_TOKENS")),
    ],
)
async def test_a_call_that_the_cap_cut_off_is_not_run_and_not_sent_back(provider, response):
    reply, history = await second_turn(provider, response(), max_tokens=256)
    assert (reply.outcome, reply.message.tool_calls, "weather(" in reply.detail) == (Outcome.TRUNCATED, (), True)
    assert "weather" not in json.dumps(history) and len(history) == 3


async def test_a_whole_call_that_fills_the_cap_exactly_is_run():
    response = events(piece(0, "a", "weather", A), delta("tool_calls"), counted(256))
    reply, _ = await second_turn("chat", response, max_tokens=256)
    assert (reply.outcome, len(reply.message.tool_calls), "filled the output cap" in reply.warning) == (
        "answered",
        1,
        True,
    )


@pytest.mark.parametrize("provider", WIRES)
async def test_calls_are_not_run_where_no_tool_was_offered(provider):
    reply, history = await second_turn(provider, WIRES[provider].streamed(), tools=())
    assert reply.outcome in (Outcome.UNPARSED, Outcome.EMPTY) and not reply.message.tool_calls
    assert "weather" not in json.dumps(history)


@pytest.mark.parametrize(
    ("provider", "response"),
    [
        ("chat", lambda: streamed("", finish="tool_calls")),
        ("chat", lambda: events(piece(0, "a", "", A), delta("tool_calls"))),
        ("chat", lambda: failure(400, "Failed to call a function.", code="tool_use_failed")),
        ("chat", lambda: failure(500, "Failed to parse tool call arguments as JSON: [json.exception.parse_error]")),
        ("ollama", lambda: ollama.lines({"error": "error parsing tool call: raw='{', err=unexpected end"}, status=500)),
        ("google", lambda: gemini.streamed(finish="MALFORMED_FUNCTION_CALL")),
    ],
)
async def test_a_malformed_call_is_the_models_fault(provider, response):
    async with conversation(provider, response()) as (attempt, _):
        assert (await attempt()).reply.outcome == Outcome.UNPARSED


@pytest.mark.parametrize(
    ("provider", "status", "said"),
    [
        ("ollama", 400, "registry.ollama.ai/library/smol:latest does not support tools"),
        ("ollama", 500, "this model is missing data required for image input"),
        ("chat", 500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"),
        ("chat", 500, "tools param requires --jinja flag"),
        ("chat", 400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        ("chat", 400, "m is not a multimodal model"),
        ("openrouter", 404, "No endpoints found that support tool use."),
        ("openrouter", 404, "No endpoints found that support image input"),
        ("deepseek", 400, "messages[0]: unknown variant `image_url`, expected `text`"),
        ("openai", 400, "Invalid content type. image_url is only supported by certain models."),
        ("google", 400, "Function calling is not enabled for models/gemma-3"),
    ],
)
async def test_a_model_without_tools_or_images_is_an_error_that_is_not_tried_again(provider, status, said):
    async with conversation(provider, failure(status, said)) as (attempt, asked):
        failed = await attempt()
    assert (failed.reply.outcome, failed.fault, len(asked)) == (Outcome.ERROR, "rejected", 1)
    assert "does not take this call's tools or images" in failed.reply.detail


async def test_ollama_is_not_sent_an_image_that_it_would_drop():
    with Api(capabilities=["completion"]) as server:
        async with opened("ollama/m", server) as model:
            with pytest.raises(Fault, match="m takes no images"):
                await model.complete(Request("play", QUESTION))
    assert not server.asked


async def test_a_stream_that_breaks_within_a_call_is_a_billed_fault():
    with pytest.raises(Fault) as raised:
        await exchange("chat/m", events(piece(0, "a", "weather", A[:5])), Request("play", QUESTION, tools=TOOLS))
    assert (raised.value.kind, raised.value.billed) == ("transient", True)


async def test_geminis_signature_goes_back_through_its_openai_style_endpoint():
    signed = chat_call("a") | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    _, history = await second_turn("chat", whole("tool_calls", tool_calls=[signed, chat_call("b")]))
    assert history[1] == {"role": "assistant", "content": "", "tool_calls": [signed, chat_call("b")]}


async def test_deepseek_gets_the_reasoning_field_of_a_turn_that_had_none():
    _, history = await second_turn("deepseek", whole("tool_calls", tool_calls=[chat_call("a")]))
    assert history[1]["reasoning_content"] == ""


async def test_openrouter_marks_an_image_or_a_result_for_claudes_cache():
    calling = Message("assistant", "", tool_calls=(ToolCall("a", "weather", A),))
    for messages in (QUESTION, [*QUESTION, calling, *results_of(calling)]):
        request = Request("play", messages, continues=True, tools=TOOLS)
        _, asked = await exchange("openrouter/anthropic/claude", streamed("Rome"), request)
        assert asked.messages[-1]["content"][-1] == {"type": "text", "text": messages[-1].content} | claude.CACHED


async def test_openrouters_word_for_a_cut_is_not_overruled_by_its_hosts_word_for_a_call():
    ending = {"choices": [{"delta": {}, "finish_reason": "length", "native_finish_reason": "tool_use"}]}
    reply, _ = await second_turn("openrouter", events(piece(0, "a", "weather", BROKEN), ending))
    assert reply.outcome == Outcome.TRUNCATED


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
async def test_a_batch_carries_an_image_and_tools_and_gives_back_calls(provider, monkeypatch):
    wire = WIRES[provider]
    monkeypatch.setattr(batches, "_reply", lambda *_: json.loads(wire.whole().text))
    monkeypatch.setattr(batches, "_prompt", lambda row: "any")
    with batches.BatchServer(str) as server:
        async with opened(wire.model, server) as model:
            request = Request("play", QUESTION, tools=TOOLS)
            batch = await model.batches().submit(Submission("label", 1, 0), {"one": request})
            reply = (await model.batches().results(batch)).named["one"]
    (row,) = server.batches[batch]["rows"]
    body = row.get("body") or row["params"]
    assert (body[wire.field], body["tools"][0]["name"]) == (wire.history[:1], "weather")
    assert (reply.outcome, [call.arguments for call in reply.message.tool_calls]) == ("answered", [*ARGUMENTS.values()])


async def run_command(folder, output, messages=QUESTION, tools=TOOLS):
    """The reply of a program that prints `output`, and the JSON that it was given."""
    code = "import sys; open('given.json', 'w').write(input()); print(sys.argv[1])"
    model = connect("m", ModelSpec("command/m", command=[sys.executable, "-c", code, output]), RunInfo(folder))
    reply = await model.complete(Request("play", messages, tools=tools))
    return reply, json.loads((folder / "given.json").read_text())


async def test_a_command_gets_and_gives_openai_style_messages(tmp_path):
    history = WIRES["chat"].history
    first, _ = await run_command(tmp_path, json.dumps(history[1]))
    second, given = await run_command(tmp_path, "Rome", [*QUESTION, first.message, *results_of(first.message)])
    assert given == {"stage": "play", "messages": history, "tools": [{"type": "function", "function": FUNCTION}]}
    assert second.message == Message("assistant", "Rome")


@pytest.mark.parametrize(("output", "tools"), [('{"answer": 1}', TOOLS), ("[1]", TOOLS), ('{"tool_calls": []}', ())])
async def test_a_commands_other_json_is_text(tmp_path, output, tools):
    reply, given = await run_command(tmp_path, output, tools=tools)
    assert (reply.message, "tools" in given) == (Message("assistant", output), bool(tools))


async def test_a_commands_malformed_message_is_an_error(tmp_path):
    with pytest.raises(Fault, match="not a valid message: a tool call must be a dict"):
        await run_command(tmp_path, '{"tool_calls": ["weather"]}')


@pytest.mark.parametrize(
    ("written", "content", "calls"),
    [
        (
            f'Hm.\n<tool_call>\n{{"name": "weather", "arguments": {B}}}\n</tool_call>' * 2,
            "Hm.\nHm.",
            [("weather", B)] * 2,
        ),
        (f'<tool_call>{{"name": "weather", "arguments": {BROKEN}}}</tool_call>', "", [("weather", BROKEN)]),
        ('<tool_call>{"name": "now"}', "", [("now", "")]),
        ("<tool_call>weather()</tool_call>", "", [("", "weather()")]),
        ("<think>Use <tool_call>?</think>No.", "<think>Use <tool_call>?</think>No.", []),
    ],
)
def test_a_local_models_calls_are_read_from_its_text(written, content, calls):
    message = with_tool_calls(Message("assistant", written), "</think>")
    assert (message.content, [(call.name, call.text) for call in message.tool_calls]) == (content, calls)
