"""Reads a dialogue between a simulated user and an agent for the user's mistakes. The phrases are English."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sparring.grading.facts import states
from sparring.grading.states import leaves
from sparring.text import normalized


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
)
_CLOSING = _any_of(
    r"(?:(?:would|do) you (?:like|want) [\w ]*?)?(?:anything|something) else[^.?!]*\??",
    r"if you (?:need|have) (?:any )?(?:more|other|further|questions|help)[^.?!]*",
)
_GREETS = _any_of(r"(?:how|what) (?:can|may) i (?:help|assist|do)")
_SEEKS_CONSENT = _any_of(
    r"confirm|your (?:confirmation|consent|approval)|proceed|go ahead|yes ?(?:/|or) ?no|are you sure|shall (?:i|we)",
    r"is (?:that|this) (?:ok|okay|right|correct)|should i|may i(?! help| assist)|(?:like|want) (?:me )?to",
)
# The user's words.
_DECLINES = _any_of(r"(?:please )?(?:don't|do not|not) (?:want to )?(?:proceed|go ahead|do it|confirm|agree|sure|ok)")
_YES = _any_of(r"yes|yeah|yep|sure|confirm(?:ed)?|agreed?|proceed|go ahead|do it|sí|oui|ja")
_ASSENT = _any_of(r"ok|okay|alright|all right|correct|fine|perfect|(?:sounds|looks) (?:good|great)|that works")
_REQUEST = _any_of(
    r"please(?! (?:let me know|keep me|hold|note))",
    r"(?:can|could|would|will) you|i(?:'d| would) (?:also )?like|(?<!all )i (?:also )?(?:want|need) (?!nothing)\w+",
    r"let's|go ahead",
)
_FURTHER = _any_of(r"also|one more|another|separate|as well|too|(?<!for )(?<!right )now|next(?! time)")
_OPENS_FURTHER = re.compile(r"\W*(?:(?:oh|and),? )*(?:also|now|next(?! time))\b(?! i )", re.IGNORECASE)
_FAREWELL = _any_of(
    r"thanks?|bye|goodbye|cheers|great|perfect|done|that(?:'s| is| will be) (?:all|it)|have a \w+ day",
    r"no|nothing|never ?mind|understand|understood|give up|forget it",
    r"gracias|merci|danke|grazie|obrigad[oa]|nein|non|não|谢谢\w*|ありがとう\w*",
)
_NUMBERED = re.compile(r"[\d@]")


def stopped_early(turns: Sequence[Turn]) -> bool:
    """Whether the user left with a request or a consent that the agent had no turn to act on.

    The last turn is what the user said on leaving. If that is nothing, the agent has had a turn after all the rest.
    """
    if len(turns) == 1:
        return True
    *_, heard, said = (normalized("NFKC", turn.text).replace("\u2019", "'") for turn in turns)
    if not said:
        return False
    said, (heard, closed) = _DECLINES.sub("no", said), _CLOSING.subn("", heard)
    done = max((found.end() for found in _DONE.finditer(heard)), default=0)
    pending, stays, requests = heard[done:], not _FAREWELL.search(said), _REQUEST.search(said)
    if _SEEKS_CONSENT.search(pending) and (_YES.search(said) or not closed):
        return bool(stays or requests or _YES.search(said) or (_ASSENT.search(said) and not done))
    if done or closed:
        return _asks_for_more(said) or bool("?" in pending and _YES.match(said))
    if "?" in pending and not (_GREETS.search(pending) and _ASSENT.match(said)):
        consents = _YES.match(said) and not _GREETS.search(pending)
        return bool(stays or requests or consents or _NUMBERED.search(said))
    return bool(requests or _asks_for_more(said) or (stays and (_YES.search(said) or _NUMBERED.search(said))))


def _asks_for_more(said: str) -> bool:
    """Whether any sentence, as in `Thanks. Also cancel the other one.`, is a further request."""
    sentences = [each for each in re.split(r"(?<=[.?!])\s", said) if _FURTHER.search(each)]
    return any(
        _REQUEST.search(each) or (not _FAREWELL.search(each) and (_OPENS_FURTHER.match(each) or _NUMBERED.search(each)))
        for each in sentences
    )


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


def swapped_choice(turns: Sequence[Turn], scenario: str, wanted: object, used: object) -> bool:
    """Whether the user asked for `used`, which the scenario lacks, and never for `wanted`, which it holds."""
    if not (isinstance(wanted, str) and isinstance(used, str) and used.strip()):
        return False
    first_to_say = next((speaker for speaker, text in turns if states(text, used)), None)
    said = "\n".join(text for speaker, text in turns if speaker == "user")
    return first_to_say == "user" and states(scenario, wanted) and not (states(scenario, used) or states(said, wanted))


def _is_known(detail: str, known: str) -> bool:
    """A date or an address may be spelled in another way, so it is enough that its numbers are known."""
    numbers = re.findall(r"\d+", detail)
    respelled = len(numbers) > 1 or " " in detail
    if respelled and all(states(known, number.lstrip("0")) or number in known for number in numbers):
        return True
    return states(known, detail) or (len(detail) > 4 and _squeezed(detail) in _squeezed(known))


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
