"""The words and numbers that programs write where a judge or a scorer gave nothing."""

import re
from collections.abc import Collection

from sparring.analyses.preferences import TIES
from sparring.tables import is_number, plain

_ERROR = re.compile(
    r"(api|parse|parsing|parser|judge|format|json|http|connection|timeout|runtime|value|ratelimit"
    r"|decode|key|network|internal|server|service|request|badrequest|status|model|llm|grader|grading|extraction){0,3}"
    r"(err|error|errored|exception)(code)?(\d{3}\w*)?|(parse|parsing|api|judge|request|extraction)fail(ed|ure)?"
    r"|failedtoparse|couldnotparse|unpars(ed|e?able)|timeout|timedout|ratelimit(ed|exceeded)?"
    r"|(no|empty|invalid)(verdict|score|response|output|result)"
)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]", re.IGNORECASE)
# These mark a failure only beside a whole set of other verdicts: `failed` is itself a verdict beside `passed`.
_DOUBTFUL = {
    *("failed", "failure", "invalid", "refused", "refusal", "skipped", "noanswer", "missing", "undefined", "nil"),
    *("empty", "blocked", "filtered", "contentfilter", "truncated", "malformed"),
}
_WHOLE_SETS = ("pass fail", "yes no", "true false", "a b", "modela modelb", "correct incorrect", "c i", "1 2", "0 1")
_NO_ERROR = {"ok", "noerror", "correct", "clean", "fine", "success", "valid"}
_NEGATIVE, _HIGH = {-1.0, -9.0, -99.0, -100.0, -999.0, -9999.0}, {99.0, 999.0, 9999.0}


def is_error(word: str) -> bool:
    """Whether a cell is such as `ERROR`, `<parse error>`, `Timeout: 30 s` or `#DIV/0!`."""
    return bool(_ERROR.fullmatch(plain(word.partition(":")[0][:100])) or _SPREADSHEET_ERROR.fullmatch(word))


def may_be_failure(word: str) -> bool:
    """Whether a word among numbers, or in place of a winner, marks a failure."""
    return is_error(word) or word == "?" or plain(word) in (*_DOUBTFUL, "unknown")


def failure_labels(labels: Collection[str]) -> set[str]:
    """The labels that mark a failure. `error` is a class if the only other is its opposite."""
    errors = set(filter(is_error, labels))
    others = {plain(label) for label in labels if label not in errors}
    if len(others) == 1 and others <= _NO_ERROR:
        return set()
    if any("error" in other for other in others):  # the verdicts are kinds of error
        return {label for label in errors if plain(label) == "error"}
    whole = _whole_set(others)
    return errors | {label for label in labels if whole and label != "unknown" and may_be_failure(label)}


def stray_labels(labels: Collection[str]) -> list[str]:
    """The labels beside a whole set of verdicts, such as pass and fail, that are no tie, letter or number."""
    whole = _whole_set({plain(label) for label in labels})
    others = (label for label in labels if plain(label) not in {*whole, *TIES})
    return sorted(label for label in others if whole and len(label) > 1 and not is_number(label))


def stray_number(values: Collection[float]) -> float | None:
    """The lowest score, if it is 0 or less and lies further below the others than they lie apart."""
    if len(values) < 4:
        return None
    lowest, second, *_, highest = sorted(values)
    return lowest if lowest <= 0 and second - lowest > highest - second else None


def _whole_set(words: set[str]) -> list[str]:
    return next((verdicts for verdicts in map(str.split, _WHOLE_SETS) if set(verdicts) <= words), [])


def failure_numbers(values: Collection[float]) -> set[float]:
    """The codes such as -1 and 999 among these distinct numbers, where they lie apart from the scale of the rest."""
    negative = {value for value in values if value < 0}
    rest = [value for value in values if value >= 0 and value not in _HIGH]
    if not rest:
        return set()
    codes = negative if negative <= _NEGATIVE and not (len(rest) == 1 and -rest[0] in negative) else set()
    return codes | {value for value in values if value in _HIGH and value > 5 * max(2, *rest)}


def codes_off_scale(values: Collection[float], scale: tuple[float, float] | None) -> list[float]:
    """The failure codes among these distinct scores, less any that the stated scale holds or that could end one."""
    codes = sorted(failure_numbers(values))
    return [code for code in codes if not (scale[0] <= code <= scale[1] if scale else could_be_scale(code, values))]


def could_be_scale(code: float, values: Collection[float]) -> bool:
    """Whether a code mirrors the top of a few whole numbers, as in -1, 0, 1."""
    return code < 0 and 0 in values and -code in values and max(values) <= 1 - code and all(v % 1 == 0 for v in values)
