"""How a reply ended: by the server's word for it, and by the evidence where that word cannot be trusted."""

import functools
import re

from msgspec.structs import replace

from sparring.models.faults import Fault, FaultKind
from sparring.models.reading import warned
from sparring.models.types import Message, Outcome, Reply, Request

NOTHING_GENERATED = "the response holds nothing that the model generated: no text, no reasoning and no output tokens"
_FILLED_THE_CAP = "filled the output cap exactly, and may have been cut off, though the server says otherwise"
_CLOSED_ANSWER = re.compile(r"(\}|</\w+>|```)[\s$*.\\\])]*\Z")
_CALLED_TOOLS = "tool_calls tool_call tool_use function_call"
# One table serves all providers, since gateways pass on the words of the services behind them.
_OWN = {
    Outcome.ANSWERED: """stop stop_sequence stop_token stopped end end_turn end_of_turn end_of_text end_of_sequence
        eos eos_token complete completed finished done normal eosFound stopStringFound""",
    # A server that stops a model for repeating itself has only spared it the way to the cap.
    Outcome.TRUNCATED: """length max_tokens max_output_tokens max_completion_tokens max_new_tokens max_len max_length
        limit length_limit token_limit truncated model_length max_context maxPredictedTokensReached contextLengthReached
        repetition repetition_detected repetition_truncation repetition_limit repeat loop loop_detected""",
    Outcome.TOO_LONG: "model_context_window_exceeded context_length_exceeded",
    Outcome.REFUSED: """refusal content_filter content_filtered guardrail_intervened sensitive error_toxic
        safety recitation language blocklist prohibited_content spii escalation model_armor
        image_safety image_prohibited_content image_recitation""",
    # A reply that ends in order to call a tool, but holds no call, cannot be used either.
    Outcome.UNPARSED: f"""{_CALLED_TOOLS} function_call_filter unexpected_tool_call too_many_tool_calls
        malformed_function_call malformed_tool_use malformed_model_output malformed_response
        schema_enforcement_failed""",
}
_FAILED: dict[FaultKind, str] = {
    "transient": "error abort aborted cancelled failed network_error insufficient_system_resource load unload",
    "denied": "pup_limited_disabled",
}


@functools.lru_cache(256)
def _spelling(finish: str) -> str:
    """`REASON_MAX_LEN` is `max_len`, and `content_filter: RECITATION` is `content_filter`."""
    return re.sub(r"^(finish)?reason", "", re.sub(r"[^a-z]", "", finish.partition(":")[0].lower()))


_OUTCOMES = {_spelling(word): outcome for outcome, words in _OWN.items() for word in words.split()}
_OUTCOMES_WITH_CALLS = _OUTCOMES | {_spelling(word): Outcome.ANSWERED for word in _CALLED_TOOLS.split()}
_FAULTS = {_spelling(word): kind for kind, words in _FAILED.items() for word in words.split()}


def outcome_of(finish: str, has_calls: bool = False) -> Outcome | None:
    """None where the model did not end the reply, or the word is unknown."""
    return (_OUTCOMES_WITH_CALLS if has_calls else _OUTCOMES).get(_spelling(finish))


def fault_of(finish: str) -> Fault:
    """The fault of a finish reason that has no outcome. An unknown one is not worth paying for again."""
    if kind := _FAULTS.get(_spelling(finish)):
        return Fault(kind, f"the server gave up: {finish}", billed=True)
    if _spelling(finish) == "continuation":
        advice = "Use the google provider, or a max_tokens of at most 65,536"
        return Fault("rejected", f"the reply goes on in another request, which was not sent. {advice}", billed=True)
    return Fault("rejected", f"unknown finish reason {finish!r}", billed=True)


def is_blank(message: Message) -> bool:
    return not (message.content.strip() or message.reasoning.strip() or message.tool_calls)


def generated_nothing(reply: Reply) -> bool:
    """Whether a response shows no sign that the model ran, which makes it the service's fault.

    One counted token is such a sign: a model that ends its turn at once has given an empty reply.
    """
    if reply.unseen_output or not is_blank(reply.message):
        return False
    if reply.usage is None:  # then a cut may have come in reasoning that is not shown
        return reply.outcome == Outcome.ANSWERED
    return not reply.usage.output and reply.outcome in (Outcome.ANSWERED, Outcome.TRUNCATED)


def checked_against_cap(reply: Reply, cap: int | None) -> Reply:
    """The reply as `truncated` where the cap cut it off and the server did not say so.

    A reply far past the cap was not cut: the server ignores the cap, or leaves reasoning out of it.
    """
    if reply.outcome != Outcome.ANSWERED or not (reply.usage and cap):
        return reply
    output = reply.usage.output
    if not reply.finish and output >= cap:
        return replace(reply, outcome=Outcome.TRUNCATED)
    # A server that drafts several tokens at a step can pass the cap by a few.
    if output < cap or not any(0 <= count - cap <= cap // 50 for count in (output, output - reply.usage.reasoning)):
        return reply
    calls = reply.message.tool_calls
    if calls:
        is_closed = bool(calls[-1].text) and not calls[-1].error
    else:
        is_closed = bool(_CLOSED_ANSWER.search(reply.message.content[-100:]))
    return warned(reply, _FILLED_THE_CAP) if is_closed else replace(reply, outcome=Outcome.TRUNCATED)


def checked_tool_calls(reply: Reply, request: Request) -> Reply:
    """The reply with tool calls that can be run, each with an id of its own, or else with none.

    Calls cannot be run if the reply was cut off or refused, if no tool was offered, or if one has no name. They are
    then kept in `detail`, since every call in a conversation must get a result.
    """
    if not (calls := reply.message.tool_calls):
        return reply
    outcome = reply.outcome
    if outcome == Outcome.ANSWERED and request.tools and all(call.name for call in calls):
        ids = [call.id for message in (*request.messages, reply.message) for call in message.tool_calls]
        # Nine letters and digits, which is the only form that Mistral's models take.
        renamed = (
            call if call.id and ids.count(call.id) == 1 else replace(call, id=f"call{len(request.messages):03}{n:02}")
            for n, call in enumerate(calls)
        )
        return replace(reply, message=replace(reply.message, tool_calls=tuple(renamed)))
    if outcome == Outcome.ANSWERED and (request.tools or outcome_of(reply.finish) == Outcome.UNPARSED):
        outcome = Outcome.UNPARSED
    written = ", ".join(f"{call.name}({call.text})" for call in calls)
    detail = f"{reply.detail} Tool calls that were not run: {written}".strip()
    message = replace(reply.message, tool_calls=())
    return replace(reply, message=message, outcome=outcome, detail=detail, unseen_output=True)
