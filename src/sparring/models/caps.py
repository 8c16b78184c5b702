"""Chooses the default output cap, and lowers a cap that a server will not take."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sparring.models.faults import Fault, lacks_feature, without_echo
from sparring.models.overflow import stated_sizes
from sparring.models.types import Request

DEFAULT_CAP = 64_000  # what Anthropic advises for hard thinking, and within the limit of every current large model
_UNDER_A_SMALL_BUDGET = (32_000, 16_384)
_SMALLEST, _SMALLEST_GUESS = 64, 1000
_SHORT_PROMPT = 200  # tokens; every context holds so many
_CAP_FIELD = re.compile(
    r"max(imum)?[_ ]?(completion|output|new)?[_ ]?tokens|num_predict|or completion|output tokens must"
)
_NO_SUCH_FIELD = re.compile(r"unsupported parameter|unknown (parameter|field)|unrecognized|not permitted")
_NO_HOST = re.compile(r"no (endpoints found|allowed providers)")  # OpenRouter passes over hosts with a lower limit


def default_cap(budget: float | None, dearest_call: Callable[[int], float]) -> int:
    """The cap of all players that set none. A call reserves its whole cap, which must leave half a budget free."""
    if budget is None:
        return DEFAULT_CAP
    caps = (DEFAULT_CAP, *_UNDER_A_SMALL_BUDGET)
    return next((cap for cap in caps if dearest_call(cap) <= budget / 2), caps[-1])


class Fit(NamedTuple):
    """A cap to try, and what the server has said of its limits. A `limit` of 0 means that it takes no cap."""

    cap: int | None
    limit: int | None = None
    window: int | None = None


class CapFinder:
    """Finds the highest cap that one model's server takes. A request that is turned away costs nothing.

    A user's own cap is lowered only where it does not fit beside the prompt. The default also gives way to the
    model's own limit, and what was learned of that spares later calls the search.
    """

    def __init__(self, is_default: bool) -> None:
        self._is_default = is_default
        self._known = Fit(None)

    def first(self, request: Request) -> Fit:
        _, limit, window = self._known
        if not request.max_tokens or limit == 0:
            return self._known._replace(cap=None)
        prompt = _estimated_tokens(request) if window else 0
        # For a long prompt the estimate would waste much of the room, so the server is left to count.
        room = window - prompt if window and prompt < window / 4 else window
        return Fit(min(filter(None, (request.max_tokens, limit, room))), limit, window)

    def after(self, tried: Fit, fault: Fault, request: Request) -> Fit | None:
        """What to try next, or None if the cap is not to blame."""
        if not tried.cap or fault.billed or fault.usage:
            return None
        error = re.sub(r"(?<=\d),(?=\d{3}\b)", "", without_echo(fault.detail))
        if fault.kind == "too_long" or (self._is_default and "request too large for" in error):
            found = self._beside_prompt(tried, tried.cap, error, _estimated_tokens(request))
        elif self._is_default and fault.kind in ("rejected", "denied") and not lacks_feature(error):
            found = _within_limit(tried, tried.cap, error, budgeted=request.rates is not None)
        else:
            return None
        return found if found and (found.cap is None or found.cap >= _SMALLEST) else None

    def learn(self, taken: Fit) -> None:
        """Only a call that was answered proves that the errors before it were about the cap."""
        if self._is_default and (taken.limit is not None or taken.window):
            self._known = taken

    def _beside_prompt(self, tried: Fit, cap: int, error: str, estimate: int) -> Fit | None:
        window, prompt = stated_sizes(error, cap)
        tried = tried._replace(window=window or tried.window)
        if window and prompt and window - prompt < cap:
            return tried._replace(cap=window - prompt)
        names_cap = _CAP_FIELD.search(error) or len(re.findall(rf"\b{cap}\b", error)) > (window == cap)
        if not self._is_default:
            return tried._replace(cap=cap // 2) if names_cap else None
        counts_cap = self._known.cap is not None or estimate < _SHORT_PROMPT
        if not (names_cap or (cap // 2 >= _SMALLEST_GUESS and (counts_cap or not re.search("prompt|input", error)))):
            return None
        half = min(cap, window or cap) // 2
        if window and half <= window - estimate < cap:
            return tried._replace(cap=window - estimate)
        return tried._replace(cap=half, limit=half if estimate < _SHORT_PROMPT and not window else tried.limit)


def _within_limit(tried: Fit, cap: int, error: str, budgeted: bool) -> Fit | None:
    """The model's own limit is the largest round number below our cap that the error names."""
    if not (_CAP_FIELD.search(error) or _NO_HOST.search(error) or re.search(rf"\b{cap}\b", error)):
        return None
    if _NO_SUCH_FIELD.search(error):
        return None if budgeted or not _CAP_FIELD.search(error) else Fit(None, limit=0)
    numbers = [int(number) for number in re.findall(r"(?<![\w.-])\d{4,6}(?![\w-])", error)]
    numbers = [number - 1 if number % 256 == 1 else number for number in numbers]  # a bound that is excluded
    limit = max((n for n in numbers if n < cap and (n % 256 in (0, 255) or n % 100 == 0)), default=cap // 2)
    return tried._replace(cap=limit, limit=limit)


def _estimated_tokens(request: Request) -> int:
    """Above the truth for most text."""
    return 100 + request.tools_size // 3 + sum(10 + message.size // 3 for message in request.messages)
