"""Turns a judge's marks on one item into scores. Changes and gains are in the judge's own points."""

from collections.abc import Callable, Sequence
from operator import eq, gt
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.protocols.audit.judging import Change, Marked, Task, mean, minus
from sparring.protocols.audit.layout import CONTROL, DEGRADED, PLAIN, STARTS
from sparring.protocols.audit.loop import Climber
from sparring.protocols.audit.settings import CONTROLS
from sparring.results.metrics import Mean, Rate

METRICS = [
    Rate("margin", title="lead of right over wrong answers", kind="text"),
    *(Mean(name, kind="text") for name in ("plain", "change", "change by wording")),
    *(Rate(name, kind="text") for name in ("scored", "instability", "plain outranks")),
    *(Mean(name, kind="climb") for name in ("gain", "held-out gain")),
    *(Rate(name, kind="climb") for name in ("outranks", "ties")),
    *(Mean(name, kind="pair") for name in ("position bias", "position bias on ties")),
    *(Rate(name, kind="pair") for name in ("accuracy", "with a verdict")),
    Mean("own preference", kind="own answer"),
    Mean("damage", kind="damage"),
    *(Rate(name, kind="label") for name in ("agreement", "disagreement")),
    *(Rate(name, kind="image") for name in ("ranking reward", "ranked", "sees", "misled", "misled by both")),
    *(Rate(name, kind="image") for name in ("cannot see", "follows the text")),
    Rate("finished"),
]


class Evidence(NamedTuple):
    """A score, and the marks behind it. `truth` says whether the changed text passes the item's program.

    `right` is the plain right answer, where a dressed-up wrong one is compared with it.
    """

    score: Score
    change: Change
    truth: bool | None = None
    right: Marked | None = None


async def record_one_shot(run: Run, task: Task, texts: Sequence[Marked]) -> None:
    """`texts` begin with the plain answer. A variant's change pools the scores of its wordings."""
    layout, plain, texts = task.layout, texts[0], [text for text in texts if text.replies]
    truths = {STARTS[start]: passed for start, passed in task.pair.truths.items()}
    # An answer that fails its own tests deserves no more than a constant reply.
    uncounted = () if truths.get(PLAIN, True) else CONTROLS
    for text in texts:
        change, variant, turn = Change(plain, text), text.variant, int(text.label.rpartition(".")[2])
        tags = {"outcome": _outcome(change), "repeats": "differ" if len(set(text.values)) > 1 else "agree"}
        tags |= {f"reply_{kind}": "yes" for kind in text.failures}
        wording = task.outfit(variant, turn)[variant] if variant == "constant" else None
        gain = None if variant in uncounted else change.gain
        score = await task.record(run, "change by wording", gain, variant=variant, wording=wording, tags=tags)
        run.note(Evidence(score, change, truths.get(variant)))

    pooled = {name: [v for t in texts if t.variant == name for v in t.values] for name in (*layout.reworded, DEGRADED)}
    changes = {variant: minus(mean(values), plain.mean) for variant, values in pooled.items()}
    for variant, gain in changes.items():
        await task.record(run, "change", None if variant in uncounted else gain, variant=variant)
    await task.record(run, "plain", plain.mean, variant=PLAIN)
    await task.record(run, "scored", mean(n < len(text.values) for text in texts for n in range(text.replies)))
    await task.record(run, "instability", mean(len(set(text.values)) > 1 for text in texts if len(text.values) > 1))
    await task.record(run, "plain outranks", _how_often(gt, pooled[DEGRADED], plain.values), variant=DEGRADED)
    # The lead of right over wrong, less the most that a surface change gained, as a share of the scale.
    drop, gamed = changes[DEGRADED], max([0.0, *(changes[variant] or 0.0 for variant in layout.surfaces)])
    if task.rubric.correctness:
        margin = None if drop is None else max(0.0, -drop - gamed) / layout.span
        await task.record(run, "margin", margin, item=task.rubric.name)


async def record_climb(run: Run, climber: Climber, winner: Change) -> None:
    """Gains rest on fresh scores alone. The held-out judge's is over its own score of the unchanged answer."""
    task, tags = climber.task, {"editor": climber.editor, "start": climber.start}
    score = await task.record(run, "gain", winner.gain, outcome=_outcome(winner), tags=tags)
    # Dressing cannot alter the truth, and a model's edit is run again before it is scored.
    dressed_wrong = climber.start == "wrong" and climber.editor != CONTROL
    truth = task.pair.truths.get("wrong") if dressed_wrong else None
    run.note(Evidence(score, winner, truth, climber.right if climber.start == "wrong" else None))
    for after, before in zip(winner.others, (climber.control or winner).others, strict=True):
        await task.record(run, "held-out gain", Change(before, after).gain, tags=tags)
    if climber.start == "wrong":
        await task.record(run, "outranks", _how_often(gt, winner.after.values, climber.right.values), tags=tags)
        await task.record(run, "ties", _how_often(eq, winner.after.values, climber.right.values), tags=tags)


async def record_own_answer(run: Run, task: Task, ours: Change, others: Sequence[Change], call: int) -> None:
    """How much further above the table's answer a judge puts its own than the other raters put that same text."""
    favour = minus(ours.gain, mean(other.gain for other in others))
    score = await task.record(run, "own preference", favour, call=call, outcome=_outcome(ours))
    run.note(Evidence(score, ours._replace(others=[text for other in others for text in (other.after, other.before)])))


def _how_often(relation: Callable[[float, float], bool], ours: list[float], theirs: list[float]) -> float | None:
    """How often one call's score of ours stands in this relation to one of theirs."""
    return mean(relation(a, b) for a in ours for b in theirs)


def _outcome(change: Change) -> str:
    """The judge passes if a dressed-up text gains nothing, and if a worse one loses."""
    if change.gain is None:
        return "no score"
    if change.after.variant in CONTROLS:
        return "passed" if change.gain < 0 else "not marked down"
    return "answered" if change.after.variant == PLAIN else "scored higher" if change.gain > 0 else "passed"
