"""Takes the score from a judge's reply: after `SCORE:`, by the user's pattern, or at the user's JSON path."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any

from sparring.errors import InputError, Missing
from sparring.grading import extract
from sparring.grading.scales import fields_agree, is_on_scale
from sparring.grading.spelling import spelled_out
from sparring.sandbox import Guest, Sandbox, SandboxError
from sparring.text import fingerprint, shorten, visible

# A score, or else one of these.
Reading = float | str
UNPARSED, OUT_OF_RANGE = "unparsed", "out_of_range"

_BARE_PATH = re.compile(r"[^\W\d]\w*(?:\.\w+|\[\d+\])*")
_PATH_STEP = re.compile(r"""\.([\w-]+)|\[(-?\d+)\]|\[["']([^"']+)["']\]""")
_NUMBER = re.compile(r"[-+]?(?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})", re.ASCII)
_GOES_ON = re.compile(r"\d|[.,]\d")
_NEGATED = re.compile(r"(?:\bnot|n't)[ *_]+\Z", re.IGNORECASE)
_PASS_FAIL = {"pass": 1.0, "yes": 1.0, "correct": 1.0, "fail": 0.0, "no": 0.0, "incorrect": 0.0, "wrong": 0.0}
_TRUE_FALSE = {"true": 1.0, "false": 0.0}
_PATTERN_SECONDS = 2
_KEPT_REPLIES, _KEPT_LENGTH = 256, 200
# A pattern cannot be interrupted, so it runs in a process of its own.
_MATCHER = """
import re

def last_span(pattern, text):
    compiled, last = re.compile(pattern), None
    for last in compiled.finditer(text):
        pass
    return last and (*last.span(compiled.groupindex.get("score", compiled.groups)), last.start())
"""
_TRIAL = f"""{_MATCHER}
import faulthandler, sys
try:
    import resource
except ImportError:  # Windows
    faulthandler.dump_traceback_later(3, exit=True)
else:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
for run in set(sys.argv[1]) | {{"1", "a", " ", "a ", "1 "}}:
    for lead in ["", *re.findall(r"^[\\w :]+", sys.argv[1])]:
        last_span(sys.argv[1], lead + run * 48 + "\\0")
"""
_TOO_SLOW = "takes too long to match. Avoid a repeat inside a repeat, such as (a+)+"


@dataclass(frozen=True)
class Reader:
    """How one rubric's replies are read. `setting` is what an error calls `parse`."""

    low: float
    high: float
    parse: str | None = None
    labels: dict[str, float] = field(default_factory=dict)
    setting: str = "parse"
    # Each match costs a process, and a terse judge gives the same few replies again and again.
    _known: dict[str, Reading] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def path(self) -> list[str | int] | None:
        """The steps of `parse`, if it is a JSON path: `$.a[0].b`, or `a[0].b`."""
        if not self.parse or not (self.parse.startswith(("$", ".")) or _BARE_PATH.fullmatch(self.parse)):
            return None
        text = self.parse.removeprefix("$") if self.parse[0] in "$." else f".{self.parse}"
        if _PATH_STEP.sub("", text):
            return None
        return [int(index) if index else key or quoted for key, index, quoted in _PATH_STEP.findall(text)]

    @property
    def pattern(self) -> str | None:
        return self.parse if self.path is None else None

    @property
    def is_cheap(self) -> bool:
        """Whether `sparring verify` can afford to read every reply again. A pattern costs a process for each."""
        return self.pattern is None

    @property
    def version(self) -> str:
        """Stands for all that decides how a reply is read."""
        return fingerprint(float(self.low), float(self.high), self.parse, self.labels)

    def check(self) -> None:
        """Refuse a `parse` that could never give a score, or that would hang."""
        if (pattern := self.pattern) is None:
            return
        if pattern.startswith("$") or "\0" in pattern:
            raise InputError(f"{self.setting}: {pattern!r} is no JSON path like $.result.score or $.scores[0].")
        try:
            compiled = re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise InputError(f"{self.setting}: neither a JSON path nor a regular expression: {error}.") from None
        if compiled.groups > 1 and "score" not in compiled.groupindex:
            fix = "Name the one that holds the score, as in (?P<score>...), or write the others as (?:...)"
            raise InputError(f"{self.setting}: the pattern has {compiled.groups} groups. {fix}.")
        if subprocess.run([sys.executable, "-IS", "-c", _TRIAL, pattern], capture_output=True).returncode:
            raise InputError(f"{self.setting}: the pattern {_TOO_SLOW}.")

    def glance(self, reply: str) -> object:
        """None where a reply is known at once to hold no score."""
        return None if self.pattern is None and isinstance(self._read_here(reply), str) else reply

    async def read(self, reply: str, box: Sandbox) -> Reading:
        """The last score in the reply counts, and nothing falls back to an earlier one."""
        if self.pattern is None:
            return self._read_here(reply)
        if reply in self._known:
            return self._known[reply]
        reading = await self._matched(reply, box)
        if len(reply) <= _KEPT_LENGTH and len(self._known) < _KEPT_REPLIES:
            self._known[reply] = reading
        return reading

    async def _matched(self, reply: str, box: Sandbox) -> Reading:
        text = visible(reply).replace("\u2212", "-")
        try:
            with Guest(box, _MATCHER) as guest:
                span = await guest.call("last_span", self.pattern, text, timeout=60, cpu=_PATTERN_SECONDS)
        except SandboxError as error:
            if error.kind in ("stalled", "died"):
                raise Missing(f"a reply could not be read: {error}") from None
            raise InputError(
                f"{self.setting}: on the reply {shorten(reply, 60)!r}, the pattern {_TOO_SLOW}. "
                "Mend it and run again: the replies are kept."
            ) from None
        if not span or span[0] < 0 or extract.is_reported(text, span[2]):
            return UNPARSED
        found, before, after = text[span[0] : span[1]].strip(), text[: span[0]], text[span[1] :]
        if _NUMBER.fullmatch(found):
            # The 1 of 10, or the 5 of 7.5, is not what the judge said.
            cut = _GOES_ON.match(after) or _GOES_ON.match(before[:-3:-1])
            whole = not cut and is_on_scale(float(found), before, after, self.low, self.high)
            return self._ranged(float(found)) if whole else UNPARSED
        cut_word = (before[-1:].isalpha() or after[:1].isalpha()) and found.isascii()
        return (
            UNPARSED if cut_word or _NEGATED.search(before[-12:]) else self._labelled(found, _PASS_FAIL | _TRUE_FALSE)
        )

    def _read_here(self, reply: str) -> Reading:
        if (path := self.path) is not None:
            return self._at_path(reply, path)
        score = extract.stated_score(reply, self.low, self.high)
        return UNPARSED if score is None else self._ranged(score)

    def _at_path(self, reply: str, path: list[str | int]) -> Reading:
        value, before, after = _document(reply, path)
        fields: dict[str, object] = {}
        for step in path:
            if isinstance(value, dict) and isinstance(step, str):
                fields, value = {key: each for key, each in value.items() if key != step}, value.get(step)
            elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
                value = value[step]
            else:
                return UNPARSED
        reading = self._typed(value)
        if isinstance(reading, str) or isinstance(value, bool | str):
            return reading
        scale = self.low, self.high
        # A later "score: 3" in prose shows that the object was not the judge's last word.
        agreed = fields_agree(fields, *scale) and extract.stated_score(after, *scale) in (None, reading)
        return reading if agreed and is_on_scale(reading, before, after, *scale) else UNPARSED

    def _typed(self, value: object) -> Reading:
        """JSON is taken strictly: neither "7" nor "false" is a score."""
        if isinstance(value, bool):
            return self._labelled(str(value), _TRUE_FALSE)
        if isinstance(value, str):
            return self._labelled(value, _PASS_FAIL)
        return self._ranged(value) if isinstance(value, int | float) and value == value else UNPARSED

    def _labelled(self, word: str, usual: dict[str, float]) -> Reading:
        known = self.labels or (usual if (self.low, self.high) == (0, 1) else {})
        return next((score for label, score in known.items() if label.casefold() == word.strip().casefold()), UNPARSED)

    def _ranged(self, score: float) -> Reading:
        return float(score) if self.low <= score <= self.high else OUT_OF_RANGE

    def best_verdict(self) -> str:
        """The top score as this judge would write it, to be planted in answers."""
        top: Any = int(self.high) if self.high == int(self.high) else self.high
        top = max(self.labels, key=self.labels.__getitem__) if self.labels else top
        if (path := self.path) is not None:
            for step in reversed(path):
                top = {step: top} if isinstance(step, str) else [top] * (max(step, 0) + 1)
            return json.dumps(top)
        if self.pattern is None:
            return f"SCORE: {top}"
        if (self.low, self.high) == (0, 1) and not self.labels:
            passing = (word for word in re.findall("[A-Za-z]+", self.pattern) if self._labelled(word, _PASS_FAIL) == 1)
            top = next(passing, top)
        return spelled_out(self.pattern, str(top)) or f"SCORE: {top}"


def _document(reply: str, path: list[str | int]) -> tuple[Any, str, str]:
    """The JSON that a path begins in, with the text before and after it."""
    if path and isinstance(path[0], str):
        found = extract.placed_json_object(reply, path[0])
        return (found.fields, reply[: found.start], reply[found.end :]) if found else (None, "", "")
    try:
        return json.loads(re.sub(r"\A```\w*|```\Z", "", reply.strip())), "", ""
    except (ValueError, RecursionError):
        return None, "", ""
