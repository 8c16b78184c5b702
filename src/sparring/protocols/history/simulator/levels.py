"""What a level makes harder. Stored runs name their samples by level, so a level must keep its meaning."""

from typing import NamedTuple

MOST_EVENTS = 12_000


class Dials(NamedTuple):
    """Level 0 is a history of a tier, which has none of this."""

    level: int = 0

    @property
    def events(self) -> int:
        return min(MOST_EVENTS, 30 * self.level)

    @property
    def steps(self) -> int:
        """The figures in the question's chain. Each but the last decides a what-if."""
        return 1 + self.level // 2

    @property
    def described(self) -> float:
        """The share of retractions and corrections that describe their entry, and give no number."""
        return self._share(after=2)

    @property
    def relied_on(self) -> float:
        """The share of withdrawn entries that later ones may rely on, and so fail their guards."""
        return self._share(after=4) / 2

    def _share(self, after: int) -> float:
        beyond = max(0, self.level - after)
        return beyond / (beyond + 4)
