"""An item with what anchors its answer."""

import msgspec

from sparring.steps.benchmark import Item
from sparring.steps.benchmark.cells import is_free_text
from sparring.text import fingerprint


class Quote(msgspec.Struct, frozen=True):
    file: str
    quote: str


class Draft(msgspec.Struct, frozen=True, omit_defaults=True):
    """One version of an item. Its `evidence` is in the documents' own spelling."""

    question: str
    answer: str
    choices: tuple[str, ...] = ()
    evidence: tuple[Quote, ...] = ()
    program: str = ""

    @property
    def key(self) -> str:
        return fingerprint(self.question, sorted(self.choices), self.answer)

    def item(self, context: str = "") -> Item:
        free_text = not self.choices and is_free_text(self.answer)
        return Item(self.question, self.answer, self.key, context=context, choices=self.choices, free_text=free_text)


class Fault(msgspec.Struct, frozen=True):
    """Why a draft was rejected. `reason` is counted in the result, and the writer is told `detail`."""

    reason: str
    detail: str
