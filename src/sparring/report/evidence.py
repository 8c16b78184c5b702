"""What a score rests on, as data. Protocols list their cases; the report and the viewer show them."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

# Selects the cases that have all of these facets. The key `not outcome=won` selects those that lack that one.
Where = Mapping[str, str]
EXCEPT = "not "
SIDE = "_side"  # the key that selects the cases which have a side of this name, and shows them from that side
UNSCORED = "unscored"
# Any other outcome is a failure.
_UNTROUBLED = frozenset(
    {"accepted", "admitted", "answered", "correct", "deal", "passed", "rewarded", "solved", "upheld", "won"}
    | {"pending", "scored", "unscored", "within noise"}
)


class Pane(NamedTuple):
    """One part of a case: the conversation that ends with the reply to `call`, or else `text`.

    `verdict` says in a few words how this part ended, such as `lost after 24 turns`. `private` follows `text` in the
    viewer, and is left out of `report.html`, which is made to be shared.
    """

    title: str
    call: int | None = None
    text: str = ""
    form: Literal["text", "code", "diff"] = "text"
    verdict: str = ""
    private: str = ""


class Side(NamedTuple):
    """How a case ended for one of its parties, such as the questioner of a round, or the hinted play of a pair."""

    outcome: str
    failed: bool


class Case(NamedTuple):
    """One piece of evidence, such as an instance played without and with its hint, or an environment.

    `key` is unique in the run, and stays the same as the run grows. Every case has the facets `kind`, `model` (its
    name in results) and `outcome`; a protocol adds its own. Neighbouring conversations are shown side by side.
    `related` holds links to other cases, each a label and a key. `subject` is what a reader calls the task, where its
    score knows it by a digest. `unit` is that score's sampling unit.
    """

    key: str
    title: str
    facets: Where
    panes: Sequence[Pane]
    sides: Mapping[str, Side] = {}
    related: Sequence[tuple[str, str]] = ()
    subject: str = ""
    unit: str = ""

    @property
    def failed(self) -> bool:
        """Failures are listed first, and are the first to enter a sample."""
        return self.facets.get("outcome") not in _UNTROUBLED


def unscored_key(scope: Sequence[str]) -> str:
    """The key under which a scope's conversations are listed until a score rests on them."""
    return "/".join([UNSCORED, *scope])
