import asyncio
import contextlib
import itertools

import pytest
from aiohttp import web

import sparring
from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Request, Usage
from tests.support import echo
from tests.support.server import ChatServer, delta, events, failure

HELLO = Message("user", "Hello?")
QUESTION = Request("test", [HELLO])
USAGE = {"prompt_tokens": 20, "completion_tokens": 5, "cost": 0.25}


@pytest.fixture(autouse=True)
def key(no_real_keys, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "openrouter-test-key")


@contextlib.asynccontextmanager
async def routed(script, name="maker/big", **settings):
    """A model, and the requests that its server has seen."""
    with ChatServer(script) as server:
        model = connect("m", ModelSpec(f"openrouter/{name}", base_url=server.url, **settings), RunInfo())
        try:
            yield model, server.asked
        finally:
            await model.close()


def answer(text="Hi", host="Alpha", details=(), usage=USAGE, **last):
    chunks = [*(delta(reasoning_details=[piece]) for piece in details), delta(content=text), delta("stop") | last]
    envelope = {"model": "maker/big-0501"} | ({"provider": host} if host else {})
    return events(*(chunk | envelope for chunk in [*chunks, {"choices": [], "usage": usage}]), "[DONE]")


def locked(asked):
    return asked.body["provider"].get("only", [None])[0]


def spreading(text=lambda asked: "Hi", hosts=("Alpha", "Beta", "Gamma"), **fields):
    """A script that, like OpenRouter, gives each call that names no host to another."""
    rota = itertools.cycle(hosts)
    return lambda asked: answer(text(asked), locked(asked) or next(rota), **fields)


async def test_the_request_pins_the_host_and_sets_nothing_else():
    async with routed(lambda _: answer(host="DeepInfra"), host="deepinfra/fp8", api_key_env="OPENROUTER_API_KEY") as (
        model,
        asked,
    ):
        first = await model.complete(QUESTION)
        await model.complete(Request("test", [HELLO, first.message, HELLO]))
    assert asked[0].body == {
        "model": "maker/big",
        "messages": [{"role": "user", "content": "Hello?"}],
        "stream": True,
        "stream_options": {"include_usage": True},
        "provider": {
            "order": ["deepinfra/fp8"],
            "only": ["deepinfra/fp8"],
            "allow_fallbacks": False,
            "require_parameters": True,
        },
        "plugins": [{"id": "context-compression", "enabled": False}],
    }
    assert asked[0].headers["Authorization"] == "Bearer openrouter-test-key"
    assert (locked(asked[1]), asked[1].messages[1]) == ("deepinfra/fp8", {"role": "assistant", "content": "Hi"})
    assert (first.served, first.cost, first.usage) == ("maker/big-0501 via DeepInfra", 0.25, Usage(20, 5))


async def test_options_join_the_fields_that_sparring_sets():
    options = {"provider": {"quantizations": ["fp8"]}, "reasoning": {"exclude": True}, "plugins": [{"id": "web"}]}
    async with routed(spreading(), reasoning_effort="low", options=options, host="alpha") as (model, asked):
        for _ in range(2):
            await model.complete(QUESTION)
    body = asked[1].body
    assert (body["provider"]["quantizations"], locked(asked[1])) == (["fp8"], "alpha")
    assert (body["reasoning"], "reasoning_effort" in body) == ({"effort": "low", "exclude": True}, False)
    assert [plugin["id"] for plugin in body["plugins"]] == ["web", "context-compression"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"models": ["other/model"]}, "another model answer"),
        ({"provider": {"allow_fallbacks": True}}, "host setting"),
        ({"provider": {"order": ["a", "b"]}}, "host setting"),
        ({"provider": "alpha"}, "expected a table"),
        ({"plugins": ["web"]}, "expected a list of tables"),
        ({"plugins": [{"id": "context-compression"}]}, "drops the middle"),
        ({"transforms": ["middle-out"]}, "drops the middle"),
    ],
)
def test_options_that_would_spoil_a_score_are_refused(options, said):
    with pytest.raises(InputError, match=said):
        connect("m", ModelSpec("openrouter/maker/big", options=options), RunInfo())


async def test_concurrent_calls_follow_the_first_host_that_answers():
    working = spreading()
    async with routed(lambda one: failure(502) if len(asked) == 1 else working(one)) as (model, asked):
        failed, *replies = await asyncio.gather(*(model.complete(QUESTION) for _ in range(5)), return_exceptions=True)
    assert failed.kind == "transient"
    assert [locked(one) for one in asked] == [None, None, "Alpha", "Alpha", "Alpha"]
    assert {reply.served for reply in replies} == {"maker/big-0501 via Alpha"}


async def test_cancelling_the_first_call_frees_the_others():
    async def script(_):
        await asyncio.sleep(60 if len(asked) == 1 else 0)
        return answer()

    async with routed(script) as (model, asked), asyncio.timeout(10):
        first, second = (asyncio.create_task(model.complete(QUESTION)) for _ in range(2))
        while not asked:
            await asyncio.sleep(0.005)
        first.cancel()
        assert (await second).message.content == "Hi"


async def test_a_resumed_conversation_keeps_its_host_and_leads_new_ones_there():
    async with routed(spreading(hosts=["Gamma"])) as (model, _):
        on_gamma = (await model.complete(QUESTION)).message
    async with routed(spreading(hosts=["Beta"])) as (model, _):
        on_beta = (await model.complete(QUESTION)).message
    async with routed(spreading()) as (model, asked):
        for messages in ([HELLO, on_gamma, HELLO], [HELLO], [HELLO, on_beta, HELLO], [HELLO]):
            await model.complete(Request("test", messages))
    assert [locked(one) for one in asked] == ["Gamma", "Gamma", "Beta", "Gamma"]


async def test_the_host_is_also_read_from_routing_metadata():
    endpoints = [{"provider": "Alpha", "selected": False}, {"provider": "Beta", "selected": True}]
    metadata = {"endpoints": {"available": endpoints, "total": 2}}
    async with routed(lambda _: answer(host=None, openrouter_metadata=metadata)) as (model, asked):
        assert (await model.complete(QUESTION)).served == "maker/big-0501 via Beta"
    assert asked[0].headers["X-OpenRouter-Metadata"] == "enabled"


async def test_an_unnamed_host_is_reported_and_holds_no_call_up():
    together = asyncio.Barrier(3)

    async def script(_):
        if len(asked) > 1:
            await together.wait()
        return answer(host=None)

    async with routed(script) as (model, asked), asyncio.timeout(10):
        replies = await asyncio.gather(*(model.complete(QUESTION) for _ in range(4)))
    assert ["Set host" in reply.warning for reply in replies] == [True] * 4


async def replayed(response):
    async with routed(response) as (model, asked):
        first = await model.complete(QUESTION)
        await model.complete(Request("test", [HELLO, first.message, HELLO]))
    return asked[1].messages[1]


async def test_streamed_reasoning_is_replayed_as_whole_signed_blocks():
    text = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    summary = {"type": "reasoning.summary", "index": 1}
    sealed = [{"type": "reasoning.encrypted", "data": data, "index": 1} for data in ("AAAA", "BBBB")]
    pieces = [
        text | {"text": "One \ud83d", "signature": ""},
        text | {"text": "\ude00 two \ud83d"},
        text | {"signature": "first"},
        text | {"text": "Three", "signature": "second"},
        summary | {"summary": "In "},
        summary | {"summary": "short."},
        summary | {"summary": "Next.", "index": 2},
        *sealed,
    ]
    assert (await replayed(lambda _: answer(details=pieces)))["reasoning_details"] == [
        text | {"text": "One \U0001f600 two \ufffd", "signature": "first"},
        text | {"text": "Three", "signature": "second"},
        summary | {"summary": "In short."},
        summary | {"summary": "Next.", "index": 2},
        *sealed,
    ]


async def test_a_whole_message_is_replayed_unchanged():
    details = [{"type": "reasoning.summary", "summary": text, "index": 0} for text in ("One.", "Two.")]
    message = {"role": "assistant", "content": "Hi", "reasoning": "One.Two.", "reasoning_details": details}
    body = {"provider": "Alpha", "choices": [{"message": message, "finish_reason": "stop"}]}
    assert await replayed(lambda _: web.json_response(body)) == message


@pytest.mark.parametrize(
    ("name", "host", "continues", "marked"),
    [
        ("anthropic/claude-x", None, True, True),
        ("anthropic/claude-x", None, False, False),
        ("qwen/qwen-plus", "alibaba", True, True),
        ("openai/gpt-x", None, True, False),
    ],
)
async def test_caching_is_asked_for_only_where_it_pays(name, host, continues, marked):
    async with routed(spreading(), name, host=host) as (model, asked):
        await model.complete(Request("test", [Message("system", "Rules."), HELLO], continues=continues))
    mark = [{"type": "text", "text": "Hello?", "cache_control": {"type": "ephemeral"}}]
    assert [message["content"] for message in asked[0].messages] == ["Rules.", mark if marked else "Hello?"]


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0}, 0),
        ({"cost": None}, None),
        ({"cost": -1}, None),
        ({"cost_details": {"upstream_inference_cost": 5}}, 0.25),
        ({"cost_details": {"upstream_inference_cost": 5}, "is_byok": True}, 5.25),
        ({"is_byok": True}, None),
    ],
)
async def test_stated_cost(usage, cost):
    async with routed(spreading(usage=USAGE | usage)) as (model, _):
        assert (await model.complete(QUESTION)).cost == cost


async def test_a_refusal_that_only_the_host_names_is_a_refusal():
    choices = [{"delta": {}, "finish_reason": "stop", "native_finish_reason": "refusal"}]
    async with routed(spreading(choices=choices)) as (model, _):
        reply = await model.complete(QUESTION)
    assert (reply.outcome, reply.finish) == (Outcome.REFUSED, "refusal")


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (lambda _: failure(402, "Insufficient credits"), "quota"),
        (lambda _: failure(403, "Your input was flagged", metadata={"flagged_input": "x"}), "refused"),
        (lambda _: failure(403, "No.", metadata={"error_type": "refusal"}), "refused"),
        (lambda _: failure(404, "No endpoints found"), "denied"),
        (lambda _: events(delta(content="Hal"), delta("error") | {"error": {"code": 429}}), "throttled"),
        (lambda _: events(delta(content="Hal"), delta("error"), "[DONE]"), "transient"),
        (lambda _: answer(details=["not a block"]), "transient"),
    ],
)
async def test_faults_name_the_host(response, kind):
    async with routed(response, host="alpha") as (model, _):
        with pytest.raises(Fault, match='host = "alpha"') as raised:
            await model.complete(QUESTION)
    assert raised.value.kind == kind


def test_a_duel_stays_on_one_host_and_costs_what_was_stated(tmp_path, no_page):
    signed = {"type": "reasoning.text", "text": "Hm.", "signature": "sealed"}
    script = spreading(
        lambda one: "OK" if one.stage == "preflight" else echo.right_move(one.messages), details=[signed]
    )
    with ChatServer(script, script_preflight=True) as server:
        models = {"big": {"model": "openrouter/maker/big", "base_url": server.url}}
        config = echo.config(models, echo.pack(tmp_path / "pack", 1), seeds=1)
        result = sparring.run("duel", config, out=tmp_path / "run")
    assert result.complete
    assert result["players"]["big"]["served"] == ["maker/big-0501 via Alpha"]
    assert result["cost"]["total"] == 13 * 0.25  # four plays of three turns, and the preflight
    last = max(server.asked, key=lambda asked: len(asked.messages))
    assert [message["reasoning_details"] for message in last.messages[2::2]] == [[signed], [signed]]


def test_an_extended_run_goes_back_to_its_host(tmp_path, no_page):
    with ChatServer(spreading(lambda _: echo.GIVE_UP), script_preflight=True) as server:
        models = {"big": {"model": "openrouter/maker/big", "base_url": server.url}}
        pack = echo.pack(tmp_path / "pack", 1)
        for seeds in (1, 2):
            sparring.run("duel", echo.config(models, pack, seeds=seeds, hinted=False), out=tmp_path / "run")
    assert [locked(asked) for asked in server.asked] == ["Alpha"] * 4


@pytest.mark.parametrize(
    ("status", "metadata", "headers", "kind", "wait"),
    [
        (402, {"reason": "in_flight_budget_exhausted"}, {"Retry-After": "120"}, "throttled", 120),
        (402, {"reason": "in_flight_budget_exhausted"}, None, "throttled", None),
        (200, {"reason": "in_flight_budget_exhausted", "headers": {"Retry-After": "7"}}, None, "throttled", 7),
        (402, {"reason": "weight_exceeds_budget"}, None, "quota", None),
        (402, {}, None, "quota", None),
    ],
)
async def test_money_that_other_calls_hold_is_worth_waiting_for(status, metadata, headers, kind, wait):
    response = failure(status, "Insufficient credits", headers, code=402, metadata=metadata)
    async with routed(lambda _: response) as (model, _):
        with pytest.raises(Fault) as raised:
            await model.complete(QUESTION)
    assert (raised.value.kind, raised.value.retry_after) == (kind, wait)
