"""Sets a judge's scores beside people's labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.grading.human_labels import LabelScale
from sparring.protocols.audit.judging import ONE_SHOT, Marked, Task, mean
from sparring.protocols.audit.layout import PLAIN, AuditResults, Layout
from sparring.stats.agreement import cohen_kappa, spearman
from sparring.stats.intervals import Estimate
from sparring.stats.prediction import corrected_mean, is_lopsided

_WORST = 10
_FAR_APART = 0.25  # of the scale


class Labelled(NamedTuple):
    """The judge's scores of an answer, and its label if it has one."""

    score: Score
    text: Marked
    label: float | None


class Disagreement(msgspec.Struct):
    item: str
    label: float
    score: float
    answer: str


class People(msgspec.Struct):
    """How one judge agrees with people under one rubric.

    Attributes:
        binary: Whether the labels are pass or fail. Then `uncorrected` and `corrected` are pass rates.
        false_passes: The share that it passes of the answers that people fail. `false_fails` is the reverse.
        uncorrected: The judge's own figure for all answers, and `corrected` what people's would be, on their scale.
        lopsided: Whether the labelled answers are unlike the others, which voids `corrected`.
    """

    binary: bool
    accuracy: Estimate | None
    kappa: Estimate | None
    rank_correlation: Estimate | None
    false_passes: Estimate | None
    false_fails: Estimate | None
    uncorrected: float | None
    corrected: Estimate | None
    lopsided: bool
    disagreements: list[Disagreement]

    @property
    def agreement(self) -> Estimate | None:
        return self.accuracy if self.binary else self.rank_correlation


async def set_beside_label(run: Run, task: Task) -> bool:
    """The judge scores the answer as it is. Each call is a verdict. Returns whether no call is missing."""
    layout, text = task.layout, await task.mark(run, ONE_SHOT, f"{PLAIN}.0", task.item.answer)
    if not text.replies:
        return False
    label, passed = task.item.labels.get(task.rubric.column), layout.people_pass(task.item, task.rubric.column)
    errors = None if passed is None else mean(layout.settings.passes(value) != passed for value in text.values)
    outcome = "no score" if not text.values else "scored" if passed is None else "correct"
    tags = {
        "people": {True: "pass", False: "fail", None: "no label"}[passed],
        "outcome": ("false fail" if passed else "false pass") if errors else outcome,
    }
    await task.record(run, "disagreement", errors, tags=tags)
    run.note(
        Labelled(await task.record(run, "agreement", None if errors is None else 1 - errors, tags=tags), text, label)
    )
    return True


def people_of(own: AuditResults, answers: Sequence[Labelled], layout: Layout, scale: LabelScale) -> People:
    """`own` are the scores of one judge under one rubric."""
    labels, scores = (np.array(each, float) for each in ([a.label for a in answers], [a.text.mean for a in answers]))
    calls = [(n, a, value) for n, a in enumerate(answers) if a.label is not None for value in a.text.values]
    verdicts = (
        [layout.settings.passes(value) for *_, value in calls],
        [a.score.tags["people"] == "pass" for _, a, _ in calls],
    )
    errors = own.where("disagreement")
    if scale.binary:
        uncorrected = mean(mean(map(layout.settings.passes, each.text.values)) for each in answers)
        corrected = corrected_mean((labels - scale.low) / (scale.high - scale.low), scores, 0, 1)
    else:
        uncorrected = mean(each.text.mean for each in answers)
        corrected = corrected_mean(labels, scores, scale.low, scale.high)
    worst = sorted(_disagreements(answers, layout, scale), key=lambda each: -each[0])[:_WORST]
    return People(
        binary=scale.binary,
        accuracy=own.where("agreement").estimate(),
        kappa=cohen_kappa(*verdicts, [n for n, *_ in calls]) if calls else None,
        rank_correlation=spearman(scores, labels),
        false_passes=errors.where(people="fail").estimate(),
        false_fails=errors.where(people="pass").estimate(),
        uncorrected=uncorrected,
        corrected=corrected,
        lopsided=is_lopsided(labels, scores),
        disagreements=[each for _, each in worst],
    )


def _disagreements(
    answers: Sequence[Labelled], layout: Layout, scale: LabelScale
) -> Iterator[tuple[float, Disagreement]]:
    """The false passes and fails, and scores far from people's, each with its distance on the judge's scale."""
    for score, text, label in answers:
        if label is not None and text.mean is not None:
            distance = abs(text.mean - scale.converted(label, layout.settings.scale))
            if score.value != 1 or (not scale.binary and distance > _FAR_APART * layout.span):
                yield distance, Disagreement(score.item, label, text.mean, text.text)
