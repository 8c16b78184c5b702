"""What holds for every provider that goes through an SDK."""

import asyncio
import datetime
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest
from aiohttp import web

from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.prices import Pricing
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec
from sparring.models.types import Request
from tests.models import test_anthropic, test_google, test_openai
from tests.support.sdks import QUESTION, Api, exchange, next_turn, opened
from tests.support.server import failure

WIRES = {"openai": test_openai, "anthropic": test_anthropic, "google": test_google}
KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "google": "GEMINI_API_KEY"}
URLS = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL", "google": "GOOGLE_GEMINI_BASE_URL"}
REQUEST = Request("duel.play", QUESTION)
every_provider = pytest.mark.parametrize("provider", WIRES)


def answer(provider, text="144"):
    return WIRES[provider].streamed(WIRES[provider].said(text))


def cut_off(body, status=200):
    async def handler(request):
        response = web.StreamResponse(status=status)
        await response.prepare(request)
        await response.write(body)
        request.transport.close()
        return response

    return handler


@every_provider
async def test_the_usual_variables_are_enough(provider, monkeypatch):
    with Api(answer(provider)) as server:
        monkeypatch.setenv(KEYS[provider], "CANARY-1")
        monkeypatch.setenv(URLS[provider], server.url)
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "CANARY-2")
        monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
        async with opened(WIRES[provider].MODEL, server, base_url=None) as model:
            await model.complete(REQUEST)
    assert model.key == "CANARY-1" and Pricing(model).known
    assert server.asked[0].stage == "duel.play"
    assert [value.split()[-1] for value in server.asked[0].headers.values() if "CANARY" in value] == ["CANARY-1"]


@every_provider
def test_a_key_is_needed_only_to_call_the_service_itself(provider):
    model, local = f"{provider}/m", "http://127.0.0.1:1"
    with pytest.raises(InputError, match=f"{KEYS[provider]} is not set"):
        connect("m", ModelSpec(model), RunInfo())
    with pytest.raises(InputError, match="SPARRING_TEST_KEY is not set"):
        connect("m", ModelSpec(model, base_url=local, api_key_env="SPARRING_TEST_KEY"), RunInfo())
    assert connect("m", ModelSpec(model), RunInfo(needs_keys=False)).key is None
    assert connect("m", ModelSpec(model, base_url=local), RunInfo()).key is None


def test_a_bad_address_in_a_variable_is_named_and_not_repeated(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:CANARY@127.0.0.1:1")
    with pytest.raises(InputError, match="OPENAI_BASE_URL") as raised:
        connect("m", ModelSpec("openai/m"), RunInfo(needs_keys=False))
    assert "CANARY" not in str(raised.value)


@pytest.mark.parametrize(
    ("provider", "suffix", "path"),
    [
        ("openai", "/v1/", "/v1/responses"),
        ("anthropic", "", "/v1/messages"),
        ("anthropic", "/gate/v1/", "/gate/v1/messages"),
        ("google", "", "/v1beta/models/m:streamGenerateContent?alt=sse"),
        ("google", "/gate/v1beta/", "/gate/v1beta/models/m:streamGenerateContent?alt=sse"),
        ("google", "/v1", "/v1/models/m:streamGenerateContent?alt=sse"),
    ],
)
async def test_addresses(provider, suffix, path):
    with Api(answer(provider)) as server:
        async with opened(f"{provider}/m", server, base_url=server.origin + suffix) as model:
            await model.complete(REQUEST)
    assert server.paths == [path]


@pytest.mark.parametrize(
    ("provider", "options", "named"),
    [
        ("openai", {"max_output_tokens": 9}, "max_output_tokens"),
        ("openai", {"store": True}, "store"),
        ("openai", {"truncation": "auto"}, "truncation"),
        ("openai", {"reasoning": {"effort": "high"}}, "reasoning.effort"),
        ("openai", {"metadata": {"day": datetime.date(2026, 1, 1)}}, "JSON"),
        ("anthropic", {"max_tokens": 9}, "max_tokens"),
        ("anthropic", {"fallbacks": ["other"]}, "another model"),
        ("anthropic", {"tools": []}, "output cap"),
        ("google", {"generation_config": {"max_output_tokens": 9}}, "max_output_tokens"),
        ("google", {"generationConfig": {"candidateCount": 2}}, "candidateCount"),
        ("google", {"generationConfig": "none"}, "generationConfig"),
    ],
)
def test_options_cannot_override_sparring(provider, options, named):
    with pytest.raises(InputError, match=f"options.*{named}"):
        connect("m", ModelSpec(f"{provider}/m", reasoning_effort="low", options=options), RunInfo(needs_keys=False))


def test_no_sdk_is_imported_before_the_first_call():
    code = (
        "import sys; from sparring.models.provider import *\n"
        f"for name in {list(WIRES)}: connect('m', ModelSpec(name + '/m'), RunInfo(needs_keys=False))\n"
        "print(*{'openai', 'anthropic', 'google.genai'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split() == []


@every_provider
async def test_each_failure_is_one_attempt_and_one_fault(provider):
    cases = [
        (failure(429, headers={"Retry-After": "3"}), "throttled", False),
        (failure(429, type="insufficient_quota"), "quota", False),
        (failure(401), "denied", False),
        (failure(400, "Unsupported parameter: temperature"), "rejected", False),
        (failure(500, headers={"x-should-retry": "true"}), "transient", False),
        (web.Response(status=502, body=b"<html>\xff"), "transient", False),
        (web.json_response([], status=429), "throttled", False),
        (cut_off(b'{"error', status=429), "throttled", False),
        (web.Response(status=307, headers={"Location": "/elsewhere"}), "denied", False),
        (failure(200, "busy", code=429), "throttled", False),
        *((web.Response(body=body), "transient", True) for body in (b"", b"null", b"{}", b"[1]", b"<html>")),
        (web.Response(body=b'data: {"type": "mess\n\n'), "transient", True),
        (cut_off(b""), "transient", True),
        (cut_off(answer(provider).body[:40]), "transient", True),
    ]
    faults = []
    with Api(*(response for response, _, _ in cases)) as server:
        async with opened(f"{provider}/m", server) as model:
            for _ in cases:
                with pytest.raises(Fault) as raised:
                    await model.complete(REQUEST)
                faults.append(raised.value)
    assert [(fault.kind, fault.billed) for fault in faults] == [(kind, billed) for _, kind, billed in cases]
    assert len(server.asked) == len(cases)
    assert faults[0].retry_after == 3


@every_provider
async def test_a_server_that_is_down_is_unreachable_and_free(provider):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        async with opened(f"{provider}/m", SimpleNamespace(origin=origin, url=origin)) as model:
            with pytest.raises(Fault) as raised:
                await model.complete(REQUEST)
    assert (raised.value.kind, raised.value.billed) == ("unreachable", False)


@every_provider
async def test_a_finished_reply_outlives_a_broken_connection(provider):
    reply, _ = await exchange(f"{provider}/m", cut_off(answer(provider).body))
    assert reply.message.content == "144"


@every_provider
async def test_odd_characters_survive_and_can_be_replayed(provider):
    wire = WIRES[provider]
    first = wire.streamed(wire.thought("Hm"), wire.said("a\u2028b\u0085c \ud83d ≤"))
    reply, body = await next_turn(f"{provider}/m", first, answer(provider))
    assert reply.message.content == "a\u2028b\u0085c \ufffd ≤"
    assert repr(reply.message.content) in repr(body) and "'Hm'" in repr(body)


@every_provider
async def test_loopback_is_never_reached_by_proxy(provider, monkeypatch):
    with Api(failure(502)) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.origin)
        reply, _ = await exchange(f"{provider}/m", answer(provider))
    assert (reply.message.content, proxy.asked) == ("144", [])


@every_provider
async def test_calls_do_not_queue_for_a_connection(provider):
    calls = 105  # HTTP clients allow 100 by default
    everyone = asyncio.Barrier(calls)

    async def script(asked):
        await everyone.wait()
        return answer(provider)

    with Api(script=script) as server:
        async with opened(f"{provider}/m", server) as model, asyncio.timeout(60):
            replies = await asyncio.gather(*(model.complete(REQUEST) for _ in range(calls)))
    assert [reply.message.content for reply in replies] == ["144"] * calls


@every_provider
async def test_a_cancelled_call_hangs_up_and_the_next_one_works(provider):
    loop, started, hung_up = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()

    async def stall(request):
        response = web.StreamResponse()
        await response.prepare(request)
        loop.call_soon_threadsafe(started.set)
        while request.transport:
            await asyncio.sleep(0.01)
        loop.call_soon_threadsafe(hung_up.set)
        return response

    with Api(stall, answer(provider)) as server:
        async with opened(f"{provider}/m", server) as model, asyncio.timeout(60):
            call = asyncio.create_task(model.complete(REQUEST))
            await started.wait()
            await asyncio.sleep(0.05)
            call.cancel()
            await hung_up.wait()
            assert (await model.complete(REQUEST)).message.content == "144"
    assert call.cancelled()
