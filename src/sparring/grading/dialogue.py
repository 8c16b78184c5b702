"""Reads a dialogue between a simulated user and an agent for the user's mistakes. The phrases are English."""

import json
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple


class Turn(NamedTuple):
    """What one party said to the other."""

    speaker: Literal["user", "agent"]
    text: str


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(phrases)})(?!\w)", re.IGNORECASE)


# The agent's words.
_DONE = _any_of(
    r"(?<!be )(?<!not )(?:done|all set|completed?|finished|taken care of)(?= ?[.!,:;]| now| for you|$)",
    r"(?:i|we)(?:'ve| have)? (?:now |just |successfully )*(?!need|checked|looked|verified|located|pulled)\w+ed",
    r"(?:has|have) (?:now )?been (?!verified|authenticated)\w+",
    r"is now|successfully",
    r"(?:anything|something) else",
)
_ASKS = _any_of(
    r"confirm|shall (?:i|we)|should i|may i|(?:like|want) (?:me )?to|proceed|go ahead|yes ?(?:/|or) ?no|are you sure",
    r"is (?:that|this) (?:ok|okay|right|correct)",
)
# The user's words.
_CONSENT = _any_of(r"yes|yeah|yep|sure|ok|okay|correct|confirm(?:ed)?|agreed?|proceed|go ahead|do it|sounds good")
_REQUEST = _any_of(r"please|(?:can|could|would|will) you|i(?:'d| would) like|i (?:want|need) \w+|let's|go ahead")
_FURTHER = _any_of(r"also|one more|another|as well|too")
_FAREWELL = _any_of(r"thanks?|bye|goodbye|cheers|that(?:'s| is| will be) (?:all|it)|no|nothing|never ?mind|understand")
_IDENTIFIER = re.compile(r"[\w.+-]{1,64}@[\w.-]+\w|(?<![\w-])(?:[A-Za-z][\w-]{0,64}\d[\w-]*|\d{4,})")


def stopped_early(heard: str | None, said: str) -> bool:
    """Whether the user left with a request or a consent that the agent had no turn to act on.

    `heard` is the agent's last message, if it has had a turn, and `said` the user's words beside the marker.
    """
    if heard is None:
        return True
    heard, said = heard.replace("\u2019", "'"), said.replace("\u2019", "'")
    done = max((found.end() for found in _DONE.finditer(heard)), default=0)
    asks = bool(_ASKS.search(heard, done))
    if done and not asks:
        return bool(_REQUEST.search(said) and _FURTHER.search(said))
    if _REQUEST.search(said):
        return True
    if not asks and "?" not in heard:
        return bool(said) and not (_FAREWELL.search(said) or _CONSENT.search(said)) and bool(_IDENTIFIER.search(said))
    return bool(_CONSENT.search(said)) if _FAREWELL.search(said) and asks else bool(said) and not _FAREWELL.search(said)


def invented_detail(turns: Sequence[Turn], given: object, relied_on: object) -> str | None:
    """An id, a number or an email address that the user brought up from nowhere, and that the agent relied on.

    `given` is all that the user may know from the start, and `relied_on` the agent's arguments, as plain data.
    """
    known, used = (_squeezed(json.dumps(each, ensure_ascii=False)) for each in (given, relied_on))
    for speaker, text in turns:
        for detail in _IDENTIFIER.findall(text) if speaker == "user" else ():
            if _squeezed(detail) not in known and _squeezed(detail) in used:
                return str(detail)
        known += _squeezed(text)
    return None


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
