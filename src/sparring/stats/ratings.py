"""Bradley-Terry ratings on the Elo scale, with intervals, places and tiers; and sequential Elo.

An interval reaches as far as the wider of two variances says: that of independent matches, which ties narrow, and
the sandwich over clusters, with a t quantile. Where it is wide, the likelihood is far from a parabola, so the
interval follows the profile likelihood, with its cut-off scaled to that variance.
"""

import itertools
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.stats import bradley_terry as bt
from sparring.stats.distributions import normal_quantile, t_quantile
from sparring.stats.intervals import Estimate, Floats
from sparring.stats.ranks import Place, ranking

Ints = NDArray[np.intp]

ELO = 400 / math.log(10)  # points to a unit of log-odds
WHOLE_RANGE = 4000.0  # no interval reaches further than this from its value
_DIGITS = 6  # hides the rounding noise by which the order of matches and of names would show
_PARABOLA = 0.3  # the standard error, in log-odds, under which a profile is not worth its cost
_PROFILE_WORK = 500_000  # pairs to profile, times the square of the number of models
_BLOCK = 8192  # clusters
_DECISIVE = 4  # virtual decisive matches for each rating, so that a few ties do not pass for certainty


class Unbounded(ValueError):
    """Without a prior there is no finite fit, since `names` lost nothing to the rest of their group."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"{', '.join(names)} never lost to the others")
        self.names = names


@dataclass(frozen=True)
class Matches:
    """Matches between models coded as positions in `names`. `scores` are the first's, from 0 to 1."""

    names: Sequence[str]
    first: Ints
    second: Ints
    scores: Floats
    clusters: Ints

    @classmethod
    def of(
        cls, first: Sequence[str], second: Sequence[str], scores: ArrayLike, clusters: Iterable[Hashable] | None = None
    ) -> "Matches":
        """Matches by name. Those that share a cluster, such as a question, may rise and fall together."""
        names = sorted({*first, *second})
        position = {name: at for at, name in enumerate(names)}
        seen: dict[Hashable, int] = {}
        codes = range(len(first)) if clusters is None else [seen.setdefault(key, len(seen)) for key in clusters]
        a, b = (np.array([position[name] for name in side], dtype=np.intp) for side in (first, second))
        return cls(names, a, b, np.asarray(scores, dtype=float), np.array(codes, dtype=np.intp))

    def among(self, members: Ints) -> "Matches":
        """The matches between different models of these."""
        code = np.full(len(self.names), -1)
        code[members] = np.arange(len(members))
        a, b = code[self.first], code[self.second]
        kept = (a >= 0) & (b >= 0) & (a != b)
        return Matches([self.names[at] for at in members], a[kept], b[kept], self.scores[kept], self.clusters[kept])

    def by_pair(self, for_first: Floats, for_second: Floats) -> Floats:
        """Each model's total against each other model."""
        count = len(self.names)
        a, b = (np.bincount(self.first * count + self.second, part, count**2) for part in (for_first, for_second))
        return np.asarray(a.reshape(count, count) + b.reshape(count, count).T, dtype=float)


class Group:
    """Models that are linked by matches, with ratings centred on 0.

    `unbeaten` models lost nothing to the rest, so only the prior says how far ahead they are.
    """

    def __init__(self, matches: Matches, prior: bool) -> None:
        self.names, count = matches.names, len(matches.names)
        wins = matches.by_pair(matches.scores, 1 - matches.scores)
        self.unbeaten = [self.names[at] for at in _unbeaten(wins)]
        if self.unbeaten and not prior:
            raise Unbounded(self.unbeaten)
        self._position = {name: at for at, name in enumerate(self.names)}
        self._strengths, self._wins = bt.fit(wins, prior)
        self._values = dict(zip(self.names, map(_points, self._strengths.tolist()), strict=True))
        covariances, self._units, self._freedom = _covariances(matches, self._strengths, self._wins)
        self._own = np.stack([each.diagonal() for each in covariances], axis=-1)
        self._gaps = np.stack([bt.gap_variances(each) for each in covariances], axis=-1)
        # In a large group, only the widest intervals are profiled.
        widest = np.sort(self._gaps[..., 0][np.triu_indices(count, 1)])[::-1][_PROFILE_WORK // count**2 :]
        self._profiled_above = max([_PARABOLA**2, *widest[:1]]) * (1 + 1e-6)

    @cached_property
    def ratings(self) -> dict[str, Estimate]:
        return {name: self._estimate(at, None, 0.95) for at, name in enumerate(self.names)}

    @cached_property
    def places(self) -> list[Place]:
        """Best first."""
        return ranking(self._values, self._lead)

    @cached_property
    def tiers(self) -> dict[str, int]:
        """A tier, from 1, holds its leader and those that are not clearly behind it."""
        tiers: dict[str, int] = {}
        leaders: list[str] = []
        tier = 0
        # Models with one rating move together, or their names would decide.
        for _, equals in itertools.groupby(self.places, key=lambda place: place.rank):
            peers = [place.name for place in equals]
            if all(self._lead(leader, peer, 0.95).low > 0 for leader in leaders for peer in peers):
                leaders, tier = peers, tier + 1
            tiers |= dict.fromkeys(peers, tier)
        return tiers

    def gap(self, first: str, second: str, level: float = 0.95) -> Estimate:
        return self._estimate(self._position[first], self._position[second], level)

    def _lead(self, first: str, second: str, level: float) -> Estimate:
        """A gap that is good only for asking whether its low end is above 0."""
        return self._estimate(self._position[first], self._position[second], level, sign_only=True)

    def _estimate(self, a: int, b: int | None, level: float, sign_only: bool = False) -> Estimate:
        """One model's strength less another's, or less the mean."""
        other = a if b is None else b
        value = float(self._strengths[a] - (0.0 if b is None else self._strengths[b]))
        model, independent, clustered = (self._own[a] if b is None else self._gaps[a, b]).tolist()
        units, most = min(self._units[a], self._units[other]), WHOLE_RANGE / ELO
        z, t = _quantiles(min(self._freedom[a], self._freedom[other]), level)
        reach = math.sqrt(max(z * z * independent, t * t * clustered))
        below = above = most if units == 1 else min(most, reach)
        if units > 1 and model > self._profiled_above:
            own = np.eye(len(self.names))
            contrast = own[a] - (own.mean(axis=0) if b is None else own[b])
            # Bartlett's correction, as for a binomial. Without it, four wins in four could separate two models.
            deviance = reach**2 / model * (1 + min(model, 3.0) / 6)
            if sign_only:
                below = 0.0 if bt.rules_out_zero(self._wins, self._strengths, contrast, deviance) else most
            else:
                below = bt.profile_reach(self._wins, self._strengths, -contrast, deviance, most)
                above = bt.profile_reach(self._wins, self._strengths, contrast, deviance, most)
        return Estimate(_points(value), _points(value - below), _points(value + above), units)


class Ratings:
    """Every model that met another, best first in each of the `groups`, which come largest first.

    Ratings, places and tiers compare only within one group.
    """

    def __init__(self, matches: Matches, prior: bool = True) -> None:
        count = len(matches.names)
        met = np.zeros((count, count), dtype=bool)
        met[matches.first, matches.second] = True
        labels = _chained(met | met.T).argmax(axis=1) if count else np.zeros(0, dtype=np.intp)
        members = sorted((np.flatnonzero(labels == label) for label in np.unique(labels)), key=len, reverse=True)
        self.groups = [Group(matches.among(each), prior) for each in members if len(each) > 1]
        self._group_of = {name: group for group in self.groups for name in group.names}

    @cached_property
    def places(self) -> dict[str, Place]:
        return {place.name: place for group in self.groups for place in group.places}

    @cached_property
    def ratings(self) -> dict[str, Estimate]:
        return {name: self._group_of[name].ratings[name] for name in self.places}

    @cached_property
    def tiers(self) -> dict[str, int]:
        return {name: self._group_of[name].tiers[name] for name in self.places}

    def gap(self, first: str, second: str, level: float = 0.95) -> Estimate | None:
        """`first` less `second`, or None if no chain of matches links them."""
        group = self._group_of.get(first)
        return group.gap(first, second, level) if group and group is self._group_of.get(second) else None


def sequential_elo(matches: Matches, k: float = 32.0, start: float = 1500.0) -> dict[str, float]:
    """Elo's updates, one match after another. The result depends on their order."""
    ratings = [start] * len(matches.names)
    for a, b, score in zip(matches.first.tolist(), matches.second.tolist(), matches.scores.tolist(), strict=True):
        change = k * (score - 1 / (1 + 10 ** ((ratings[b] - ratings[a]) / 400)))
        ratings[a] += change
        ratings[b] -= change
    return dict(zip(matches.names, ratings, strict=True))


def _chained(links: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether a chain of links leads from each model to each other. Every round doubles the chains' length."""
    reached = links | np.eye(len(links), dtype=bool)
    while not np.array_equal(further := np.matmul(reached, reached, dtype=np.float32) > 0, reached):
        reached = further
    return reached


def _unbeaten(wins: Floats) -> Ints:
    """The members of each circle of models that lost nothing to anyone outside it."""
    beat = _chained(wins > 0)
    lost_outside = (beat & ~beat.T).any(axis=0)
    return np.flatnonzero(~lost_outside & lost_outside.any())


def _covariances(matches: Matches, strengths: Floats, padded: Floats) -> tuple[list[Floats], list[int], list[int]]:
    """Covariances by the likelihood, for independent matches and over clusters; each model's clusters and freedom."""
    p, games, scores = bt.chances(strengths), padded + padded.T, matches.scores
    weights = games * p * p.T
    model = bt.inverse(bt.laplacian(weights))
    # The variance of a score s with mean p is p(1 - p) less the mean of s(1 - s).
    tied = np.minimum(weights, matches.by_pair(scores * (1 - scores), scores * (1 - scores)))
    trust = games / np.maximum(games + _DECISIVE * weights * bt.gap_variances(model), 1e-12)
    independent = model @ bt.laplacian(weights - trust * tied) @ model

    cluster = np.unique(matches.clusters, return_inverse=True)[1]
    players = np.concatenate([matches.first, matches.second])
    clustered = np.zeros_like(model)
    units = np.bincount(players)
    effective = units.astype(float)
    if cluster.max() + 1 < len(scores):
        surprise = scores - p[matches.first, matches.second]
        cells, cell, played = np.unique(np.tile(cluster, 2) * len(p) + players, return_inverse=True, return_counts=True)
        rows, columns = np.divmod(cells, len(p))
        sums = np.bincount(cell, np.r_[surprise, -surprise]).astype(float)
        # Kish's count: clusters of uneven size tell less than their number.
        effective = effective**2 / np.bincount(columns, played**2)
        units = np.bincount(columns)
        scaled = model * np.sqrt(effective / np.maximum(effective - 1, 0.5))
        clustered = scaled @ _gram(rows, columns, sums, len(p)) @ scaled.T
    return [model, independent, clustered], units.tolist(), np.maximum(1, np.rint(effective) - 1).astype(int).tolist()


def _gram(rows: Ints, columns: Ints, values: Floats, width: int) -> Floats:
    """`A.T @ A` for the sparse matrix with these entries, which are sorted by row."""
    gram, count = np.zeros((width, width)), int(rows[-1]) + 1
    if len(values) >= count * width / 10:  # well-filled rows are far quicker in dense blocks
        for start in range(0, count, _BLOCK):
            inside = slice(*np.searchsorted(rows, [start, start + _BLOCK]))
            block = np.zeros((min(_BLOCK, count - start), width))
            block[rows[inside] - start, columns[inside]] = values[inside]
            gram += block.T @ block
        return gram
    # Each entry is multiplied by the next in its row, then by the one after, until no row has more.
    left, ends, apart = np.arange(len(values)), np.searchsorted(rows, rows, side="right"), 1
    while (left := left[left + apart < ends[left]]).size:
        np.add.at(gram, (columns[left], columns[left + apart]), values[left] * values[left + apart])
        apart += 1
    return np.asarray(gram + gram.T + np.diag(np.bincount(columns, values**2, width)))


@lru_cache(maxsize=4096)
def _quantiles(freedom: int, level: float) -> tuple[float, float]:
    return normal_quantile((1 + level) / 2), t_quantile(freedom + 1, level)


def _points(log_odds: float) -> float:
    return round(log_odds * ELO, _DIGITS) + 0.0
