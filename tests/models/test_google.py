import base64
import json

import pytest
from aiohttp import web

import sparring
from sparring.engine.players import Player
from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.provider import RunInfo, connect
from sparring.models.sampling import ignored_settings
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec, Price
from sparring.models.types import Outcome, Request, Usage
from tests.support import echo
from tests.support.sdks import QUESTION, Api, duel, exchange, fault_of, move, next_turn, opened, stream
from tests.support.server import failure

MODEL = "google/gemini-3.5-flash"
COUNTS = {"promptTokenCount": 12, "candidatesTokenCount": 3, "thoughtsTokenCount": 700, "totalTokenCount": 715}


def said(text, signature=None, **fields):
    return {"text": text, **fields} | ({"thoughtSignature": base64.b64encode(signature).decode()} if signature else {})


def thought(text, signature=None):
    return said(text, signature, thought=True)


def chunk(*parts, finish=None, counts=None, **fields):
    candidate = {"content": {"role": "model", "parts": list(parts)}} if parts else {}
    return {
        "candidates": [candidate | ({"finishReason": finish} if finish else {}) | fields],
        "usageMetadata": counts or {"promptTokenCount": 12, "totalTokenCount": 12},
        "modelVersion": "gemini-3.5-flash-002",
    }


def streamed(*parts, finish="STOP", counts=COUNTS):
    return stream(*map(chunk, parts), chunk(finish=finish, counts=counts))


def parts_of(content):
    """The API reads both alphabets of base64, and the SDK writes the one for URLs."""
    standard = str.maketrans("-_", "+/")
    return [
        {k: v.translate(standard) if k == "thoughtSignature" else v for k, v in p.items()} for p in content["parts"]
    ]


async def test_a_reply_is_read_and_no_unset_setting_is_sent():
    reply, asked = await exchange(MODEL, streamed(thought("Square it."), said("1"), said("44")))
    assert asked.body == {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [{"role": "user", "parts": [{"text": "12 x 12?"}]}],
        "generationConfig": {},
    }
    assert (reply.message.content, reply.message.reasoning) == ("144", "Square it.")
    assert (reply.outcome, reply.finish, reply.served) == (Outcome.ANSWERED, "STOP", "gemini-3.5-flash-002")
    assert reply.usage == Usage(input=12, output=703, reasoning=700)


@pytest.mark.parametrize(
    ("effort", "thinking"),
    [("low", {"thinkingLevel": "LOW"}), ("2048", {"thinkingBudget": 2048}), ("none", {"thinkingBudget": 0})],
)
async def test_settings_and_options_are_sent(effort, thinking):
    options = {"generation_config": {"topK": 4, "thinkingConfig": {"includeThoughts": True}}, "notInventedYet": 1}
    settings = {"temperature": 0.0, "top_p": 0.5, "reasoning_effort": effort, "options": options}
    _, asked = await exchange(MODEL, streamed(said("144")), Request("play", QUESTION, 900), **settings)
    assert asked.body["notInventedYet"] == 1
    assert asked.body["generationConfig"] == {
        "maxOutputTokens": 900,
        "temperature": 0,
        "topP": 0.5,
        "topK": 4,
        "thinkingConfig": thinking | {"includeThoughts": True},
    }


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        (COUNTS | {"candidatesTokenCount": 703, "cachedContentTokenCount": 8}, Usage(12, 703, 8, reasoning=700)),
        (COUNTS | {"totalTokenCount": None}, Usage(12, 703, reasoning=700)),
        ({"promptTokenCount": 12, "totalTokenCount": 12}, None),
        ({"totalTokenCount": 715}, None),
    ],
)
async def test_usage(counts, usage):
    reply, _ = await exchange(MODEL, streamed(said("144"), counts=counts))
    assert reply.usage == usage


async def test_signatures_are_replayed_in_their_own_parts_and_text_is_stored_once():
    signed = [said("e", b"\xfb\xff\xfe"), said(" 三"), said("", b"last")]
    first = streamed(thought("Pon"), thought("der ≤"), said("Twe"), said("lv"), *signed)
    reply, body = await next_turn(MODEL, first, streamed(said("ok")))
    assert body["contents"][1]["role"] == "model"
    assert parts_of(body["contents"][1]) == [thought("Ponder ≤"), said("Twelv"), *signed]
    assert reply.message.content == "Twelve 三"
    assert reply.message.native.isascii()
    assert "Ponder" not in reply.message.native and "Twelv" not in reply.message.native


@pytest.mark.parametrize(
    ("parts", "finish", "outcome", "replay"),
    [
        ([], "MAX_TOKENS", Outcome.TRUNCATED, [said("(empty)")]),
        ([thought("Hm", b"sign")], "MAX_TOKENS", Outcome.TRUNCATED, [thought("Hm", b"sign"), said("(empty)")]),
        ([], "SAFETY", Outcome.REFUSED, [said("(empty)")]),
        ([said("It was the best")], "RECITATION", Outcome.REFUSED, [said("It was the best")]),
        ([said("")], "STOP", Outcome.EMPTY, [said("(empty)")]),
        ([], "MALFORMED_FUNCTION_CALL", Outcome.UNPARSED, [said("(empty)")]),
        ([], "MALFORMED_RESPONSE", Outcome.UNPARSED, [said("(empty)")]),
    ],
)
async def test_any_turn_leaves_a_history_that_the_api_accepts(parts, finish, outcome, replay):
    reply, body = await next_turn(MODEL, streamed(*parts, finish=finish), streamed(said("ok")))
    assert (reply.outcome, reply.finish) == (outcome, finish)
    assert parts_of(body["contents"][1]) == replay


async def test_a_blocked_prompt_is_a_refusal():
    blocked = {"promptFeedback": {"blockReason": "OTHER"}, "usageMetadata": {"promptTokenCount": 12}}
    reply, _ = await exchange(MODEL, stream(blocked))
    assert (reply.outcome, reply.finish, reply.usage) == (Outcome.REFUSED, "OTHER", Usage(12, 0))


def unfinished(*parts, token="bW9yZQ=="):
    return stream(chunk(*parts, finish="CONTINUATION", counts=COUNTS, continuationToken=token))


async def test_a_reply_that_goes_on_in_further_requests_is_joined_and_all_are_counted():
    last = {"promptTokenCount": 1418, "candidatesTokenCount": 2, "totalTokenCount": 1420}
    responses = unfinished(thought("Hm")), unfinished(said("It is 1"), token="+/8="), streamed(said("44"), counts=last)
    with Api(*responses) as server:
        async with opened(MODEL, server) as model:
            reply = await model.complete(Request("play", QUESTION, 200_000))
    assert (reply.outcome, reply.message.content, reply.message.reasoning) == (Outcome.ANSWERED, "It is 144", "Hm")
    assert reply.usage == Usage(12 + 12 + 1418, 703 + 703 + 2, reasoning=1400)
    first, *later = (asked.body for asked in server.asked)
    assert later == [first | {"continuationToken": token} for token in ("bW9yZQ==", "+/8=")]


async def test_a_reply_does_not_go_on_past_its_cap():
    reply, _ = await exchange(MODEL, unfinished(said("It is")), Request("play", QUESTION, 700))
    assert (reply.outcome, reply.message.content) == (Outcome.TRUNCATED, "It is")


@pytest.mark.parametrize(
    "second", [lambda: unfinished(said("44")), lambda: failure(503), lambda: stream(chunk(said("4")))]
)
async def test_a_reply_that_cannot_go_on_is_the_services_fault(second):
    with Api(unfinished(said("It is 1")), second()) as server:
        async with opened(MODEL, server) as model:
            with pytest.raises(Fault) as raised:
                await model.complete(Request("play", QUESTION))
    assert (raised.value.kind, raised.value.billed, len(server.asked)) == ("transient", True, 2)


def test_a_budget_reserves_for_each_request_of_a_long_reply():
    spec = ModelSpec(MODEL, max_tokens=150_000, price=Price(1, 0))
    player = Player(spec, connect("m", spec, RunInfo(needs_keys=False)), True, Secrets())
    assert player.worst(1, 1000) >= (1000 + (1000 + 65_536) + (1000 + 2 * 65_536)) / 1e6


@pytest.mark.usefixtures("no_page")
@pytest.mark.parametrize(
    ("name", "served", "settings", "calls"),
    [
        ("gemini-3.6-flash", "", {"temperature": 0.0}, 0),
        ("gemini-3.5-flash-lite", "", {"top_p": 0.5}, 0),
        ("gemini-4-hydrogen", "", {"options": {"generation_config": {"top_k": 4}}}, 0),
        ("gemini-flash-latest", "gemini-3.8-flash", {"temperature": 0.0}, 1),
    ],
)
def test_a_sampling_setting_that_gemini_would_ignore_is_an_error(tmp_path, name, served, settings, calls):
    reply = chunk(said(echo.GIVE_UP), finish="STOP", counts=COUNTS) | {"modelVersion": served or name}
    with Api(script=lambda asked: stream(reply)) as server:

        def run(**chosen):
            models = {"m": {"model": f"google/{name}", "base_url": server.url, **chosen}}
            return sparring.run(
                "duel", echo.config(models, echo.write(tmp_path / "room"), seeds=1), out=tmp_path / "run"
            )

        with pytest.raises(InputError, match=r"(temperature|top_p|top_k), but to no effect"):
            run(**settings)
        assert len(server.asked) == calls and run().complete


@pytest.mark.parametrize("name", ["gemini-3.5-flash", "gemini-3-flash-preview", "gemini-2.5-flash-lite", "gemma-4-31b"])
def test_earlier_models_honour_sampling_settings(name):
    assert not ignored_settings(ModelSpec(f"google/{name}", temperature=0.0))


async def test_a_whole_body_is_accepted():
    whole = json.dumps(chunk(said("144"), finish="STOP", counts=COUNTS), indent=2)
    reply, _ = await exchange(MODEL, web.json_response(text=whole))
    assert (reply.message.content, reply.usage.output) == ("144", 703)


@pytest.mark.parametrize(
    ("events", "kind", "billed"),
    [
        ([chunk(said("The total is 1"))], "transient", True),
        ([chunk(said("1")), {"error": {"code": 503, "status": "UNAVAILABLE"}}], "transient", True),
        ([{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}], "throttled", False),
    ],
)
async def test_trouble_inside_a_stream(events, kind, billed):
    fault = await fault_of(MODEL, stream(*events))
    assert (fault.kind, fault.billed, fault.usage) == (kind, billed, None)


def exhausted(period, delay):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel", "quotaValue": "250"}
    return {
        "message": "You exceeded your current quota.",
        "details": [{"violations": [violation]}, {"retryDelay": delay}],
    }


@pytest.mark.parametrize(
    ("status", "error", "kind", "wait"),
    [
        (429, exhausted("Minute", "7.5s"), "throttled", 7.5),
        (429, exhausted("Day", "30s"), "quota", 30),
        (429, exhausted("Month", "90000s"), "quota", 90000),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "denied", None),
        (400, {"message": "The input token count (2000000) exceeds the maximum allowed."}, "too_long", None),
    ],
)
async def test_error_responses(status, error, kind, wait):
    fault = await fault_of(MODEL, web.json_response({"error": {"code": status, **error}}, status=status))
    assert (fault.kind, fault.retry_after, fault.billed) == (kind, wait, False)


@pytest.mark.filterwarnings("ignore:.*is not a valid FinishReason")
@pytest.mark.parametrize("finish", ["OTHER", "MOON_PHASE"])
async def test_an_unknown_ending_is_no_success(finish):
    fault = await fault_of(MODEL, streamed(said("144"), finish=finish))
    assert (fault.kind, fault.billed, fault.usage.output) == ("rejected", True, 703)
    assert finish in fault.detail


@pytest.mark.parametrize(
    ("variables", "key"), [(["GEMINI_API_KEY"], "gemini"), (["GEMINI_API_KEY", "GOOGLE_API_KEY"], "google")]
)
def test_either_variable_holds_the_key(monkeypatch, variables, key):
    for variable in variables:
        monkeypatch.setenv(variable, variable[:6].lower())
    assert connect("m", ModelSpec(MODEL), RunInfo()).key == key


def test_a_name_cannot_change_the_address():
    with pytest.raises(InputError, match="not the name of a Gemini model"):
        connect("m", ModelSpec("google/flash?alt=json"), RunInfo(needs_keys=False))


@pytest.mark.usefixtures("no_page")
def test_a_duel_gets_its_signatures_back(tmp_path):
    def turn(observation):
        return [thought(f"I read: {observation}"), said(move(observation)), said("", observation.encode())]

    def script(asked):
        if asked.stage == "preflight":
            return streamed(said("OK"))
        contents = asked.body["contents"]
        seen = [content["parts"][0]["text"] for content in contents[::2]]
        assert [parts_of(content) for content in contents[1::2]] == [turn(text) for text in seen[:-1]]
        return streamed(*turn(seen[-1]))

    with Api(script=script) as server:
        result = duel(tmp_path, MODEL, server)
    assert result.complete and result["solvers"]["m"]["solve"]["value"] == 1
    assert sorted(len(asked.body["contents"]) for asked in server.asked[1:]) == [1] * 4 + [3] * 4 + [5] * 4
    assert result["cost"]["total"] == pytest.approx(13 * (12 * 1 + 703 * 10) / 1e6)
