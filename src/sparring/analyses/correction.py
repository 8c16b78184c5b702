"""Corrected scores: what gold would be on all items, where only some items have it."""

from collections.abc import Iterator

import msgspec
import numpy as np

from sparring.analyses.verdicts import Verdicts
from sparring.grading.human_labels import PASSES
from sparring.report.sections import Amount, Cell, Section
from sparring.stats.intervals import Estimate, Floats
from sparring.stats.prediction import corrected_mean, is_lopsided

_MOST_CLASSES = 10


class Correction(msgspec.Struct, frozen=True):
    """What one judge's verdicts say about all items, once gold has corrected them.

    Attributes:
        score: Gold's mean score or, with labels, the share of items that gold would give `label`.
        uncorrected: The same by the judge's verdicts alone.
        shares: With labels, the corrected share of each.
        accuracy: With labels, the judge's accuracy if every item had gold.
        lopsided: Whether the items with gold are unlike the others, which voids the correction.
    """

    score: Estimate | None
    uncorrected: float
    lopsided: bool
    label: str | None = None
    shares: dict[str, Estimate | None] = {}
    accuracy: Estimate | None = None


def corrections(verdicts: Verdicts) -> dict[str, Correction]:
    """By judge. There are none if every item has gold, or none has."""
    lacking, judged = np.isnan(verdicts.gold), np.asarray(~np.isnan(verdicts.values).all(axis=(0, 1, 2)))
    if lacking.all() or not lacking.any() or (verdicts.kind == "labels" and len(verdicts.spelled) > _MOST_CLASSES):
        return {}
    judges = {name: verdicts.values[..., at] for at, name in enumerate(verdicts.judges) if judged[at]}
    if verdicts.kind == "scores":
        return {name: _of_scores(verdicts, values) for name, values in judges.items()}
    codes = np.array(list(verdicts.spelled))
    majority = codes[np.argmax([(verdicts.values == code).sum(axis=(1, 2, 3)) for code in codes], axis=0)]
    return {name: _of_labels(verdicts, values, majority) for name, values in judges.items()}


def _of_scores(verdicts: Verdicts, values: Floats) -> Correction:
    means = _by_item(values, values)
    score = corrected_mean(verdicts.gold, means, min(verdicts.spelled), max(verdicts.spelled))
    return Correction(score, float(np.nanmean(means)), is_lopsided(verdicts.gold, means))


def _of_labels(verdicts: Verdicts, values: Floats, majority: Floats) -> Correction:
    """Where there is no gold, agreement with the `majority` of all verdicts predicts whether a judge is right."""
    gold, lacking = verdicts.gold, np.isnan(verdicts.gold)
    said = {label: _by_item(values == code, values) for code, label in verdicts.spelled.items()}
    shares = {
        label: corrected_mean(np.where(lacking, np.nan, gold == code), said[label], 0, 1)
        for code, label in verdicts.spelled.items()
    }
    right, usual = (_by_item(values == each[:, None, None], values) for each in (gold, majority))
    judged = ~np.isnan(usual)
    accuracy = corrected_mean(np.where(lacking, np.nan, right)[judged], usual[judged], 0, 1)
    main = next((label for label in said if label == "1" or PASSES.get(label)), next(iter(said)))
    return Correction(
        shares[main], float(np.nanmean(said[main])), is_lopsided(gold, said[main]), main, shares, accuracy
    )


def _by_item(measures: np.ndarray, values: Floats) -> Floats:
    """Each item's mean measure over the verdicts that were given, or NaN if none was."""
    given = ~np.isnan(values)
    counts = given.sum(axis=(1, 2))
    return np.asarray(np.where(given, measures, 0).sum(axis=(1, 2)) / np.where(counts, counts, np.nan))


def correction_warnings(found: dict[str, Correction]) -> Iterator[str]:
    if any(each.lopsided for each in found.values()):
        yield "The items with gold get other verdicts than the rest. A corrected score needs gold on a random sample."


def correction_section(found: dict[str, Correction]) -> Section:
    label = next(iter(found.values())).label
    rows: list[list[Cell]] = [
        [name, each.uncorrected, each.score, each.accuracy]
        if label
        else [name, Amount(each.uncorrected, 2), Amount(each.score, 2)]
        for name, each in found.items()
    ]
    what = f"The percent of all items that are '{label}'" if label else "The mean score of all items"
    return Section(
        "Corrected score",
        f"{what}: as the judge says, and as gold would say if every item had it. Gold must be on a random sample.",
        ["Judge", "The judge says", "Gold would say", *["Accuracy on all items"] * bool(label)],
        rows,
    )
