"""Says whether a turn that did not end well is the model's doing, or which fault it is.

Clients report in prose, often with no status.
"""

import re

from sparring.models.agent.client import Turn
from sparring.models.faults import Fault, FaultKind, classify
from sparring.models.process import Finished
from sparring.models.types import Outcome

_TAIL = 1000
_STATUS = re.compile(r"\b(?:status|code|error|http)\W{1,4}([45]\d\d)\b")
_PLAN_SPENT = re.compile(
    r"(?<!not your )usage[ _]limit|hit your (?!rate)[\w' -]{0,20}limit|(weekly|monthly|session|hour) limit"
    r"|out of (credits|extra usage)|terminalquotaerror|daily quota|quota exceeded\. check your plan"
)
_CANNOT_START = re.compile(
    r"not logged in|/login|(log|sign) ?in again|codex login|set an auth method|providerautherror|failed to authenticate"
    r"|token (has )?(expired|been revoked)|api key is missing|model ?not ?found|issue with the selected model"
    r"|unknown (option|argument)|unexpected argument|cannot be started confined|missing environment variable"
    r"|yolo mode is disabled"
)
_THROTTLED = re.compile(r"rate[ _-]?limit|too many requests|resource[ _]exhausted|retryablequota|limiting requests")
_NO_ROOM = re.compile(r"contextoverflowerror|ran out of room in the model's context")
# What the model did, in the words of claude, codex, gemini and opencode.
_OWN_OUTCOMES = {
    Outcome.TRUNCATED: re.compile(
        r"output token maximum|reached its context window limit|reason: max_output_tokens"
        r"|truncated because it exceeded the token limit|messageoutputlengtherror"
    ),
    Outcome.REFUSED: re.compile(
        r"unable to respond to this request|reason: content_filter|contentfiltererror|response was blocked due to"
        r"|(request|content|prompt) (has been|was) (flagged|rejected by the content policy)"
        r"|misalignment policy violation|limited access to this content for safety"
    ),
    Outcome.EMPTY: re.compile(r"reasoning thoughts but no final response text"),
    Outcome.UNPARSED: re.compile(r"ended with (malformed function|unexpected tool) call"),
}
_NO_TEXT = re.compile(r"returned an empty response")


def outcome_of(turn: Turn) -> Outcome:
    """The model's own outcome, where the client has reported it as an error. Otherwise `error`."""
    said = turn.error.lower()
    if _NO_TEXT.search(said) and turn.usage and turn.usage.output:  # with nothing generated, it is the service's fault
        return Outcome.EMPTY
    return next((outcome for outcome, words in _OWN_OUTCOMES.items() if words.search(said)), Outcome.ERROR)


def fault_of(name: str, turn: Turn, finished: Finished, started: bool, resumed: bool) -> Fault:
    """`started` says that the client printed events. Without any, its plain output is all there is to go by."""
    plain = "\n".join(text.strip()[-_TAIL:] for text in (finished.errors, "" if started else finished.output)).strip()
    kind: FaultKind = "transient"
    if turn.error:
        kind = _kind(turn.error, turn.status)
    elif not started and (guess := _kind(plain, 0)) in ("denied", "quota", "throttled"):
        kind = guess  # a log is no ground for blaming the model
    if kind == "rejected" and resumed:
        kind = "transient"  # the session may be what is wrong, and the next try starts a new one

    unfinished = f"exited with status {finished.status} and no finished turn: {plain or 'it gave no cause'}"
    detail = f"{name} failed: {turn.error}" if turn.error else f"{name} {unfinished}"
    if turn.usage is None:
        return Fault(kind, detail, billed=started and kind not in ("denied", "quota", "throttled"))
    spent = bool(turn.usage.input or turn.usage.output)
    return Fault(kind, detail, billed=spent, usage=turn.usage if spent else None)


def _kind(text: str, status: int) -> FaultKind:
    said = text.lower()
    if _PLAN_SPENT.search(said):
        return "quota"
    if _CANNOT_START.search(said):
        return "denied"
    if _NO_ROOM.search(said):
        return "too_long"
    if status < 400:
        found = _STATUS.search(said)
        status = int(found[1]) if found else 429 if _THROTTLED.search(said) else 0
    # With no status, only the wording can rule out another try.
    kind = classify(status or 400, text).kind
    return "transient" if kind == "rejected" and not status else kind
