"""Finish reasons, unreported cuts and the shapes of chunks, as other servers send them."""

import pytest
from aiohttp import web

from sparring.models.types import Outcome
from tests.models import test_anthropic as claude
from tests.models import test_google as gemini
from tests.models import test_ollama as ollama
from tests.models import test_openai as gpt
from tests.models.test_chat import whole
from tests.support.sdks import attempt_of, stream
from tests.support.server import delta, events, streamed

CUT = "A first guess is \\boxed{72}, but that forgets the"
FINISHES = {
    Outcome.ANSWERED: ["eos", "COMPLETE", "STOP", "eosFound", "REASON_STOP", "normal", "end_of_text", "stop_token"],
    Outcome.TRUNCATED: [
        *("repetition", "model_length", "MAX_TOKENS", "maxPredictedTokensReached", "REASON_MAX_CONTEXT"),
        *("token_limit", "loop_detected"),
    ],
    Outcome.TOO_LONG: ["model_context_window_exceeded"],
    Outcome.REFUSED: ["guardrail_intervened", "content_filtered", "sensitive", "content_filter: RECITATION", "SPII"],
    Outcome.UNPARSED: ["malformed_model_output", "tool_use", "function_call_filter: MALFORMED_FUNCTION_CALL"],
    Outcome.ERROR: ["network_error", "ERROR", "abort", "CONTINUATION", "moon_phase"],
}


@pytest.mark.parametrize(("finish", "outcome"), [(word, key) for key, words in FINISHES.items() for word in words])
async def test_finish_reasons(finish, outcome):
    assert (await attempt_of("chat/m", streamed("8", finish=finish))).reply.outcome == outcome


@pytest.mark.parametrize(
    ("provider", "response", "outcome"),
    [
        ("anthropic", lambda: claude.streamed(claude.said("8"), stop="schema_enforcement_failed"), Outcome.UNPARSED),
        ("openai", lambda: gpt.streamed(gpt.said("8"), status="incomplete", reason="repetition"), Outcome.TRUNCATED),
        ("google", lambda: gemini.streamed(finish="TOO_MANY_TOOL_CALLS"), Outcome.UNPARSED),
        ("chat", lambda: events(delta("length", content="8"), delta("stop")), Outcome.TRUNCATED),
    ],
)
async def test_every_provider_knows_them(provider, response, outcome):
    assert (await attempt_of(f"{provider}/m", response())).reply.outcome == outcome


@pytest.mark.parametrize(
    ("finish", "hosts", "outcome"),
    [
        ("error", "MALFORMED_RESPONSE", Outcome.UNPARSED),
        ("stop", "repetition", Outcome.TRUNCATED),
        ("length", "stop", Outcome.TRUNCATED),
        ("error", "STOP", Outcome.ERROR),
        ("length", "CONTINUATION", Outcome.ERROR),
    ],
)
async def test_openrouters_hosts_have_their_own(finish, hosts, outcome):
    choice = {"delta": {"content": "8"}, "finish_reason": finish, "native_finish_reason": hosts}
    assert (await attempt_of("openrouter/a/b", events({"choices": [choice]}))).reply.outcome == outcome


def with_reasoning(said, thought):
    return {"prompt_tokens": 9, "completion_tokens": said, "total_tokens": 9 + said + thought}


@pytest.mark.parametrize(
    ("provider", "response", "cap", "outcome"),
    [
        ("chat", lambda: streamed(CUT, usage=(9, 256)), 256, Outcome.TRUNCATED),
        ("chat", lambda: streamed(CUT, usage=(9, 258)), 256, Outcome.TRUNCATED),
        ("chat", lambda: streamed(CUT, usage=(9, 64000)), None, Outcome.TRUNCATED),
        ("chat", lambda: whole(content=CUT, usage=with_reasoning(256, 900)), 256, Outcome.TRUNCATED),
        ("chat", lambda: whole(content=None, reasoning=CUT, usage=with_reasoning(256, 0)), 256, Outcome.TRUNCATED),
        ("anthropic", lambda: claude.streamed(claude.said(CUT)), 50, Outcome.TRUNCATED),
        ("google", lambda: gemini.streamed(gemini.said(CUT)), 703, Outcome.TRUNCATED),
        ("ollama", lambda: ollama.lines(ollama.piece(CUT), ollama.done(output=256)), 256, Outcome.TRUNCATED),
        ("chat", lambda: streamed(CUT, usage=(9, 255)), 256, Outcome.ANSWERED),
        ("chat", lambda: streamed(CUT, usage=(9, 900)), 256, Outcome.ANSWERED),
        ("chat", lambda: whole(content=CUT, usage=with_reasoning(30, 900)), 256, Outcome.ANSWERED),
    ],
)
async def test_a_cut_that_is_reported_as_a_stop(provider, response, cap, outcome):
    assert (await attempt_of(f"{provider}/m", response(), max_tokens=cap)).reply.outcome == outcome


async def test_a_reply_that_closes_its_answer_on_the_last_token_stands_and_is_noted():
    reply = (await attempt_of("chat/m", streamed("So $\\boxed{72}$.", usage=(9, 8)), max_tokens=8)).reply
    assert reply.outcome == Outcome.ANSWERED and "filled the output cap" in reply.warning


def both(streamed_text, whole_text, finish=None):
    message = {"role": "assistant", "content": whole_text}
    return {"choices": [{"delta": {"content": streamed_text}, "message": message, "finish_reason": finish}]}


@pytest.mark.parametrize("provider", ["chat", "openrouter"])
@pytest.mark.parametrize(
    "response",
    [
        lambda: events(both("1", None), both("44", None, "stop")),
        lambda: events(both("1", ""), both("4", ""), both("4", "", "stop")),
        lambda: events(both("1", "1"), both("4", "14"), both("4", "144"), both("", "144", "stop")),
        lambda: events(both("", ""), delta(content="144"), both(None, "144", "stop")),
        lambda: events(both(None, "1"), both(None, "44", "stop")),
        lambda: events(delta(reasoning="Hm"), both("", "144", "stop")),
        lambda: web.json_response(both("", "144", "stop")),
    ],
)
async def test_a_delta_beside_a_message_is_read_once(provider, response):
    assert (await attempt_of(f"{provider}/m", response())).reply.message.content == "144"


LAST_EVENT = {"type": "response.completed", "response": gpt.response(gpt.said("8"), model=None)}


@pytest.mark.parametrize(
    ("provider", "response"),
    [
        ("openai", lambda: stream({"type": "response.created", "response": {"model": "tiny:1b"}}, LAST_EVENT)),
        ("ollama", lambda: ollama.lines(*[ollama.piece("a")] * 40)),
        ("ollama", lambda: ollama.lines(ollama.piece("8"), ollama.done() | {"model": ""})),
    ],
)
async def test_the_model_that_answered_may_be_named_in_any_event(provider, response):
    assert (await attempt_of(f"{provider}/m", response())).reply.served == "tiny:1b"
