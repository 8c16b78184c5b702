"""What a score rests on, as data. Protocols list their cases; the report and the viewer show them."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

# Selects the cases that have all of these facets. The key `not outcome=won` selects those that lack that one.
Where = Mapping[str, str]
EXCEPT = "not "
# Any other outcome is a failure.
_UNTROUBLED = frozenset(
    {"accepted", "admitted", "answered", "correct", "passed", "rewarded", "solved", "upheld", "won"}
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


class Case(NamedTuple):
    """One piece of evidence, such as an instance played without and with its hint, or an environment.

    `key` is unique in the run, and stays the same as the run grows. Every case has the facets `kind`, `model` (its
    name in results) and `outcome`; a protocol adds its own. Neighbouring conversations are shown side by side.
    """

    key: str
    title: str
    facets: Where
    panes: Sequence[Pane]

    @property
    def failed(self) -> bool:
        """Failures are listed first, and are the first to enter a sample."""
        return self.facets.get("outcome") not in _UNTROUBLED
