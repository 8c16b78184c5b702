"""The chat provider and the engine around it, from the wire to the outcome."""

import asyncio
import contextlib
import json
import re
import time

import pytest
from aiohttp import web

import sparring
from sparring.models.faults import Fault, classify, retry_after
from sparring.models.provider import RunInfo, connect
from sparring.models.reading import outside_reasoning
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Request, Usage
from tests.support import echo
from tests.support.server import ChatServer, delta, events, failure, streamed

pytestmark = pytest.mark.usefixtures("no_page")


def whole(finish="stop", usage=None, **message):
    return web.json_response({"choices": [{"message": message, "finish_reason": finish}], "usage": usage})


async def attempt(response, **settings):
    with ChatServer(lambda asked: response) as server:
        model = connect("ash", ModelSpec(**server.model("ash", **settings)), RunInfo())
        try:
            return await model.complete(Request("duel.play", [Message("user", "Hello")]))
        finally:
            await model.close()


def one_episode(tmp_path, script, max_turns=3, script_preflight=False, **settings):
    """A duel of one unhinted play, which three right moves win."""
    echo.write(tmp_path / "room", details=f"max_turns = {max_turns}")
    with ChatServer(script, script_preflight) as server:
        config = echo.config({"ash": server.model("ash", **settings)}, tmp_path / "room", seeds=1, hinted=False)
        result = sparring.run("duel", config, out=tmp_path / "run")
    counts = {kind: count for kind, count in result["outcomes"]["ash"].items() if count}
    return result, counts, server


def solved(result):
    return result["solvers"]["ash"]["solve"]["value"]


@pytest.mark.parametrize(
    ("content", "graded"),
    [
        ("<think>Answer: 6? no.</think>Answer: 8", "Answer: 8"),
        ("Answer: 6</think>Answer: 8", "Answer: 8"),
        ("<think>Answer: 8", ""),
        ("<think>a\n\nb</think>8<think>or 6</think>", "8"),
    ],
)
def test_reasoning_is_split_off(content, graded):
    assert outside_reasoning(content, ("<think>", "</think>")) == graded


def test_reasoning_tags_can_be_set(tmp_path):
    def script(asked):
        return f"{echo.right_move(asked.messages)} [THINK]{echo.GIVE_UP}[/THINK]"

    assert solved(one_episode(tmp_path, script, reasoning_tags=["[THINK]", "[/THINK]"])[0]) == 1


@pytest.mark.parametrize(
    ("dress", "kind"),
    [
        (lambda move: streamed(move, finish="length"), "truncated"),
        (lambda move: whole("length", content=None, reasoning=move), "truncated"),
        (lambda move: whole(content=None, reasoning=move), "empty"),
        (lambda move: f"<think>{move}", "empty"),
        (lambda move: streamed(move, finish="content_filter"), "refused"),
        (lambda move: whole(content=None, refusal=f"Not {move}"), "refused"),
        (lambda move: failure(400, "flagged", code="content_policy_violation"), "refused"),
        (lambda move: move.removeprefix("\\boxed{")[:-1], "unparsed"),
    ],
)
def test_an_unusable_reply_costs_its_turn_and_gets_no_second_try(tmp_path, dress, kind):
    def script(asked):
        move = echo.right_move(asked.messages)
        return dress(move) if len(asked.messages) == 4 else move

    lost, counts, server = one_episode(tmp_path / "tight", script)
    assert (solved(lost), counts, len(server.asked)) == (0, {"answered": 2, kind: 1}, 3)
    assert "1 left" in server.asked[-1].messages[-1]["content"] and lost.complete
    assert solved(one_episode(tmp_path / "roomy", script, max_turns=4)[0]) == 1


def test_an_answer_misfiled_as_reasoning_gets_a_hint_and_an_opt_in(tmp_path):
    def script(asked):
        return whole(content=None, reasoning=echo.right_move(asked.messages))

    strict, opted = (
        one_episode(tmp_path / "a", script)[0],
        one_episode(tmp_path / "b", script, answer_from_reasoning=True)[0],
    )
    assert solved(strict) == 0 and any("reasoning parser" in warning for warning in strict["warnings"])
    assert solved(opted) == 1 and any("3 calls had the answer taken" in warning for warning in opted["warnings"])


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_is_replayed_under_the_name_that_it_came_with(tmp_path, field):
    *_, server = one_episode(tmp_path, lambda asked: streamed(echo.right_move(asked.messages), **{field: "Hm ≤ 三"}))
    move = echo.right_move(server.asked[0].messages)
    assert server.asked[1].messages[2] == {"role": "assistant", "content": move, field: "Hm ≤ 三"}


def test_many_cut_replies_bring_a_warning(tmp_path):
    result, _, _ = one_episode(tmp_path, lambda asked: streamed("Let me try 8, then", finish="length"), max_tokens=64)
    assert any("cap of 64 tokens cut off 100%" in warning for warning in result["warnings"])
    assert result["players"]["ash"]["max_tokens"] == [64]


def test_a_prompt_that_does_not_fit_ends_the_episode(tmp_path):
    result, counts, _ = one_episode(tmp_path, lambda asked: failure(400, "Too big", code="context_length_exceeded"))
    assert (solved(result), counts, result.complete) == (0, {"too_long": 1}, True)


@pytest.mark.parametrize(
    ("wording", "fits"),
    [
        ("maximum context length is 9000 tokens. However, you requested {total} tokens (4000 in the messages, {cap} in the completion)", 5000),
        ("'max_tokens' is too large: {cap}. This model's maximum context length is 9000 tokens and your request has 4000 input tokens", 5000),
        ("input length and `max_tokens` exceed context limit: 4000 + {cap} > 9000", 5000),
        ("maximum context length is 9000 tokens. You requested {cap} output tokens and your prompt has at least 1 input tokens", 4096),
    ],
)  # fmt: skip
def test_our_own_cap_never_makes_a_prompt_too_long(tmp_path, wording, fits):
    def script(asked):
        if (cap := asked.body["max_tokens"]) > 5000:
            return failure(400, wording.format(cap=cap, total=cap + 4000))
        return "OK" if asked.stage == "preflight" else echo.right_move(asked.messages)

    result, counts, server = one_episode(tmp_path, script, script_preflight=True, max_tokens=16384)
    assert (solved(result), counts, server.asked[-1].body["max_tokens"]) == (1, {"answered": 3}, fits)
    assert "cap lowered" in result["warnings"][-1]


def test_a_test_call_that_does_not_fit_is_not_frozen(tmp_path):
    with pytest.raises(sparring.InputError, match="Too big"):
        one_episode(
            tmp_path, lambda asked: failure(400, "Too big", code="context_length_exceeded"), script_preflight=True
        )
    assert one_episode(tmp_path, lambda asked: echo.GIVE_UP)[0].complete


def test_a_reply_that_fills_its_cap_and_names_no_reason_is_cut(tmp_path):
    def script(asked):
        return whole(None, {"prompt_tokens": 9, "completion_tokens": 7}, content=echo.right_move(asked.messages))

    assert one_episode(tmp_path, script, max_tokens=7)[1] == {"truncated": 3}


def test_stop_sequences_apply_after_the_reasoning_and_are_not_sent(tmp_path):
    def script(asked):
        return f"<think>a\n\nb</think>{echo.right_move(asked.messages)}\n\n{echo.GIVE_UP}"

    result, _, server = one_episode(tmp_path, script, stop=["\n\n"])
    assert solved(result) == 1 and "stop" not in server.asked[0].body


def test_a_placeholder_key_does_not_alter_answers(tmp_path, monkeypatch):
    monkeypatch.setenv("ASH_KEY", "anything")
    *_, server = one_episode(tmp_path, lambda asked: "\\boxed{anything}", api_key_env="ASH_KEY")
    assert server.asked[1].messages[2]["content"] == "\\boxed{anything}"


async def test_events_need_no_blank_line_between_them():
    body = "".join(f"data: {json.dumps(chunk)}\n" for chunk in (delta(content="1"), delta("stop", content="44")))
    assert (await attempt(web.Response(text=f"{body}data: [DONE]\n"))).message.content == "144"


def test_a_server_that_cuts_prompts_is_flagged(tmp_path):
    echo.write(tmp_path / "room", code=echo.source(steps=1).replace('f"Room', '"filler " * 1500 + f"Room'))
    for tokens, flagged in ((500, True), (1600, False)):
        with ChatServer(lambda asked, tokens=tokens: streamed(echo.GIVE_UP, usage=(tokens, 5))) as server:
            config = echo.config({"ash": server.model("ash")}, tmp_path / "room", seeds=1)
            result = sparring.run("duel", config, out=tmp_path / str(tokens))
        assert any("cutting prompts" in warning for warning in result["warnings"]) == flagged


def test_only_the_cap_and_what_the_user_set_are_sent(tmp_path):
    *_, bare = one_episode(tmp_path / "a", lambda asked: echo.GIVE_UP)
    assert bare.asked[0].body.keys() == {"model", "messages", "stream", "stream_options", "max_tokens"}
    settings = {"temperature": 0.0, "max_tokens": 9, "reasoning_effort": "xhigh", "options": {"top_k": 4}}
    *_, full = one_episode(tmp_path / "b", lambda asked: echo.GIVE_UP, **settings)
    sent = {key: value for key, value in full.asked[0].body.items() if value != bare.asked[0].body.get(key)}
    assert sent == {"temperature": 0.0, "max_tokens": 9, "reasoning_effort": "xhigh", "top_k": 4}


def test_a_rejected_setting_is_caught_by_one_call_and_can_be_mended(tmp_path):
    def script(asked):
        return failure(400, "temperature is not supported") if "temperature" in asked.body else echo.GIVE_UP

    with pytest.raises(sparring.InputError, match="temperature is not supported"):
        one_episode(tmp_path, script, script_preflight=True, temperature=0.5)
    result, _, server = one_episode(tmp_path, script, script_preflight=True)
    assert result.complete and server.preflights == 1


RETRYABLE = {
    "500": lambda: failure(500),
    "529": lambda: failure(529, type="overloaded_error"),
    "429": lambda: failure(429, headers={"Retry-After": "0"}),
    "error inside a 200": lambda: web.json_response({"error": {"code": 429, "message": "busy"}}),
    "no choices": lambda: web.json_response({"choices": []}),
    "null": lambda: web.json_response(None),
    "nothing": lambda: web.Response(),
    "a proxy's page": lambda: web.Response(text="<html>Bad gateway</html>"),
    "a stream that just ends": lambda: events(delta(content=echo.GIVE_UP)),
    "a cut stream that a proxy closed": lambda: events(delta(content=echo.GIVE_UP), "[DONE]"),
    "a stream with nothing in it": lambda: events("[DONE]"),
    "an error in the stream": lambda: events(delta(content=echo.GIVE_UP), {"error": {"message": "lost"}}, "[DONE]"),
    "a torn event": lambda: events(delta(content=echo.GIVE_UP), '{"choices": [{"del'),
    "abort": lambda: streamed(echo.GIVE_UP, finish="abort"),
}


@pytest.mark.parametrize("fault", RETRYABLE)
async def test_plumbing_faults_are_retryable_and_never_replies(fault):
    with pytest.raises(Fault) as raised:
        await attempt(RETRYABLE[fault]())
    assert raised.value.kind in ("transient", "throttled")


async def test_a_broken_stream_keeps_its_fragment_and_has_an_unknown_cost():
    with pytest.raises(Fault, match="The total is 1") as raised:
        await attempt(events(delta(content="The total is 1")))
    assert raised.value.billed and raised.value.usage is None


async def test_an_unknown_finish_reason_is_no_success():
    with pytest.raises(Fault, match="unknown finish reason 'odd'"):
        await attempt(streamed("8", finish="odd"))


async def test_streams_split_on_line_feeds_only():
    text = "a\u2028b\u0085c\rd"
    chunk = json.dumps(delta("stop", content=text), ensure_ascii=False)
    body = f": ping\r\n\r\nevent: message\r\ndata:{chunk}\r\n\r\ndata: [DONE]"
    assert (await attempt(web.Response(body=body.encode(), content_type="text/plain"))).message.content == text


@pytest.mark.parametrize(
    ("usage", "read"),
    [
        ({"prompt_tokens": 12, "completion_tokens": 3, "total_tokens": 715}, Usage(12, 703, reasoning=700)),
        (
            {"prompt_tokens": 90, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 64},
             "completion_tokens_details": {"reasoning_tokens": 40}},
            Usage(90, 50, cached=64, reasoning=40),
        ),
        ({"prompt_tokens": 9, "completion_tokens": 5, "prompt_tokens_details": None}, Usage(9, 5)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"prompt_tokens": 9, "completion_tokens": 0}, None),
        (None, None),
    ],
)  # fmt: skip
async def test_usage_counts_thinking_and_is_unknown_when_absent(usage, read):
    assert (await attempt(whole(content="8", usage=usage))).usage == read


def test_lone_surrogates_are_replaced_once_and_split_pairs_joined(tmp_path):
    def script(asked):
        return events(
            delta(content="ok \ud83d, \ud83d"), delta("stop", content="\ude42" + echo.right_move(asked.messages))
        )

    result, _, server = one_episode(tmp_path, script)
    assert solved(result) == 1 and server.asked[1].messages[2]["content"].startswith("ok \ufffd, 🙂")
    assert rb"ok \ud83d, " in (tmp_path / "run" / "journal.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (429, {"error": {"type": "insufficient_quota"}}, "quota"),
        (429, {"error": {"code": "project_spend_limit_exceeded"}}, "quota"),
        (429, [{"error": {"details": [{"quotaId": "RequestsPerDayPerProject"}, {"retryDelay": "30s"}]}}], "quota"),
        (429, {"error": {"message": "You exceeded your current quota", "quotaId": "RequestsPerMinute"}}, "throttled"),
        (429, {"error": {"message": "Request too large for gpt on tokens per min"}}, "rejected"),
        (200, {"error": {"code": "cyber_policy"}}, "refused"),
        (429, {"error": {"message": "Limit per minute reached. See your daily usage."}}, "throttled"),
        (403, {"error": {"message": "Your account has been flagged"}}, "denied"),
        (403, "<html>Blocked by the content filter</html>", "denied"),
        (403, {"error": {"code": 403, "metadata": {"flagged_input": "x"}}}, "refused"),
        (400, {"detail": [{"msg": "bad", "input": "insufficient funds: prompt is too long"}]}, "rejected"),
        (402, "Payment required", "quota"),
        (400, {"error": {"message": "Your credit balance is too low"}}, "quota"),
        (401, "no", "denied"),
        (404, {"error": "model not found"}, "denied"),
        (302, "", "denied"),
        (400, {"error": {"message": "bad parameter"}}, "rejected"),
        (400, {"error": {"type": "exceed_context_size_error"}}, "too_long"),
        (200, {"error": {"type": "invalid_request_error", "code": "context_length_exceeded"}}, "too_long"),
        (200, {"error": {"code": 402}}, "quota"),
        (503, "The daily maintenance is on", "transient"),
    ],
)
def test_errors_are_told_apart_by_body_and_status(status, body, kind):
    assert classify(status, body).kind == kind


def test_retry_after_in_each_form():
    assert retry_after({"Retry-After": "7", "retry-after-ms": "250"}) == 0.25
    assert retry_after({"Retry-After": "7"}) == 7
    soon = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 100))
    assert 50 < retry_after({"Retry-After": soon}) <= 100
    assert [retry_after({"Retry-After": odd}) for odd in ("soon", "nan", "")] == [None] * 3


def test_a_call_has_a_total_deadline_however_the_server_keeps_it_alive(tmp_path):
    class Drip(web.StreamResponse):
        async def prepare(self, request):
            await super().prepare(request)
            while True:
                await self.write(b": ping\n\n")
                await asyncio.sleep(0.02)

    replies = [Drip()]
    result, counts, _ = one_episode(tmp_path, lambda asked: replies.pop() if replies else echo.GIVE_UP, timeout=1.5)
    assert result.complete and counts == {"answered": 1, "retried": 1}


async def test_a_reply_that_llama_cpp_cannot_parse_is_the_models_own():
    with pytest.raises(Fault) as raised:
        await attempt(failure(500, "Failed to parse input at pos 22: \ufffd\ufffd"))
    assert (raised.value.kind, raised.value.billed) == ("unparsed", True)


async def test_a_connection_to_llama_cpp_is_not_kept_even_if_the_response_came_all_at_once():
    calls_by_connection = []

    async def serve(reader, writer):
        calls_by_connection.append(0)
        body = json.dumps({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]})
        with contextlib.suppress(asyncio.IncompleteReadError), contextlib.closing(writer):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                await reader.readexactly(int(re.search(r"Content-Length: (\d+)", head)[1]))
                calls_by_connection[-1] += 1
                kept = "close" if "Connection: close" in head else "keep-alive"
                headers = f"Server: llama.cpp\r\nConnection: {kept}\r\nContent-Length: {len(body)}"
                writer.write(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{body}".encode())

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        model = connect("ash", ModelSpec(model="chat/ash", base_url=url), RunInfo())
        for _ in range(5):
            await model.complete(Request("duel.play", [Message("user", "Hello")]))
        await model.close()
    assert calls_by_connection[-3:] == [1, 1, 1]  # the first call only finds out which server it is
