"""One item of a benchmark: how it is shown to a model, and which answers match its gold one."""

import re
from string import ascii_uppercase

import msgspec

from sparring.grading.values import same
from sparring.spool import Spool
from sparring.steps.marking import has_gold_value
from sparring.steps.questions import Kind, Question
from sparring.text import derive_seed, fingerprint

# A choice that speaks of the others by their place, such as "All of the above" or "Both A and C".
_REFERS_TO_OTHERS = re.compile(
    r"(?i:\b(?:above|below)\W*$|\b(?:of|all) the (?:above|below|preceding|previous|foregoing)\b)"
    r"|(?<![\w'])\(?[A-Ea-e]\)?,? (?:and|or|nor|&) \(?[B-Eb-e]\b(?!')|\b(?i:option|choice|answer)s? \(?[A-E]\b"
)


class Picture(msgspec.Struct, frozen=True):
    """An image file, with the digest that it had when the benchmark was read."""

    path: str
    sha256: str


class Item(msgspec.Struct, frozen=True, omit_defaults=True):
    """A question with its gold answer.

    Attributes:
        answer: With `choices`, the text of the right one.
        id: The user's own, if there is one. `row` is the item's place in its file.
        aliases: Other answers that are right.
        free_text: Whether the answer is words, so that a judge might credit one that does not match.
        kind: Set only where the file says how the item is marked.
        tags: The values by which scores are sliced.
    """

    question: str
    answer: str
    id: str = ""
    row: str = ""
    context: str = ""
    choices: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    images: tuple[Picture, ...] = ()
    free_text: bool = False
    kind: Kind | None = None
    tags: dict[str, str] = {}

    @property
    def name(self) -> str:
        return self.id or self.row

    @property
    def key(self) -> str:
        """Names what is asked. It stays the same when the gold answer is mended or the row moves."""
        return fingerprint(self.context, self.question, sorted(self.choices), [each.sha256 for each in self.images])

    @property
    def _keeps_order(self) -> bool:
        """Whether a choice refers to the others, or the question has given each its letter already."""
        pairs = zip(ascii_uppercase, self.choices, strict=False)
        return any(map(refers_to_others, self.choices)) or all(
            choice == letter or any(f"{letter}{mark} {choice}" in self.question for mark in ".):")
            for letter, choice in pairs
        )

    def lettered(self, seed: object) -> dict[str, str]:
        """The choices by letter, shuffled unless `seed` is None or their order matters."""
        order = list(self.choices)
        if seed is not None and not self._keeps_order:
            order.sort(key=lambda choice: derive_seed(seed, self.question, choice))
        return dict(zip(ascii_uppercase, order, strict=False))

    def posed(self, seed: object) -> Question:
        """The item as one text: its context, its question, and a line for each choice. The gold is then a letter."""
        choices = self.lettered(seed)
        text = "\n\n".join(filter(None, [self.context, self.question, _lines(choices)]))
        gold = next((letter for letter, choice in choices.items() if choice == self.answer), self.answer)
        return Question(text, gold, "", "unlabelled", self.kind or "judged")

    def meant(self, given: str, seed: object) -> str | None:
        """The text of the choice that an answer picks, if it picks one. With no choices, the answer itself."""
        if not (choices := self.lettered(seed)):
            return given
        if given in choices:
            return choices[given]
        shown = _lines({letter: " ".join(choice.split()) for letter, choice in choices.items()})
        return next((choice for letter, choice in choices.items() if same(given, letter, question=shown)), None)

    def accepts(self, meant: str) -> bool:
        """Whether what an answer means is the gold answer, or an alias of it."""
        golds = (self.answer, *self.aliases)
        if self.choices:
            return meant in golds
        return any(has_gold_value(Question(self.question, gold, "", "", "computed"), meant) for gold in golds)


class Benchmark(msgspec.Struct):
    """`columns` has the heading that was read for each part of an item, and `warnings` what to tell the user."""

    items: Spool[Item]
    columns: dict[str, str] = {}
    warnings: list[str] = []


def refers_to_others(choice: str) -> bool:
    return bool(_REFERS_TO_OTHERS.search(choice))


def _lines(choices: dict[str, str]) -> str:
    return "\n".join(f"{letter}. {choice}" for letter, choice in choices.items())
