"""How far judges can be trusted, from their verdicts. The item is the sampling unit throughout."""

import itertools
from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from sparring.analyses.correction import Correction, correction_section, correction_warnings, corrections
from sparring.analyses.verdicts import Kind, Verdicts
from sparring.report.sections import Amount, Cell, Section
from sparring.report.sentences import listing
from sparring.stats.agreement import Ints, cohen_kappa, fleiss_kappa, krippendorff_alpha, pearson, spearman
from sparring.stats.intervals import Estimate, Floats, Share, share
from sparring.stats.means import mean

MAX_PAIRED_JUDGES = 30
Flags = NDArray[np.bool_]


class Judge(msgspec.Struct, frozen=True):
    """`accuracy_bounds` count every missing verdict as wrong, and then as right."""

    verdicts: int
    missing: int
    accuracy: Estimate | None
    accuracy_bounds: tuple[float, float] | None
    accuracy_shared: Estimate | None
    accuracy_both: Estimate | None
    order_consistency: Estimate | None
    picks_first: Estimate | None
    instability: Estimate | None
    cohen_kappa: Estimate | None
    pearson: Estimate | None = None
    spearman: Estimate | None = None
    mean_error: Estimate | None = None
    mean_absolute_error: Estimate | None = None
    corrected: Correction | None = None


class Pair(msgspec.Struct, frozen=True):
    judges: tuple[str, str]
    agreement: Estimate
    cohen_kappa: Estimate | None


class Reliability(msgspec.Struct, frozen=True):
    judges: dict[str, Judge]
    fleiss_kappa: Estimate | None
    krippendorff_alpha: Estimate | None
    pairs: list[Pair]
    kind: Kind
    items: int
    missing: int
    warnings: list[str]


def measure_reliability(verdicts: Verdicts) -> Reliability:
    """Judges are compared on cases: an item, in one order and one repeat."""
    values, names = verdicts.values, verdicts.judges
    cases = values.reshape(-1, len(names))
    item = np.repeat(np.arange(len(values)), len(cases) // len(values))
    answers = (~np.isnan(values)).sum(axis=-1)
    complete = answers == np.count_nonzero(~np.isnan(cases).all(axis=0))
    # Fleiss' kappa is defined for a full panel. Where judges take turns, there is none.
    panels = complete.ravel() if 2 * complete.sum() >= np.count_nonzero(answers > 1) else answers.ravel() > 1
    corrected = corrections(verdicts)
    judges = {
        name: msgspec.structs.replace(_judge(verdicts, at, complete, item), corrected=corrected.get(name))
        for at, name in enumerate(names)
    }
    return Reliability(
        judges=judges,
        fleiss_kappa=fleiss_kappa(cases[panels], item[panels]),
        krippendorff_alpha=krippendorff_alpha(cases, "interval" if verdicts.kind == "scores" else "nominal", item),
        pairs=list(_pairs(verdicts, item)) if len(names) <= MAX_PAIRED_JUDGES else [],
        kind=verdicts.kind,
        items=len(values),
        missing=sum(judge.missing for judge in judges.values()),
        warnings=[*verdicts.warnings, *_warnings(verdicts, judges), *correction_warnings(corrected)],
    )


def _rate(hits: Flags, trials: Flags) -> Estimate | None:
    """The share of hits among trials, with items along the first axis."""
    return share(Share.pooled(*(part.reshape(len(part), -1).sum(axis=1) for part in (hits & trials, trials))))


def _judge(verdicts: Verdicts, at: int, complete: Flags, item: Ints) -> Judge:
    values, asked, gold = verdicts.values[..., at], verdicts.asked[..., at], verdicts.gold[:, None, None]
    given, known = ~np.isnan(values), ~np.isnan(gold)
    right, every_order = values == gold, given.all(axis=1) & (values.shape[1] > 1)
    due, hits, lost = (int(part.sum()) for part in (asked & known, right, asked & known & ~given))
    picks_first = None
    if verdicts.first_shown is not None:
        decisive = np.isin(values, verdicts.first_shown).all(axis=1, keepdims=True)
        picks_first = _rate(values == verdicts.first_shown[:, None], decisive & given)
    found = Judge(
        verdicts=int(given.sum()),
        missing=int((asked & ~given).sum()),
        accuracy=_rate(right, given & known),
        accuracy_bounds=(hits / due, (hits + lost) / due) if due else None,
        accuracy_shared=_rate(right, given & known & complete),
        accuracy_both=_rate(right.all(axis=1), every_order & known[:, 0]),
        order_consistency=_rate((values == values[:, :1]).all(axis=1), every_order),
        picks_first=picks_first,
        instability=_rate(np.fmax.reduce(values, axis=2) != np.fmin.reduce(values, axis=2), given.sum(axis=2) > 1),
        cohen_kappa=cohen_kappa(values.ravel(), verdicts.gold[item], item),
    )
    return _with_errors(found, values, verdicts.gold) if verdicts.kind == "scores" else found


def _with_errors(judge: Judge, values: Floats, gold: Floats) -> Judge:
    """Correlations use a judge's mean score for each item, and errors its single scores."""
    scored = ~np.isnan(values).all(axis=(1, 2)) & ~np.isnan(gold)
    values, gold = values[scored], gold[scored]
    if not scored.any():
        return judge
    means = np.nanmean(values, axis=(1, 2)).round(12)
    span = float(np.nanmax(np.r_[values.ravel(), gold]) - np.nanmin(np.r_[values.ravel(), gold]))
    distances = np.nanmean(np.abs(values - gold[:, None, None]), axis=(1, 2))
    return msgspec.structs.replace(
        judge,
        pearson=pearson(means, gold),
        spearman=spearman(means, gold),
        # However small the errors seen, the judge could be out by the whole span on another item.
        mean_error=mean(means - gold, 2 * span, -span, span),
        mean_absolute_error=mean(distances, 2 * span, 0.0, span),
    )


def _pairs(verdicts: Verdicts, item: Ints) -> Iterator[Pair]:
    for (one, a), (other, b) in itertools.combinations(
        zip(verdicts.judges, np.moveaxis(verdicts.values, -1, 0), strict=True), 2
    ):
        if agreement := _rate(a == b, ~np.isnan(a + b)):
            yield Pair((one, other), agreement, cohen_kappa(a.ravel(), b.ravel(), item))


def _warnings(verdicts: Verdicts, judges: dict[str, Judge]) -> Iterator[str]:
    for name, judge in judges.items():
        if judge.missing:
            bounds = judge.accuracy_bounds if verdicts.kind == "labels" else None
            effect = f" With them, its accuracy would be {bounds[0]:.1%} to {bounds[1]:.1%}." if bounds else ""
            total = judge.missing + judge.verdicts
            yield f"{name}: {judge.missing:,} of {total:,} verdicts are missing, and are left out.{effect}"
    cases = verdicts.asked.any(axis=-1).sum()
    if partial := [name for name, judge in judges.items() if judge.verdicts + judge.missing < cases]:
        yield f"No row for {listing(partial)} on some cases. `accuracy_shared` in --json uses those that all judged."
    flipping = [name for name, j in judges.items() if j.order_consistency and j.order_consistency.high < 0.5]
    if flipping and verdicts.kind == "labels":
        yield (
            f"Most verdicts of {listing(flipping)} change with the order. That is position bias, unless verdicts "
            "name a side as it was shown, which needs --by-position."
        )
    if len(judges) > MAX_PAIRED_JUDGES:
        yield f"Judges are not compared two by two, since there are more than {MAX_PAIRED_JUDGES}."


def reliability_sections(found: Reliability) -> Iterator[Section]:
    """Tables of the figures that these verdicts allow."""
    judges = found.judges.values()
    labels = found.kind == "labels"
    against_gold: dict[str, list[Cell]] = {
        "Accuracy" if labels else "Exact": [j.accuracy for j in judges],
        "Right in both orders": [j.accuracy_both for j in judges],
        "Cohen's kappa": [_amount(j.cohen_kappa) if labels else None for j in judges],
        "Pearson": [_amount(j.pearson) for j in judges],
        "Spearman": [_amount(j.spearman) for j in judges],
        "Mean error": [_amount(j.mean_error) for j in judges],
        "Absolute error": [_amount(j.mean_absolute_error) for j in judges],
    }
    steadiness: dict[str, list[Cell]] = {
        "Verdicts": [j.verdicts for j in judges],
        "Missing": [j.missing for j in judges],
        "Same in both orders": [j.order_consistency for j in judges],
        "Picks the first": [j.picks_first for j in judges],
        "Repeats differ": [j.instability for j in judges],
    }
    for title, note, figures in (
        ("Against gold", "Shares are in percent. Intervals are 95%, over items.", against_gold),
        ("Consistency", "Shares are in percent. A missing verdict is left out, never counted as wrong.", steadiness),
    ):
        if shown := {name: cells for name, cells in figures.items() if any(cell is not None for cell in cells)}:
            yield Section(title, note, ["Judge", *shown], list(zip(found.judges, *shown.values(), strict=True)))
    if corrected := {name: judge.corrected for name, judge in found.judges.items() if judge.corrected}:
        yield correction_section(corrected)
    if len(judges) > 1:
        rows: list[list[Cell]] = [
            ["All: Fleiss' kappa", None, _amount(found.fleiss_kappa)],
            [
                f"All: Krippendorff's alpha, {'nominal' if labels else 'interval'}",
                None,
                _amount(found.krippendorff_alpha),
            ],
        ]
        rows += [[" and ".join(pair.judges), pair.agreement, _amount(pair.cohen_kappa)] for pair in found.pairs]
        note = "Beyond chance: 1 is full agreement, and 0 what guessing gives. For two judges it is Cohen's kappa."
        yield Section("Between judges", note, ["Judges", "Same verdict", "Beyond chance"], rows)


def _amount(estimate: Estimate | None) -> Cell:
    return None if estimate is None else Amount(estimate, 2)
