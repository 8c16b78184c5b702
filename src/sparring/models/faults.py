"""Tells the failures that are worth another try from the rest, by the body as well as the status."""

import email.utils
import json
import math
import re
import time
from collections.abc import Mapping
from typing import Any, Literal

from sparring.models.overflow import is_overflow
from sparring.models.types import Usage

FaultKind = Literal[
    "transient",  # retry
    "throttled",  # slow down, and retry
    "unreachable",  # nothing listens; retry, since servers restart
    "timeout",  # retry, but seldom: each try may cost the full price
    "rejected",  # this request will never work
    "denied",  # no request will work: a bad key, an unknown model
    "quota",  # out of money or daily quota
    "too_long",  # the model's own limit, sent as an error
    "refused",  # the model's own refusal, sent as an error
    "unparsed",  # the model's own reply or tool call, which the server could not read
]

LONGEST_WAIT = 600


class Fault(Exception):
    """A failed attempt. `billed` says that it may have cost money; `usage` is given where it is known."""

    def __init__(
        self,
        kind: FaultKind,
        detail: str,
        retry_after: float | None = None,
        billed: bool = False,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(kind, detail, retry_after, billed, usage)
        self.kind, self.detail, self.retry_after = kind, detail, retry_after
        self.billed, self.usage = billed, usage

    def __str__(self) -> str:
        return self.detail


_NO_MONEY = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit[_ ]balance|(spend|usage)_limit_(exceeded|reached)"
    r"|billing_(error|hard_limit)|reached your specified .{0,20}usage limit|(budget|key) limit exceeded"
)
_HELD_MONEY = re.compile(r"in[-_ ]flight[_ ](budget_exhausted|requests)")  # it is freed as other calls end
_WAIT_IN_BODY = re.compile(r'"retry-after": ?"?(\d{1,9})')
_DAILY = re.compile(r"perday|\blimit: 0\b|quotavalue\W+0\W|^(?!.*per[-_ ]?min).*(per[-_ ]day|daily)", re.DOTALL)
# Only a service's own codes count. Prose about a flagged account, or a proxy's page, is not the model's refusal.
_MODERATED = re.compile(
    r'(?<!\\)"(code|type|error_type)":\s*"\w*(content_?filter|content_policy|invalid_prompt|_policy|policy_violation)'
    r'|(?<!\\)"flagged_input"|content exists risk|output blocked by content filtering'
)
_ECHO = re.compile(r"""["']input\\?["']:.*""", re.DOTALL)  # validation errors repeat the request
_OVER_ALLOWANCE = re.compile(r"request too large for(?! model with)")  # larger than a whole minute's tokens
_BAD_KEY = re.compile(r"api[_ ]key[_ ](not valid|invalid|expired)|(invalid|incorrect)[_ ]api[_ ]key")
# llama.cpp calls the model's reply "input", and cannot parse one that holds stray bytes.
_BROKEN_REPLY = re.compile(r"tool_use_failed|(error parsing|failed to parse) (tool call|input at pos)")
_NOT_SUPPORTED = re.compile(
    r"(not|n't|no endpoints found that) support (tool|function call|image|vision|multimodal)"
    r"|(tools?( use| calling)?|function calling|images?( inputs?)?( modality)?)\W{1,3}(is|are) not (supported|enabled)"
    r"|tool choice requires|tools param requires|not a multimodal model|required for image input"
    r"|unknown variant .image_url|image_url is only supported"
)
_STATUS_OF_TYPE = {
    "rate_limit": 429,
    "slow_down": 429,
    "resource_exhausted": 429,
    "authentication": 401,
    "permission": 403,
    "not_found": 404,
    "invalid_request": 400,
    "invalid_prompt": 400,
    "content_filter": 400,
    "policy": 400,
    "context": 400,
    "validation": 400,
}


def classify(status: int, body: Any, headers: Mapping[str, str] | None = None) -> Fault:
    """The fault of an error response. One that arrived inside a 200 is judged by its inner code."""
    text = body if isinstance(body, str) else json.dumps(body)
    inside = status == 200
    if inside:
        status = _inner_status(body)
    said, wait = without_echo(text), retry_after(headers or {})
    if wait is None and (stated := _WAIT_IN_BODY.search(said)):  # OpenRouter repeats the headers there
        wait = float(stated[1])
    detail = f"HTTP {status}{' inside a 200' if inside else ''}: {text.strip()}"
    if lacks_feature(said):
        return Fault("rejected", f"the model or its server does not take this call's tools or images. {detail}")
    kind: FaultKind
    if status == 402 and "weight_exceeds_budget" not in said and (wait is not None or _HELD_MONEY.search(said)):
        kind = "quota" if wait and wait > LONGEST_WAIT else "throttled"
    elif status == 402 or _NO_MONEY.search(said) or (status == 429 and _DAILY.search(said)):
        kind = "quota"
    elif "organization_on_hold" in said:
        kind = "denied"
    elif status in (413, 429) and _OVER_ALLOWANCE.search(said):
        kind = "rejected"
    elif status == 429:
        kind = "quota" if wait and wait > LONGEST_WAIT else "throttled"
    elif _BROKEN_REPLY.search(said):
        kind = "unparsed"
    elif is_overflow(said, status):
        kind = "too_long"
    elif status in (400, 403) and _MODERATED.search(said):
        kind = "refused"
    elif status in (401, 403, 404, 405) or status < 400 or _BAD_KEY.search(said):
        kind = "denied"
    else:
        kind = "transient" if status >= 500 or status in (408, 409, 425, 499) else "rejected"
    gave_up = status in (504, 524)  # a gateway did, and the model may have gone on
    return Fault(kind, detail, wait, billed=gave_up or kind == "unparsed")


def lacks_feature(error: str) -> bool:
    """Whether an error, in lower case, says that the model takes no tools or no images."""
    return bool(_NOT_SUPPORTED.search(error))


def without_echo(error: str) -> str:
    """An error's text in lower case, less the request that it repeats."""
    return _ECHO.sub("", error.lower())


def _inner_status(body: Any) -> int:
    error = body[0] if isinstance(body, list) and body else body
    error = error["error"] if isinstance(error, dict) and isinstance(error.get("error"), dict) else error
    if not isinstance(error, dict):
        return 500
    for key in ("code", "status", "status_code"):
        if re.fullmatch(r"[45]\d\d", str(error.get(key))):
            return int(error[key])
    named = " ".join(str(error.get(key)) for key in ("code", "type", "error_type", "status")).lower()
    return next((status for word, status in _STATUS_OF_TYPE.items() if word in named), 500)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait that a response asks for, in milliseconds, in seconds or as a date."""
    lowered = {name.lower(): value for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        if name not in lowered:
            continue
        try:
            seconds = float(lowered[name]) / unit
        except ValueError:
            moment = email.utils.parsedate_tz(lowered[name])
            seconds = email.utils.mktime_tz(moment) - time.time() if moment and moment[0] < 9999 else math.nan
        if math.isfinite(seconds):
            return max(0.0, seconds)
    return None
