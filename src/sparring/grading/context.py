"""What a question says about how its answers are to be read."""

import functools
import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from sparring.grading.notation import plain
from sparring.grading.numerals import BASES, SCALES, WORDS, base_named
from sparring.grading.units import unit_of

_OPTION = re.compile(r"(?<![\w(\[])([(\[]?)([A-Za-z])([)\].:])(?=\s|(?<=[)\]])\S)")
_LOW = "smallest|least|lowest|shortest|lightest|youngest|cheapest|fewest|weakest|slowest|worst|low|small"
_HIGH = "largest|greatest|highest|tallest|longest|heaviest|oldest|biggest|most|strongest|fastest|best|high|large"
_DIRECTION = re.compile(
    rf"\b(?:(?P<up>(?:{_LOW})(?: \w+)? (?:to|first)|ascending|increasing)"
    rf"|(?:{_HIGH})(?: \w+)? (?:to|first)|descending|decreasing|top down)\b"
)


class Question:
    """A question's text, which may be empty. Each fact is worked out when it is first needed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._said: dict[str, bool] = {}

    @functools.cached_property
    def plain(self) -> str:
        return "\n".join(map(plain, self.text.splitlines()))

    @functools.cached_property
    def _folded(self) -> str:
        return " ".join(self.plain.casefold().split())

    def says(self, pattern: str) -> bool:
        """Whether a word of the question begins with this pattern, in any case."""
        if pattern not in self._said:
            self._said[pattern] = bool(re.search(rf"(?<![^\W\d])(?:{pattern})", self._folded))
        return self._said[pattern]

    @functools.cached_property
    def words(self) -> set[str]:
        return stems(self._folded)

    @functools.cached_property
    def figures(self) -> set[str]:
        """The runs of digits in the question, and its numbers in words as digits."""
        spelled = {str(WORDS[word]) for word in self.words if word in WORDS}
        return {*digit_runs(self._folded), *spelled}

    @functools.cached_property
    def counted_in(self) -> set[str]:
        """The words that follow `in` or `how many`, such as `millions` and `pounds` in `in millions of pounds`."""
        lead = r"(?i:\b(?:in|into|to|many|number of|units of|amount of) |\(|\$ ?)"
        skipped = r"(?:(?:whole|square|cubic|degrees|US) |[$£€] ?)?"
        found = re.findall(rf"(?={lead}{skipped}([^\W\d]+|%)(?: of (\w+))?)", self.plain)
        return {word for pair in found for word in pair if word}

    @functools.cached_property
    def scales(self) -> set[int]:
        """The multiples that the question counts in."""
        return {SCALES[word] for word in stems(" ".join(self.counted_in)) if word in SCALES}

    @functools.cached_property
    def units_asked(self) -> set[str]:
        return {unit[0] for word in self.counted_in if (word[1:] or word == "%") and (unit := unit_of(word))}

    @functools.cached_property
    def units_named(self) -> set[str]:
        """A single letter counts only after a figure and a space, or after `in`. Elsewhere it is a variable."""
        words = re.findall(r"[^\W\d]{2,}|(?:(?<=\d )|(?<=\bin ))[^\W\d]\b|%", self.plain)
        return {unit[0] for word in set(words) if (unit := unit_of(word))}

    @functools.cached_property
    def variables(self) -> set[str]:
        """The letters that stand alone, but for the article and the labels of options."""
        return set(re.findall(r"(?<![\w'/(°])(?!A [a-z]{2}|[A-E]\. )[A-Za-z](?![\w)])", self.plain))

    @functools.cached_property
    def bases(self) -> set[int]:
        """The bases in which the question asks for a number."""
        named = rf"\b(?:in|into|to|as an?) (?:base[- ](\d\d?|{'|'.join(WORDS)})|({'|'.join(BASES)}))\b"
        return {base_named(base or name) for base, name in re.findall(named, self._folded) if (base or name).isascii()}

    @functools.cached_property
    def options(self) -> dict[str, str]:
        """The text of each lettered option, by its letter in upper case. Empty unless there are two or more."""
        runs: dict[tuple[str, str, bool], list[re.Match[str]]] = {}
        best: list[re.Match[str]] = []
        marks = list(_OPTION.finditer(self.plain))
        leading = [found for found in marks if not found.start() or self.plain[found.start() - 1] == "\n"]
        for found in leading if {"A", "B"} <= {each[2].upper() for each in leading} and leading[2:] else marks:
            style, place = (found[1], found[3], found[2].isupper()), ord(found[2].upper()) - ord("A")
            if place == 0:
                runs[style] = []
            if style in runs and place == len(runs[style]):
                runs[style].append(found)
                best = runs[style] if len(runs[style]) >= len(best) else best
        if len(best) < 2:
            return {}
        texts = [self.plain[found.end() : end.start()] for found, end in pairwise(best)]
        last, inline = self.plain[best[-1].end() :].strip(), "\n" not in texts[-1]
        texts.append(re.split(r"\n|(?<![A-Z].)[.?] " if inline else "\n", last, maxsplit=1)[0])
        tidied = (re.sub(r"[,;]?(?: or)?$|\?$", "", " ".join(text.split())) for text in texts)
        return {found[2].upper(): text for found, text in zip(best, tidied, strict=True)}

    @functools.cached_property
    def ascending(self) -> bool | None:
        """Whether the question wants a ranking from low to high. None if it does not say."""
        found = list(_DIRECTION.finditer(self._folded))
        if found:
            return bool(found[-1]["up"])
        return False if self.says(r"rank") and not self.says("earliest|chronolog") else None

    @functools.cached_property
    def any_order(self) -> bool:
        """Whether the question asks for several things, such as all the solutions, and sets them no order."""
        if self.says("any order|order (?:does not|doesn't) matter"):
            return True
        ordered = r"order|sort|rank|sequence of|respective|first|then\b|followed|pair|tuple|triple|coordinates"
        ordered += r"|print|system|simultaneous|[a-z] and [a-z]\b|and (?:their|its|how|what)\b"
        several = (
            r"(?:solution|root|zero|eigenvalue|factor|divisor)e?s\b|solve\b|(?<!of )all\b|possible values|which of"
        )
        is_system = {"x", "y"} <= self.variables and self.plain.count("=") > 1
        return self.says(several) and not self.says(ordered) and not is_system and self.ascending is None


class OverBudgetError(Exception):
    """Two answers can be read in too many ways to try them all."""


class Budget:
    """How many more characters may be compared. Nested answers would otherwise take exponential time."""

    def __init__(self, characters: int) -> None:
        self.left = characters

    def spend(self, characters: int) -> None:
        self.left -= characters
        if self.left < 0:
            raise OverBudgetError


class Context(NamedTuple):
    """All that a comparison knows beside the two answers.

    `listed` says that brackets here hold a vector or an item of a list, and so no interval.
    Where the question names the parts of its answer, `label` holds the words of this part's name, and `rivals` the
    words that belong to another part or to another possible answer.
    """

    question: Question
    budget: Budget
    depth: int = 0
    listed: bool = False
    label: frozenset[str] | None = None
    rivals: frozenset[str] = frozenset()

    @property
    def deeper(self) -> "Context":
        return self._replace(depth=self.depth + 1)


Compare = Callable[[str, str, Context], bool]


def stems(text: str) -> set[str]:
    """The words of a text, in lower case and without the endings of plurals."""
    return {stem(word) for word in re.findall(r"[^\W\d_]+(?:'s\b)?", text)}


def stem(word: str) -> str:
    singular = re.sub("(?<=..)ies$", "y", word.casefold().removesuffix("'s"))
    return re.sub("(?<=..)(?:(?<=x)es|(?<=[cs]h|ss)es|(?<!s)s)$", "", singular)


def digit_runs(text: str) -> list[str]:
    """The runs of digits in a text. A comma that groups thousands ends none."""
    return re.findall(r"\d+", ungrouped(text))


def ungrouped(text: str) -> str:
    """The text without the commas that group thousands."""
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
