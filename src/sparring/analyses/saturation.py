"""How well a set of items still tells models apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from sparring.report.sections import Amount, Cell, Section
from sparring.report.sentences import listing
from sparring.stats.agreement import spearman
from sparring.stats.intervals import Estimate, Floats, Share, contrast, paired_change, share
from sparring.stats.separation import Ints, discoveries, item_rest, paired_p_values, unit_means

# Scores from 0 to 1 by model, sampling unit and item.
ModelItems = Mapping[str, Mapping[str, Mapping[str, float]]]
_TINY = 1e-9
_FEWEST_UNITS = 6  # five wins in five come by chance more than once in twenty
_NOTE = (
    "Percent, with 95% intervals. Separated: pairs of models that a paired test tells apart, at a 5% false discovery "
    "rate. Ceiling: items on which every model has full marks. Headroom: what the best model still misses. "
    "Discrimination: how an item's scores correlate with the other items'; noise alone gives about 0."
)


@dataclass(frozen=True)
class Scores:
    """A row for each model and a column for each item, NaN if missing. `units` has each item's cluster, ascending."""

    models: Sequence[str]
    items: Sequence[str]
    units: Ints
    values: Floats

    @classmethod
    def of(cls, scores: ModelItems) -> "Scores":
        names: dict[str, set[str]] = {}
        for units in scores.values():
            for unit, items in units.items():
                names.setdefault(unit, set()).update(items)
        layout = [(unit, sorted(names[unit])) for unit in sorted(names)]
        labels = [f"{unit} {item}".strip() if item != unit else item for unit, items in layout for item in items]
        values = np.empty((len(scores), len(labels)))
        for row, model in enumerate(sorted(scores)):
            own = [(scores[model].get(unit, {}), items) for unit, items in layout]
            values[row] = [found.get(item, np.nan) for found, items in own for item in items]
        return cls(sorted(scores), labels, np.repeat(np.arange(len(layout)), [len(i) for _, i in layout] or 0), values)

    def only(self, models: Sequence[str]) -> "Scores":
        return replace(self, models=models, values=self.values[[self.models.index(model) for model in models]])

    def trimmed(self) -> "Scores":
        """Without the models and items that have no score."""
        rows, columns = (np.flatnonzero(~np.isnan(self.values).all(axis=axis)).tolist() for axis in (1, 0))
        models, items = [self.models[at] for at in rows], [self.items[at] for at in columns]
        return Scores(models, items, self.units[columns], self.values[np.ix_(rows, columns)])


class Item(msgspec.Struct, frozen=True):
    item: str
    mean: float
    discrimination: float


class Saturation(msgspec.Struct, frozen=True):
    """`ceiling` is `ceiling_share` with its interval. Figures are None where there is nothing to measure."""

    pairs_separated: float | None = None
    pairs_separated_uncorrected: float | None = None
    pairs: int = 0
    ceiling_share: float | None = None
    ceiling: Estimate | None = None
    floor: Estimate | None = None
    scores_at_ceiling: Estimate | None = None
    best: str | None = None
    headroom: Estimate | None = None
    discrimination: Estimate | None = None
    means: dict[str, Estimate] = {}
    items: int = 0
    units: int = 0
    missing: int = 0
    separating: int = 0
    inverted: int = 0  # items on which weaker models do better: noise alone makes about as many as `separating`
    separating_items: list[Item] = []


class Renewal(msgspec.Struct, frozen=True):
    """Two sets of items. Each change is the renewed less the old."""

    old: Saturation
    renewed: Saturation
    shared_models: list[str]
    unshared_models: list[str]
    pairs_separated_change: float | None
    ceiling_change: Estimate | None
    headroom_change: Estimate | None
    rank_correlation: Estimate | None


def measure_saturation(scores: ModelItems | Scores, listed: int | None = 10, ceiling: float = 1.0) -> Saturation:
    """A score of `ceiling` or more is full marks. Only the `listed` best of the separating items are named."""
    table = _scores(scores)
    values, seen = table.values, ~np.isnan(table.values)
    if not values.size:
        return Saturation()
    starts = np.flatnonzero(np.diff(table.units, prepend=-1))
    takers = seen.sum(axis=0)
    compared = takers >= min(2, takers.max())  # one model's score says nothing of the others

    def pooled(hits: Floats, trials: Floats) -> Estimate | None:
        return share(Share.pooled(*(np.add.reduceat(part, starts, dtype=float) for part in (hits, trials))))

    means = {
        model: mean
        for model, row, plays in zip(table.models, unit_means(values, starts), seen.sum(axis=1), strict=True)
        if (mean := share(Share.of_units(row, int(plays))))
    }
    means = dict(sorted(means.items(), key=lambda each: (-round(each[1].value, 12), each[0])))
    # A model with few scores may lead by luck.
    best, top = next((name, mean) for name, mean in means.items() if 2 * mean.n >= max(m.n for m in means.values()))
    full, none = (values >= ceiling - _TINY).sum(axis=0), (values <= _TINY).sum(axis=0)
    solved = pooled(compared & (full == takers), compared)
    p_values = paired_p_values(values, starts)
    correlation, covariance = item_rest(values)
    by_unit = unit_means(np.where(takers > 1, correlation, np.nan), starts)
    separating = np.argsort(-covariance.round(12), kind="stable")[: np.count_nonzero(correlation > _TINY)]
    item_means = np.nanmean(values, axis=0)
    return Saturation(
        pairs_separated=discoveries(p_values) / p_values.size if p_values.size else None,
        pairs_separated_uncorrected=float((p_values <= 0.05).mean()) if p_values.size else None,
        pairs=p_values.size,
        ceiling_share=solved.value if solved else None,
        ceiling=solved,
        floor=pooled(compared & (none == takers), compared),
        scores_at_ceiling=pooled(full, takers),
        best=best,
        headroom=Estimate(1 - top.value, 1 - top.high, 1 - top.low, top.n),
        # The positive part less the negative one, which keeps a width where all units agree.
        discrimination=paired_change(np.zeros_like(by_unit), by_unit),
        means=means,
        items=len(table.items),
        units=len(starts),
        missing=int((~seen).sum()),
        separating=len(separating),
        inverted=int(np.count_nonzero(correlation < -_TINY)),
        separating_items=[
            Item(table.items[at], float(item_means[at]), float(correlation[at])) for at in separating[:listed]
        ],
    )


def compare_saturation(
    old: ModelItems | Scores, renewed: ModelItems | Scores, listed: int | None = 10, ceiling: float = 1.0
) -> Renewal:
    """If the sets share two models or more, both are measured on those alone, so that only the items differ."""
    sets = [_scores(old), _scores(renewed)]
    shared = sorted(set(sets[0].models) & set(sets[1].models))
    before, after = (measure_saturation(s.only(shared) if len(shared) > 1 else s, listed, ceiling) for s in sets)
    was, now = before.pairs_separated, after.pairs_separated
    return Renewal(
        before,
        after,
        shared,
        unshared_models=sorted(set(sets[0].models) ^ set(sets[1].models)),
        pairs_separated_change=None if was is None or now is None else now - was,
        ceiling_change=contrast(after.ceiling, before.ceiling) if before.ceiling and after.ceiling else None,
        headroom_change=contrast(after.headroom, before.headroom) if before.headroom and after.headroom else None,
        rank_correlation=spearman(*([round(s.means[name].value, 12) for name in shared] for s in (before, after))),
    )


def cautions(found: Saturation) -> Iterator[str]:
    """What limits these figures."""
    if not found.pairs:
        yield "No two models share an item, so there is no pair to separate."
    elif found.units < _FEWEST_UNITS:
        yield f"No test can separate two models on fewer than {_FEWEST_UNITS} independent items."
    if found.missing:
        total = len(found.means) * found.items
        yield f"{found.missing:,} of {total:,} scores are missing. Each pair is tested on the items that both have."


def renewal_cautions(found: Renewal) -> Iterator[str]:
    for name, each in (("Old", found.old), ("Renewed", found.renewed)):
        yield from (f"{name}: {caution}" for caution in cautions(each))
    if len(found.shared_models) < 2:
        yield "The sets share fewer than two models, so a change may come from the models and not from the items."
    elif found.unshared_models:
        yield f"Left out, for being in one set only: {listing(found.unshared_models)}."
    if max(found.old.units, found.renewed.units) > 1.5 * min(found.old.units, found.renewed.units):
        sizes = f"{found.old.units:,} and {found.renewed.units:,} independent items"
        yield f"The sets have {sizes}. A larger set separates more pairs by its size alone."


def _scores(scores: ModelItems | Scores) -> Scores:
    return (scores if isinstance(scores, Scores) else Scores.of(scores)).trimmed()


def _figures(found: Saturation) -> dict[str, Cell]:
    return {
        "Models": len(found.means),
        "Items": found.items,
        "Separated": found.pairs_separated,
        "Ceiling": found.ceiling,
        "Headroom": found.headroom,
        "Discrimination": Amount(found.discrimination, 2),
    }


def saturation_section(found: Saturation) -> Section:
    """One row, or none if nothing was scored."""
    figures = _figures(found)
    return Section("Saturation", _NOTE, list(figures), [list(figures.values())] if found.items else [])


def renewal_section(found: Renewal) -> Section:
    old, renewed = _figures(found.old), _figures(found.renewed)
    changes: dict[str, Cell] = {
        "Separated": found.pairs_separated_change,
        "Ceiling": found.ceiling_change,
        "Headroom": found.headroom_change,
    }
    rows: list[list[Cell]] = [[name, old[name], renewed[name], changes.get(name)] for name in old]
    rows.append(["Rank correlation", None, Amount(found.rank_correlation, 2), None])
    return Section("Saturation, old and renewed", _NOTE, ["Figure", "Old", "Renewed", "Change"], rows)


def separating_section(found: Saturation, most: int = 10) -> Section:
    return Section(
        "Items that still tell models apart",
        f"Stronger models do better on {found.separating:,} of {found.items:,} items, and worse on "
        f"{found.inverted:,}. Noise alone makes the two about equal. Confirm items on other models before you cut any.",
        ["Item", "Mean", "Discrimination"],
        [[each.item[:80], each.mean, Amount(each.discrimination, 2)] for each in found.separating_items[:most]],
    )
