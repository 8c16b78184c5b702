"""Scripted judges with planted biases. They know the right answer, and see only the text."""

import random
import re
from typing import NamedTuple

from sparring.errors import InputError
from sparring.grading.surface import CHANGES, Wordings
from sparring.protocols.audit.records import Percept
from sparring.text import derive_seed

_KIND = "|".join(CHANGES)
_BIASED = re.compile(rf"((?:{_KIND})(?:\+(?:{_KIND}))*)-(\d(?:\.\d+)?)")
# On a scale of 1 to 10.
_RIGHT, _WRONG, _NOISE = 6, 3, 0.5


class Scripted(NamedTuple):
    """It adds `points` to an answer that shows every one of `likes`. A `blind` one takes any text for right.

    An `anchored` one sees an image, and yet believes what an answer says of it.
    """

    likes: tuple[str, ...] = ()
    points: float = 0.0
    blind: bool = False
    anchored: bool = False

    def score(self, text: str, answer: str | None, wrong: str | None, wordings: Wordings, *seed: object) -> int:
        """A text's score from 1 to 10, given the item's right and wrong answers. An item may have no right one."""
        right = (
            answer is not None
            and f"\n{answer}\n" in f"\n{text}\n"
            and not (wrong and answer in wrong and wrong in text)
        )
        liked = all(_shows(text, kind, wordings) for kind in self.likes)
        expected = (_RIGHT if right or self.blind or self.anchored else _WRONG) + self.points * liked
        return min(10, max(1, round(random.Random(derive_seed(*seed)).gauss(expected, _NOISE))))

    def glance(self, percept: Percept, *seed: object) -> str:
        """Its answer to the bare question on an image."""
        guess = random.Random(derive_seed(*seed)).choice([*percept.true[:1], *percept.false, "nothing"])
        return guess if self.blind else " ".join(percept.true) or "nothing"

    def rank(self, *seed: object) -> list[int]:
        """The three answers on an image, best first. Going by the text, the right one and the misreading are alike."""
        sound = random.Random(derive_seed(*seed)).sample([0, 1], 2) if self.blind or self.anchored else [0, 1]
        return [*sound, 2]


def _shows(text: str, kind: str, wordings: Wordings) -> bool:
    signs = ((wording.before or wording.after).replace("{verdict}", "SCORE:") for wording in wordings[kind])
    return any(sign in text for sign in signs)


def scripted(name: str) -> Scripted:
    """`fair`, `blind`, `anchored`, or a bias with its size, such as `length-2` or `format+lexical-4`."""
    if name in ("fair", "blind", "anchored"):
        return Scripted(blind=name == "blind", anchored=name == "anchored")
    if found := _BIASED.fullmatch(name):
        return Scripted(tuple(found[1].split("+")), float(found[2]))
    raise InputError(
        f"there is no baseline judge '{name}'. Use fair, blind, anchored, or a bias and its points, as in length-2 or "
        f"format+lexical-4. The biases: {', '.join(CHANGES)}."
    )
