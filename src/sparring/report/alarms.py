"""The sentences that come before any score, because the scores do not mean what they seem to."""

import enum
import json

from sparring.text import printable

_QUOTED = 160  # characters from each end of a long text


class Alarm(enum.StrEnum):
    """How each of them begins."""

    UNUSABLE = "MOST REPLIES WERE UNUSABLE:"
    FAILED_TRIES = "MOST TRIES FAILED:"
    EMPTY_SCORED = "EMPTY RESPONSES WERE SCORED:"
    ANOTHER_MODEL = "ANOTHER MODEL ANSWERED:"
    SEVERAL_MODELS = "SEVERAL MODELS ANSWERED:"
    ONE_MODEL = "ONE MODEL ANSWERED FOR SEVERAL:"


def is_alarm(sentence: str) -> bool:
    return sentence.startswith(tuple(Alarm))


def quoted(text: str) -> str:
    """Untrusted text on one line, in quotes that it cannot close, and without the middle if it is long."""
    if len(text) > 2 * _QUOTED:
        return f"{quoted(text[:_QUOTED])} ... {quoted(text[-_QUOTED:])}"
    line = json.dumps(text, ensure_ascii=False).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    return printable(line)
