import pytest
from aiohttp import web

from sparring.models.types import Message, Outcome, Request, Usage
from tests.support.sdks import QUESTION, Api, duel, exchange, fault_of, move, next_turn, stream

MODEL = "anthropic/claude-opus-5"
COUNTS = {"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30, "output_tokens": 1}
START = {"type": "message_start", "message": {"model": "claude-opus-5-0601", "content": [], "usage": COUNTS}}
REDACTED = {"type": "redacted_thinking", "data": "Eu8B+/=="}
CACHED = {"cache_control": {"type": "ephemeral"}}


def said(text):
    return {"type": "text", "text": text}


def thought(text, signature="Eq0C+/=="):
    return {"type": "thinking", "thinking": text, "signature": signature}


def block_events(index, block):
    names = [name for name in ("text", "thinking", "signature") if name in block]
    yield {"type": "content_block_start", "index": index, "content_block": block | dict.fromkeys(names, "")}
    for name in names:
        for piece in [block[name]] if name == "signature" else [block[name][:2], block[name][2:]]:
            yield {"type": "content_block_delta", "index": index, "delta": {"type": f"{name}_delta", name: piece}}
    yield {"type": "content_block_stop", "index": index}


def streamed(*blocks, stop="end_turn", **fields):
    counts = {"input_tokens": None, "output_tokens": 50, "output_tokens_details": {"thinking_tokens": 45}}
    ending = {"type": "message_delta", "delta": {"stop_reason": stop, **fields}, "usage": counts}
    middle = [event for index, block in enumerate(blocks) for event in block_events(index, block)]
    return stream(START, {"type": "ping"}, *middle, ending, {"type": "message_stop"})


async def test_a_reply_is_read_and_no_unset_setting_is_sent():
    reply, asked = await exchange(MODEL, streamed(thought("Square it."), said("144")), Request("play", QUESTION, 64000))
    assert asked.body == {
        "model": "claude-opus-5",
        "system": [said("Be brief.")],
        "messages": [{"role": "user", "content": [said("12 x 12?")]}],
        "max_tokens": 64000,
        "stream": True,
    }
    assert (reply.message.content, reply.message.reasoning) == ("144", "Square it.")
    assert (reply.outcome, reply.finish, reply.served) == (Outcome.ANSWERED, "end_turn", "claude-opus-5-0601")
    assert reply.usage == Usage(input=100, output=50, cached=60, cache_written=30, reasoning=45)


@pytest.mark.parametrize(
    ("settings", "sent"),
    [({"temperature": 0.0, "top_p": 0.5}, {"temperature": 0, "top_p": 0.5}), ({"options": {"top_k": 4}}, {"top_k": 4})],
)
async def test_sampling_settings_go_to_the_version_of_the_api_that_takes_them(settings, sent):
    _, asked = await exchange(MODEL, streamed(said("144")), **settings)
    assert sent.items() <= asked.body.items()
    assert asked.headers["anthropic-version"] == "2023-06-01"


BUDGET = {"type": "enabled", "budget_tokens": 2048}


@pytest.mark.parametrize(
    ("effort", "options", "thinking", "output_config"),
    [
        ("max", {}, {"type": "adaptive"}, {"effort": "max"}),
        ("low", {"thinking": {"display": "omitted"}}, {"type": "adaptive", "display": "omitted"}, {"effort": "low"}),
        ("low", {"thinking": BUDGET}, BUDGET, {"effort": "low"}),
        ("2048", {}, BUDGET, None),
        ("none", {}, {"type": "disabled"}, None),
    ],
)
async def test_effort(effort, options, thinking, output_config):
    _, asked = await exchange(MODEL, streamed(said("144")), reasoning_effort=effort, options=options)
    assert (asked.body["thinking"], asked.body.get("output_config")) == (thinking, output_config)


@pytest.mark.parametrize(
    ("name", "effort", "thinking", "output_config"),
    [
        ("claude-sonnet-5-5", "none", {"type": "between_tools"}, None),
        ("us.anthropic.claude-sonnet-5.5-20260928", "none", {"type": "between_tools"}, None),
        ("claude-sonnet-5", "none", {"type": "disabled"}, None),
        ("claude-haiku-5-5", "none", {"type": "disabled"}, None),
        ("claude-haiku-4-5-20251001", "low", {"type": "enabled", "budget_tokens": 4096}, None),
        ("claude-sonnet-4-20250514", "high", {"type": "enabled", "budget_tokens": 6000}, None),
        ("claude-3-7-sonnet-latest", "low", {"type": "enabled", "budget_tokens": 4096}, None),
        ("claude-opus-4-5", "low", {"type": "enabled", "budget_tokens": 4096}, {"effort": "low"}),
        ("claude-sonnet-4-6", "low", {"type": "adaptive"}, {"effort": "low"}),
        ("house-model", "low", {"type": "adaptive"}, {"effort": "low"}),
    ],
)
async def test_thinking_is_asked_for_in_the_form_that_the_model_takes(name, effort, thinking, output_config):
    request = Request("play", QUESTION, 8000)
    _, asked = await exchange(f"anthropic/{name}", streamed(said("144")), request, reasoning_effort=effort)
    assert (asked.body["thinking"], asked.body.get("output_config")) == (thinking, output_config)


async def test_a_conversation_is_cached_from_its_first_turn():
    _, asked = await exchange(MODEL, streamed(said("144")), Request("play", QUESTION, continues=True))
    assert asked.body["system"] == [said("Be brief.") | CACHED]
    assert asked.messages == [{"role": "user", "content": [said("12 x 12?") | CACHED]}]


async def test_blank_messages_are_not_sent_blank():
    messages = [Message("system", ""), Message("user", " \n")]
    _, asked = await exchange(MODEL, streamed(said("?")), Request("play", messages))
    assert "system" not in asked.body
    assert asked.messages == [{"role": "user", "content": [said("(empty)")]}]


async def test_blocks_are_replayed_in_order_and_their_text_is_stored_once():
    blocks = [thought("Ponder ≤\n"), REDACTED, said("Twelve "), thought("", "omitted"), thought("More"), said("三")]
    reply, body = await next_turn(MODEL, streamed(*blocks), streamed(said("ok")))
    assert body["messages"][1:] == [
        {"role": "assistant", "content": blocks},
        {"role": "user", "content": [said("Go on.") | CACHED]},
    ]
    assert reply.message.content == "Twelve 三"
    assert reply.message.native.isascii()
    assert "Ponder" not in reply.message.native and "Twelve" not in reply.message.native


@pytest.mark.parametrize(
    ("blocks", "stop", "outcome", "replay"),
    [
        ([thought("Let me", signature="")], "max_tokens", Outcome.TRUNCATED, [said("(empty)")]),
        ([thought("Hm")], "max_tokens", Outcome.TRUNCATED, [thought("Hm"), said("(empty)")]),
        ([thought("Hm"), said("It is")], "max_tokens", Outcome.TRUNCATED, [thought("Hm"), said("It is")]),
        ([], "refusal", Outcome.REFUSED, [said("(empty)")]),
        ([thought("Hm"), said("\n\n")], "end_turn", Outcome.EMPTY, [thought("Hm"), said("(empty)")]),
        ([said("It")], "model_context_window_exceeded", Outcome.TOO_LONG, [said("It")]),
        ([thought("Local", ""), said("144")], "end_turn", Outcome.ANSWERED, [thought("Local", ""), said("144")]),
        ([thought("a \ud83d"), REDACTED, said("144")], "end_turn", Outcome.ANSWERED, [REDACTED, said("144")]),
    ],
)
async def test_any_turn_leaves_a_history_that_the_api_accepts(blocks, stop, outcome, replay):
    reply, body = await next_turn(MODEL, streamed(*blocks, stop=stop), streamed(said("ok")))
    assert (reply.outcome, reply.finish) == (outcome, stop)
    assert body["messages"][1]["content"] == replay


async def test_thinking_from_which_a_key_was_scrubbed_no_longer_fits_its_signature():
    first = streamed(thought("I saw CANARY-123."), said("144"))
    _, body = await next_turn(MODEL, first, streamed(said("ok")), keys=["CANARY-123"])
    assert body["messages"][1]["content"] == [said("144")]


async def test_a_whole_body_is_accepted():
    whole = {"content": [], "stop_reason": "refusal", "stop_details": {"category": "bio"}, "usage": COUNTS}
    reply, _ = await exchange(MODEL, web.json_response(whole))
    assert (reply.outcome, reply.usage, reply.detail) == (Outcome.REFUSED, Usage(100, 1, 60, 30), '{"category": "bio"}')


async def test_the_opening_count_is_not_taken_for_the_last():
    ending = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
    reply, _ = await exchange(MODEL, stream(START, *block_events(0, said("144")), ending))
    assert (reply.message.content, reply.usage) == ("144", None)


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


@pytest.mark.parametrize(
    ("events", "kind", "billed"),
    [
        ([START, *block_events(0, said("The total is 1"))], "transient", True),
        ([START, {"type": "message_stop"}], "transient", True),
        ([START, OVERLOADED], "transient", True),
        ([OVERLOADED], "transient", False),
        ([{"type": "error", "error": {"type": "rate_limit_error"}}], "throttled", False),
        ([START, {"type": "content_block_delta", "delta": {"type": "text_delta", "text": 7}}], "transient", True),
    ],
)
async def test_trouble_inside_a_stream(events, kind, billed):
    fault = await fault_of(MODEL, stream(*events))
    assert (fault.kind, fault.billed, fault.usage) == (kind, billed, None)


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (400, {"message": "prompt is too long: 210000 tokens > 200000 maximum"}, "too_long"),
        (400, {"message": "Your credit balance is too low to access the Anthropic API."}, "quota"),
        (429, {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}, "quota"),
        (529, {"type": "overloaded_error"}, "transient"),
    ],
)
async def test_error_responses(status, error, kind):
    fault = await fault_of(MODEL, web.json_response({"type": "error", "error": error}, status=status))
    assert (fault.kind, fault.billed) == (kind, False)


async def test_an_unknown_ending_is_no_success():
    fault = await fault_of(MODEL, streamed(said("144"), stop="pause_turn"))
    assert (fault.kind, fault.billed, fault.usage.output) == ("rejected", True, 50)


@pytest.mark.usefixtures("no_page")
def test_a_duel_gets_its_thinking_back(tmp_path):
    def turn(observation):
        return [thought(f"I read: {observation}", observation[::-1]), REDACTED, said(move(observation))]

    def script(asked):
        assert asked.body["max_tokens"] > 0
        if asked.stage == "preflight":
            return streamed(said("OK"))
        seen = [blocks[0]["text"] for blocks in asked.texts("user")]
        assert asked.texts("assistant") == [turn(text) for text in seen[:-1]]
        assert asked.texts("user") == [*([said(text)] for text in seen[:-1]), [said(seen[-1]) | CACHED]]
        return streamed(*turn(seen[-1]))

    with Api(script=script) as server:
        result = duel(tmp_path, MODEL, server)
    assert result.complete and result["solvers"]["m"]["solve"]["value"] == 1
    assert sorted(len(asked.messages) for asked in server.asked[1:]) == [1] * 4 + [3] * 4 + [5] * 4
    assert result["cost"]["total"] == pytest.approx(13 * (70 * 1 + 30 * 1.25 + 50 * 10) / 1e6)
