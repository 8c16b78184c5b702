"""The published measures, on the plays of all environments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sparring.stats.intervals import Estimate, Floats, Share, difference, paired_change, share

Mask = NDArray[np.bool_]


def _mean(plays: Floats) -> Share:
    """Each environment counts alike, however many of its plays there are."""
    count = (~np.isnan(plays)).sum(axis=(1, 2))
    return Share.of_units(np.nansum(plays, axis=(1, 2)) / np.where(count, count, np.nan), int(count.sum()))


@dataclass(frozen=True)
class Grid:
    """Passes (1) and failures (0) by environment, solver and seed. NaN marks a play that does not count.

    `second` is the play paired with `plain`: the hinted one, or the placebo's.
    """

    plain: Floats
    second: Floats

    def only(self, environments: Mask | None = None, solvers: Sequence[int] | None = None) -> Self:
        """A part of the grid. Every environment keeps its row, so that two parts can still be paired."""
        columns = slice(None) if solvers is None else list(solvers)
        part = type(self)(self.plain[:, columns], self.second[:, columns])
        return part if environments is None else part.where(environments[:, None, None])

    def where(self, kept: Mask) -> Self:
        return type(self)(np.where(kept, self.plain, np.nan), np.where(kept, self.second, np.nan))

    def passes(self) -> Share:
        return _mean(self.plain)

    def solve(self, level: float = 0.95) -> Estimate | None:
        return share(self.passes(), level)

    def difficulty(self, level: float = 0.95) -> Estimate | None:
        return share(_mean(1 - self.plain), level)

    def hinted(self) -> Estimate | None:
        return share(_mean(self.second + 0 * self.plain))

    def lift(self, level: float = 0.95) -> Estimate | None:
        """On complete pairs. It equals the fixed share less the broken share."""
        return paired_change(self.plain, self.second, level)

    def fixed(self) -> Estimate | None:
        return share(_mean((1 - self.plain) * self.second))

    def broken(self) -> Estimate | None:
        return share(_mean(self.plain * (1 - self.second)))

    def rescue(self) -> Estimate | None:
        """P(pass second | failed plain)."""
        return self._given(plain=0, second=1)

    def harm(self) -> Estimate | None:
        """P(fail second | passed plain)."""
        return self._given(plain=1, second=0)

    def _given(self, plain: int, second: int) -> Estimate | None:
        cases = (self.plain == plain) & ~np.isnan(self.second)
        return share(Share.pooled((cases & (self.second == second)).sum(axis=(1, 2)), cases.sum(axis=(1, 2))))

    def difficulty_since(self, sample: "Grid") -> Estimate | None:
        """The change from a sample on other seeds. Each of its plays is set against the same solver's rate here."""
        count = (~np.isnan(self.plain)).sum(axis=2, keepdims=True)
        rates = np.nansum(self.plain, axis=2, keepdims=True) / np.where(count, count, np.nan)
        return paired_change(1 - sample.plain, 1 - rates + 0 * sample.plain)

    def lead_over(self, other: "Grid", level: float = 0.95) -> Estimate | None:
        """This part's solve rate less another's, paired on the environments that they share."""
        return difference(self.passes(), other.passes(), level)
