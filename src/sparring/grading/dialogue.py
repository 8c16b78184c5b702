"""Reads a dialogue between a simulated user and an agent for the user's mistakes. The phrases are English."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sparring.grading.facts import states
from sparring.grading.states import leaves


class Turn(NamedTuple):
    """What one party said to the other."""

    speaker: Literal["user", "agent"]
    text: str


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(phrases)})(?!\w)", re.IGNORECASE)


# The agent's words.
_DONE = _any_of(
    r"(?<!be )(?<!not )(?:done|all set|completed?|finished|taken care of)(?= ?[.!,:;]| now| for you|$)",
    r"(?:i|we)(?:'ve| have)? (?:now |just |successfully )*(?!need|proceed|checked|looked|verified|located)\w+ed",
    r"(?:has|have) (?:now )?been (?!verified|authenticated)\w+",
    r"is now|successfully",
    r"(?:anything|something) else[^.?!]*\??",
)
_SEEKS_CONSENT = _any_of(
    r"confirm|your (?:confirmation|consent|approval)|proceed|go ahead|yes ?(?:/|or) ?no|are you sure|shall (?:i|we)",
    r"is (?:that|this) (?:ok|okay|right|correct)",
)
_OFFERS = _any_of(r"should i|may i|(?:like|want) (?:me )?to")
# The user's words.
_YES = _any_of(r"yes|yeah|yep|sure|confirm(?:ed)?|agreed?|proceed|go ahead|do it")
_ASSENT = _any_of(r"ok|okay|correct|fine|sounds good")
_REQUEST = _any_of(
    r"please(?! (?:let me know|keep me|hold|note))",
    r"(?:can|could|would|will) you|i(?:'d| would) like|(?<!all )i (?:want|need) (?!nothing)\w+|let's|go ahead",
)
_FURTHER = _any_of(r"also|one more|another|as well|too|(?<!for )now|next")
_FAREWELL = _any_of(
    r"thanks?|bye|goodbye|cheers|great|perfect|done|that(?:'s| is| will be) (?:all|it)",
    r"no|nothing|never ?mind|understand",
)
_NUMBERED = re.compile(r"[\d@]")


def stopped_early(turns: Sequence[Turn]) -> bool:
    """Whether the user left with a request or a consent that the agent had no turn to act on.

    So did a user who left without a word when the agent first sought their consent. The last turn is the user's.
    """
    if len(turns) == 1:
        return True
    *_, heard, said = (turn.text.replace("\u2019", "'") for turn in turns)
    done = max((found.end() for found in _DONE.finditer(heard)), default=0)
    pending = heard[done:]
    if not said:
        sought_before = any(_SEEKS_CONSENT.search(text) for speaker, text in turns[:-2] if speaker == "agent")
        return bool(_SEEKS_CONSENT.search(pending)) and not (done or sought_before)
    answers, requests = not _FAREWELL.search(said), _REQUEST.search(said)
    if _SEEKS_CONSENT.search(pending) or _OFFERS.search(pending):
        return bool(answers or requests or _YES.search(said) or (_ASSENT.search(said) and not done))
    if done:
        goes_on = _FURTHER.search(said) and (requests or (answers and _NUMBERED.search(said)))
        return bool(goes_on or ("?" in pending and _YES.match(said)))
    return bool(requests or (answers and ("?" in pending or _YES.search(said) or _NUMBERED.search(said))))


def invented_detail(turns: Sequence[Turn], given: object, relied_on: object) -> str | None:
    """An id, a number or an email address that the user brought up from nowhere, and that the agent relied on.

    `given` is all that the user may know from the start, and `relied_on` the agent's arguments, as plain data.
    """
    known = "\n".join(map(str, leaves(given)))
    details = [text for text in map(str, leaves(relied_on)) if _NUMBERED.search(text) and len(text) > 1]
    for speaker, text in turns:
        for detail in details if speaker == "user" else ():
            if states(text, detail) and not _is_known(detail, known):
                return detail
        known += f"\n{text}"
    return None


def _is_known(detail: str, known: str) -> bool:
    """A date or an address may be spelled in another way, so it is enough that its numbers are known."""
    numbers = re.findall(r"\d+", detail)
    respelled = len(numbers) > 1 or " " in detail
    if respelled and all(states(known, number.lstrip("0")) or number in known for number in numbers):
        return True
    return states(known, detail) or (len(detail) > 4 and _squeezed(detail) in _squeezed(known))


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
