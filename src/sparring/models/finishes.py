"""How a reply ended: by the server's word for it, and by the evidence where that word cannot be trusted."""

import re

from msgspec.structs import replace

from sparring.models.faults import Fault, FaultKind
from sparring.models.reading import warned
from sparring.models.types import Outcome, Reply

NOTHING_GENERATED = "the response holds nothing that the model generated: no text, no reasoning and no output tokens"
_FILLED_THE_CAP = "filled the output cap exactly, and may have been cut off, though the server says otherwise"
_CLOSED_ANSWER = re.compile(r"(\}|</\w+>|```)[\s$*.\\\])]*\Z")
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
    # No tool is ever offered, so a call to one is a reply that cannot be used.
    Outcome.UNPARSED: """tool_calls tool_call tool_use function_call function_call_filter unexpected_tool_call
        too_many_tool_calls malformed_function_call malformed_tool_use malformed_model_output malformed_response
        schema_enforcement_failed""",
}
_FAILED: dict[FaultKind, str] = {
    "transient": "error abort aborted cancelled failed network_error insufficient_system_resource load unload",
    "denied": "pup_limited_disabled",
}


def _spelling(finish: str) -> str:
    """`REASON_MAX_LEN` is `max_len`, and `content_filter: RECITATION` is `content_filter`."""
    return re.sub(r"^(finish)?reason", "", re.sub(r"[^a-z]", "", finish.partition(":")[0].lower()))


_OUTCOMES = {_spelling(word): outcome for outcome, words in _OWN.items() for word in words.split()}
_FAULTS = {_spelling(word): kind for kind, words in _FAILED.items() for word in words.split()}


def outcome_of(finish: str) -> Outcome | None:
    """None where the model did not end the reply, or the word is unknown."""
    return _OUTCOMES.get(_spelling(finish))


def fault_of(finish: str) -> Fault:
    """The fault of a finish reason that has no outcome. An unknown one is not worth paying for again."""
    if kind := _FAULTS.get(_spelling(finish)):
        return Fault(kind, f"the server gave up: {finish}", billed=True)
    if _spelling(finish) == "continuation":
        advice = "Use the google provider, or a max_tokens of at most 65,536"
        return Fault("rejected", f"the reply goes on in another request, which was not sent. {advice}", billed=True)
    return Fault("rejected", f"unknown finish reason {finish!r}", billed=True)


def generated_nothing(reply: Reply) -> bool:
    """Whether a response shows no sign that the model ran, which makes it the service's fault.

    One counted token is such a sign: a model that ends its turn at once has given an empty reply.
    """
    if reply.message.content.strip() or reply.message.reasoning.strip() or reply.unseen_output:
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
    if not any(0 <= count - cap <= cap // 50 for count in (output, output - reply.usage.reasoning)):
        return reply
    if _CLOSED_ANSWER.search(reply.message.content[-100:]):  # the text bears the server out
        return warned(reply, _FILLED_THE_CAP)
    return replace(reply, outcome=Outcome.TRUNCATED)
