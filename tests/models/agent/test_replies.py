"""Only a positive final event makes a reply, and each failure gets its own kind."""

import pytest

from sparring.models.agent.client import Session
from sparring.models.agent.events import Event
from sparring.models.agent.failures import fault_of
from sparring.models.agent.model import CLIENTS
from sparring.models.faults import Fault
from sparring.models.process import Finished
from sparring.models.reading import settled
from sparring.models.secrets import Secrets
from sparring.models.types import Message, Outcome, Request

HELLO = Request("play", [Message("user", "Hello \u2264 \u4e09")])
PARTIAL = "\\boxed{partial}"


def failing(client, error):
    """Events in which some text comes before an error."""
    return {
        "claude": [
            {"type": "assistant", "message": {"content": [{"type": "text", "text": PARTIAL}]}},
            {"type": "result", "subtype": "success", "is_error": True, "result": error},
        ],
        "codex": [
            {"type": "item.completed", "item": {"type": "agent_message", "text": PARTIAL}},
            {"type": "turn.failed", "error": {"message": error}},
        ],
        "gemini": [
            {"type": "message", "role": "assistant", "content": PARTIAL},
            {"type": "result", "status": "error", "error": {"type": "Error", "message": error}},
        ],
        "opencode": [
            {"type": "text", "part": {"text": PARTIAL}},
            {"type": "step_finish", "part": {"reason": "tool-calls"}},
            {"type": "error", "error": {"name": "APIError", "data": {"message": error}}},
        ],
    }[client]


def read(client, *events):
    return CLIENTS[client].read([Event(event) for event in events], Session())


async def test_an_error_or_silence_with_status_0_is_no_answer(machine, client):
    agent = machine.agent(client)
    for orders, said in (
        ({"events": failing(client, "limit hit")}, "limit hit"),
        ({"events": []}, "status 0 and no finished turn"),
        ({"cut": 9}, "no finished turn"),
    ):
        machine.order(**orders)
        with pytest.raises(Fault, match=said) as caught:
            await agent.complete(HELLO)
        assert caught.value.kind == "transient"


async def test_odd_text_survives_noise_a_torn_line_and_a_bad_status(machine, client):
    text = "a\u2028b\u0085c \u2264 \u4e09 \ud83d"
    machine.order(says=text, before='Update available\n[1]\n{"type": 5}\n', after='{"type": "err', status=1)
    reply = await machine.agent(client).complete(HELLO)
    assert (reply.outcome, reply.message.content) == (Outcome.ANSWERED, text)
    assert reply.message.native.isascii()
    assert "Hello \u2264 \u4e09" in machine.calls[0]["prompt"]


async def test_the_clients_own_key_is_not_repeated(machine, monkeypatch):
    monkeypatch.setenv("STUB_API_KEY", "CANARY-1")
    agent = machine.agent("claude")
    machine.order(says="I found CANARY-1")
    assert settled(await agent.complete(HELLO), agent.spec, Secrets()).message.content == "I found [key]"
    for orders in ({"events": failing("claude", "bad CANARY-1")}, {"events": [], "errors": "bad CANARY-1"}):
        machine.order(**orders)
        with pytest.raises(Fault, match=r"bad \[key\]"):
            await agent.complete(HELLO)


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ("You've hit your limit · resets 3pm", "quota"),
        ("You've hit your usage limit. Try again in 3 days.", "quota"),
        ("Credit balance is too low", "quota"),
        ("[API Error: You have exhausted your daily quota on this model.]", "quota"),
        ("Invalid API key · Please run /login", "denied"),
        ("unexpected status 401 Unauthorized", "denied"),
        ("exceeded retry limit, last status: 429 Too Many Requests", "throttled"),
        ("Rate limit reached", "throttled"),
        ("Server is temporarily limiting requests (not your usage limit)", "throttled"),
        ("API Error: 529 Overloaded", "transient"),
        ("stream disconnected after 401 bytes", "transient"),
        ("No conversation found with session ID: s-1", "transient"),
        ("API Error: 400 unsupported value", "rejected"),
        ("Prompt is too long", "too_long"),
    ],
)
def test_failures_are_told_apart(client, error, kind):
    turn = read(client, *failing(client, error))
    assert (turn.outcome, turn.text) == (Outcome.ERROR, "")
    assert fault_of(client, turn, Finished(0, "", ""), started=True, resumed=False).kind == kind


@pytest.mark.parametrize(
    ("log", "started", "kind"),
    [
        ("Please set an Auth method in your settings.json", False, "denied"),
        ("error: unknown option '--effort'", False, "denied"),
        ("plugin flagged as outdated", False, "transient"),
        ("a plugin's server answered HTTP 401", True, "transient"),
    ],
)
def test_a_log_names_the_cause_only_of_a_failure_to_start(log, started, kind):
    assert fault_of("gemini", read("gemini"), Finished(1, "", log), started, resumed=False).kind == kind


@pytest.mark.parametrize(
    ("client", "event", "outcome"),
    [
        ("claude", {"type": "result", "subtype": "success", "stop_reason": "max_tokens"}, "truncated"),
        ("claude", {"type": "result", "subtype": "error_max_turns", "is_error": True}, "truncated"),
        ("claude", {"type": "result", "is_error": True, "stop_reason": "refusal", "result": "API Error"}, "refused"),
        ("claude", {"type": "result", "subtype": "error_during_execution", "is_error": False}, "error"),
        ("gemini", {"type": "result", "status": "error", "error": {"type": "FatalTurnLimitedError"}}, "truncated"),
        ("opencode", {"type": "step_finish", "part": {"reason": "length"}}, "truncated"),
        ("opencode", {"type": "step_finish", "part": {"reason": "content-filter"}}, "refused"),
        ("opencode", {"type": "step_finish", "part": {"reason": "tool-calls"}}, "error"),
        ("codex", {"type": "turn.completed", "usage": "none"}, "answered"),
    ],
)
def test_endings(client, event, outcome):
    turn = read(client, event)
    assert (turn.outcome, turn.text, turn.usage, turn.cost) == (outcome, "", None, None)


def gemini_gave_up(message, generated=5):
    stats = {"input_tokens": 9, "total_tokens": 9 + generated}
    return [
        {"type": "message", "role": "assistant", "content": PARTIAL},
        {"type": "error", "severity": "error", "message": message},
        {"type": "result", "status": "error", "stats": stats},
    ]


def opencode_error(name):
    return [{"type": "step_finish", "part": {"reason": "other"}}, {"type": "error", "error": {"name": name}}]


INCOMPLETE = "stream disconnected before completion: Incomplete response returned, reason: "
NO_TEXT = "The model returned an empty response with no text or thoughts."
LOOP = [{"type": "error", "severity": "warning", "message": "Loop detected"}, {"type": "result", "status": "success"}]
OWN_OUTCOMES = [
    ("gemini", gemini_gave_up("Model response was truncated because it exceeded the token limit."), "truncated"),
    ("gemini", gemini_gave_up("The model response was blocked due to safety settings.", 0), "refused"),
    ("gemini", gemini_gave_up("The model response was blocked due to recitation/copyright filters."), "refused"),
    ("gemini", gemini_gave_up("The model returned reasoning thoughts but no final response text."), "empty"),
    ("gemini", gemini_gave_up("Model stream ended with malformed function call."), "unparsed"),
    ("gemini", gemini_gave_up("Maximum session turns exceeded"), "truncated"),
    ("gemini", gemini_gave_up(NO_TEXT), "empty"),
    ("gemini", LOOP, "truncated"),
    ("codex", failing("codex", f"{INCOMPLETE}max_output_tokens"), "truncated"),
    ("codex", failing("codex", f"{INCOMPLETE}content_filter"), "refused"),
    ("codex", failing("codex", "This request has been flagged for possible cybersecurity risk."), "refused"),
    ("codex", failing("codex", "Invalid prompt: your prompt was flagged as violating our usage policy."), "refused"),
    ("claude", failing("claude", "API Error: the response exceeded the 32000 output token maximum."), "truncated"),
    ("claude", failing("claude", "API Error: Claude Code is unable to respond to this request"), "refused"),
    ("opencode", opencode_error("MessageOutputLengthError"), "truncated"),
    ("opencode", opencode_error("ContentFilterError"), "refused"),
]


@pytest.mark.parametrize(("client", "events", "outcome"), OWN_OUTCOMES)
async def test_what_the_model_did_is_its_outcome_though_the_client_calls_it_an_error(machine, client, events, outcome):
    machine.order(events=events, status=1)
    reply = await machine.agent(client).complete(HELLO)
    assert (reply.outcome, reply.message.content) == (outcome, "")
    assert reply.detail


@pytest.mark.parametrize(
    ("client", "events"),
    [
        ("gemini", gemini_gave_up(NO_TEXT, generated=0)),
        ("gemini", gemini_gave_up("Model stream ended without a finish reason.")),
        ("codex", failing("codex", "stream disconnected before completion: idle timeout")),
        ("codex", failing("codex", "Your account was flagged for unusual activity.")),
    ],
)
async def test_what_the_service_did_is_still_a_fault(machine, client, events):
    machine.order(events=events)
    with pytest.raises(Fault):
        await machine.agent(client).complete(HELLO)


async def test_codex_names_the_model_that_its_request_was_sent_on_to(machine):
    notice = {"type": "error", "message": "model rerouted: m1 -> m0 (HighRiskCyberActivity)"}
    machine.order(events=[{"type": "item.completed", "item": notice}, {"type": "turn.completed"}])
    assert (await machine.agent("codex").complete(HELLO)).served == "m0 (codex 1.2.3)"


@pytest.mark.parametrize(("written", "served"), [(5, "large"), (0, "small")])
def test_gemini_names_another_model_only_if_the_one_asked_for_wrote_nothing(written, served):
    models = {"large": {"total_tokens": 10, "output_tokens": written}, "small": {"total_tokens": 90}}
    assert (
        read("gemini", {"type": "init", "model": "large"}, {"type": "result", "stats": {"models": models}}).model
        == served
    )


async def test_a_refusal_does_not_look_like_a_change_of_model(machine):
    agent = machine.agent("claude")
    first = await agent.complete(HELLO)
    machine.order(events=[{"type": "result", "is_error": True, "stop_reason": "refusal", "result": "API Error"}])
    assert (await agent.complete(HELLO)).served == first.served == "served-1 (claude 1.2.3)"


async def test_a_secret_among_the_arguments_is_not_repeated(machine):
    machine.order(computes="' '.join(ARGUMENTS)")
    reply = await machine.agent("codex", options={"args": ["--token", "CANARY-argument"]}).complete(HELLO)
    assert "--token [key]" in reply.message.content


def test_claudes_empty_result_falls_back_on_its_own_last_words_but_never_on_an_error():
    def said(text, model="m", **more):
        return {"type": "assistant", "message": {"model": model, "content": [{"type": "text", "text": text}]}, **more}

    result = {"type": "result", "subtype": "success", "result": ""}
    assert read("claude", said("mine"), said("a delegate's", parent_tool_use_id="t"), result).text == "mine"
    assert read("claude", said("mine"), said("API Error", "<synthetic>"), result).outcome == Outcome.ERROR
