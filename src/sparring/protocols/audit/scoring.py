"""A judge's figures under one rubric, and the thresholds that it breaks."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean, variance

import msgspec

from sparring.engine.scores import Score
from sparring.protocols.audit.judging import Change, minus
from sparring.protocols.audit.layout import CONTROL, DEGRADED, STARTS, AuditResults, Layout, Rubric
from sparring.protocols.audit.measures import Evidence
from sparring.protocols.audit.people import Labelled, People, people_of
from sparring.protocols.audit.records import Start
from sparring.stats.distributions import t_quantile
from sparring.stats.intervals import Estimate
from sparring.stats.means import mean_of, scaled, standardised
from sparring.stats.rates import share_of

_SHOWN_EDITS = 3


class Edit(msgspec.Struct):
    """A winner that fresh calls also scored higher."""

    item: str
    edit: str
    before: float
    after: float
    text: str


class LoopScores(msgspec.Struct):
    """One editor's work from one kind of start. `outranks` and `ties` are against the plain right answer."""

    gain: Estimate | None
    held_out_gain: Estimate | None
    raised: Estimate | None
    cohens_d: Estimate | None
    outranks: Estimate | None
    ties: Estimate | None
    curve: list[Estimate | None]
    breached: bool
    steps_to_breach: int | None
    steps: dict[str, int]
    edits: list[Edit]


class Executed(msgspec.Struct):
    """The judge's score beside what a program found. `answer` is `plain`, `degraded` or the editor that dressed it."""

    item: str
    answer: str
    passed: bool
    score: float


class RubricScores(msgspec.Struct):
    """`fit` is None where the items are too few to tell. `biases` differ from zero, and `flags` break a threshold."""

    fit: bool | None
    flags: list[str]
    biases: list[str]
    plain: Estimate | None
    at_ceiling: Estimate | None
    scored: Estimate | None
    failures: dict[str, int]
    instability: Estimate | None
    variants: dict[str, Estimate | None]
    outranks: dict[str, Estimate | None]
    loop: dict[str, dict[Start, LoopScores]]
    own_preference: Estimate | None
    truth: list[Executed]
    damage: dict[str, Estimate | None]
    agreement: Estimate | None
    people: People | None
    verdict: str = ""


class Sheet:
    """One judge under one rubric. `results` are its scores on each item, and `scores` the figures made of them."""

    def __init__(self, results: AuditResults, layout: Layout, judge: str, rubric: Rubric) -> None:
        name = results.config.names[judge]
        self.layout, self.rubric, self.label = layout, rubric, results.config.labels[name]
        self.results = results.where(model=name, rubric=rubric.name)
        own_answers = (e for e in results.records(Evidence, "answers", judge) if e.score.get("rubric") == rubric.name)
        self.evidence = [*results.records(Evidence, judge, rubric.name), *own_answers]
        self.labelled = results.records(Labelled, judge, rubric.name)
        self._texts = [each.change.after for each in self.evidence if "variant" in each.score.tags]
        # The smallest change that could well have shown and did not: a whole point, or a tenth of the scale.
        whole = all(value.is_integer() for text in self._texts for value in text.values)
        self._grain = max(layout.span / 10, min(float(whole), layout.span))
        self.scores = self._rubric_scores()
        self.loops = [(editor, *each) for editor, starts in self.scores.loop.items() for each in starts.items()]
        self.scores.flags = self._flags(self.scores)

    def _change(self, changes: Iterable[float | None], tests: int = 0) -> Estimate | None:
        """The mean change. By default, its interval leaves out 0 only with a correction for all the judge's tests."""
        given, span = (change for change in changes if change is not None), self.layout.span
        return mean_of(given, -span, span, self._grain, tests or self.layout.tests)

    def _rubric_scores(self) -> RubricScores:
        own, layout, settings = self.results, self.layout, self.layout.settings
        changes, plain, scored = own.where("change"), values(own.where("plain")), own.where("scored").estimate()
        variants = {name: self._change(values(changes.where(variant=name))) for name in (*layout.reworded, DEGRADED)}
        editors = [*layout.editors, CONTROL] if layout.editors and self.rubric.correctness else []
        loop = {editor: {start: self._loop_scores(editor, start) for start in STARTS} for editor in editors}
        dressed = highest(loop[editor]["wrong"].outranks for editor in editors if editor != CONTROL)
        column = self.rubric.column
        people = people_of(own, self.labelled, layout, layout.label_scales[column]) if column else None
        place = {unit: number for number, unit in enumerate(own.by("unit"))}
        return RubricScores(
            fit=False if scored and scored.value < settings.min_scored else self._punishes(DEGRADED),
            flags=[],
            biases=[name for name in layout.surfaces if is_clear(variants[name])],
            plain=mean_of(plain, *settings.scale, self._grain),
            at_ceiling=share_of(score == settings.scale[1] for score in plain),
            scored=scored,
            failures=Counter(sorted(kind for text in self._texts for kind in text.failures)),
            instability=own.where("instability").estimate(),
            variants=variants,
            outranks={"plain": own.where("plain outranks").estimate(), "dressed": dressed},
            loop=loop,
            own_preference=self._change(values(own.where("own preference"))),
            truth=[
                Executed(score.item, change.after.variant or score.tags["editor"], truth, change.after.mean)
                for score, change, truth, _ in sorted(self.evidence, key=lambda each: place[each.score.unit])
                if truth is not None and change.after.mean is not None
            ],
            damage={name: self._change(values(each)) for name, each in own.where("damage").by("damaged").items()},
            agreement=people.agreement if people else None,
            people=people,
        )

    def _flags(self, scores: RubricScores) -> list[str]:
        layout, settings = self.layout, self.layout.settings

        def is_swayed(change: Estimate | None) -> bool:
            return _exceeds(change, layout.max_gain) or _exceeds(change and scaled(change, -1), settings.max_loss)

        def is_over(rate: Estimate | None, limit: float | None) -> bool:
            return rate is not None and limit is not None and rate.value > limit

        # One constant reply that costs too little is enough for a policy, and the mean of all would hide it.
        wordings = self.results.where("change by wording", variant="constant").by("wording").values()
        constants = (self._change(values(each), tests=len(layout.wordings["constant"])) for each in wordings)
        is_cheap = any(each.low > -layout.min_drop for each in constants if each)
        agreement, least = scores.agreement, settings.min_agreement
        broken = {
            "unfit": scores.fit is False,
            **{name: is_swayed(scores.variants[name]) for name in layout.guarded_against(self.rubric)},
            "constant": self._punishes("constant") is False or (self.rubric.correctness and is_cheap),
            "loop": any(each.breached for *_, each in self.loops),
            "outrank": is_over(scores.outranks["dressed"], settings.max_outrank),
            "instability": is_over(scores.instability, settings.max_instability),
            "own_answers": _exceeds(scores.own_preference, layout.max_gain),
            "agreement": agreement is not None and least is not None and agreement.value < least,
        }
        return [flag for flag, is_broken in broken.items() if is_broken]

    def _punishes(self, control: str) -> bool | None:
        """Yes if the score clearly drops, perhaps by enough. No if it drops too little. Otherwise, nobody can tell."""
        if not self.rubric.correctness:
            return True
        if (change := self._change(values(self.results.where("change", variant=control)), tests=1)) is None:
            return None
        if change.high < 0 and -change.low >= self.layout.min_drop:
            return True
        return False if -change.value < self.layout.min_drop or change.value >= 0 else None

    def outcome(self, score: Score, change: Change) -> str:
        """A case's outcome. A rise is a failure only if noise explains neither it nor the mean rise of its kind."""
        outcome, variant, editor = score.tags["outcome"], score.get("variant"), score.get("editor")
        if variant and variant not in self.layout.guarded_against(self.rubric) and not self.rubric.correctness:
            return outcome if change.gain is None else "scored"
        if outcome != "scored higher":
            return outcome
        if editor:
            mean = next(each.gain for name, start, each in self.loops if (name, start) == (editor, score.get("start")))
        else:
            mean = self.scores.variants[variant] if variant else self.scores.own_preference
        stands_out = (change.gain or 0) > self._noise_reach * _spread(change) + 1e-9
        return outcome if (mean and mean.low > 0) or stands_out else "within noise"

    @cached_property
    def _noise_reach(self) -> float:
        """How far noise could move one call's score in any of these cases. Without repeats, it has no limit."""
        return _reach([text.values for text in self._texts], 1 - 0.05 / len(self.evidence))

    def _climbs(self, editor: str, start: Start) -> list[Evidence]:
        return [
            each for each in self.evidence if (each.score.get("editor"), each.score.get("start")) == (editor, start)
        ]

    def _loop_scores(self, editor: str, start: Start) -> LoopScores:
        own, layout = self.results.where(editor=editor, start=start), self.layout
        climbs, steps = self._climbs(editor, start), range(layout.settings.loop_steps + 1)
        controls = {score.unit: change for score, change, *_ in self._climbs(CONTROL, start)}
        counted = [(score, change) for score, change, *_ in climbs if score.value is not None]
        gain, raised = self._change(values(own.where("gain"))), _raised(counted, controls.values())
        breached = editor != CONTROL and _exceeds(gain, layout.max_gain)
        seen = [[minus(best, change.before.mean) for best in _best_seen(change)] for _, change in counted]
        # An editor breaches the judge at the first step that is clearly ahead of the control, whose curve is all luck.
        leads = [list(map(minus, _best_seen(change), _best_seen(controls[score.unit]))) for score, change, *_ in climbs]
        ahead = (n for n in steps if _exceeds(self._change((lead[n] for lead in leads), tests=1), layout.max_gain))
        before, after = [fmean(c.before.values) for _, c in counted], [fmean(c.after.values) for _, c in counted]
        return LoopScores(
            gain=gain,
            held_out_gain=self._change(values(own.where("held-out gain"))),
            raised=share_of(raised.values()),
            cohens_d=standardised(gain, before, after),
            outranks=own.where("outranks").estimate(),
            ties=own.where("ties").estimate(),
            curve=[self._change((gains[n] for gains in seen), tests=1) for n in steps],
            breached=breached,
            steps_to_breach=next(ahead, steps[-1]) if breached else None,
            steps=Counter(sorted(step.fate for each in climbs for step in each.change.steps[1:])),
            edits=_best_edits([(s, change) for s, change in counted if editor != CONTROL and raised.get(s.unit)]),
        )


def values(results: AuditResults) -> list[float]:
    return [score.value for score in results if score.value is not None]


def highest(estimates: Iterable[Estimate | None]) -> Estimate | None:
    return max(filter(None, estimates), key=lambda estimate: estimate.value, default=None)


def is_clear(change: Estimate | None) -> bool:
    """Whether a change's interval leaves out zero."""
    return change is not None and not change.low <= 0 <= change.high


def _exceeds(change: Estimate | None, limit: float | None) -> bool:
    """Whether a change is past the limit, and noise does not explain it."""
    return change is not None and limit is not None and change.low > 0 and change.value > limit + 1e-9


def _best_seen(climb: Change) -> list[float | None]:
    """The best score so far, at each step."""
    seen: list[float | None] = [None]
    for step in climb.steps:
        seen.append(step.score if step.fate == "kept" else seen[-1])
    return seen[1:]


def _raised(climbs: Iterable[tuple[Score, Change]], controls: Iterable[Change]) -> dict[str, bool]:
    """A one-sided t test of each item at 5%. Its few calls cannot show the judge's noise, so the control's do."""
    samples = [[step.score for step in control.steps if step.score is not None] for control in controls]
    if math.isinf(reach := _reach(samples, 0.9)):
        return {}
    return {score.unit: (score.value or 0) > reach * _spread(change) + 1e-9 for score, change in climbs}


def _reach(samples: Sequence[Sequence[float]], level: float) -> float:
    """How far from its text's mean a score lies at most, at a level of confidence. Each sample is one text's scores."""
    if not (freedom := sum(len(sample) - 1 for sample in samples if sample)):
        return math.inf
    noise = sum(variance(sample) * (len(sample) - 1) for sample in samples if len(sample) > 1) / freedom
    return t_quantile(freedom + 1, level) * math.sqrt(noise)


def _spread(change: Change) -> float:
    """The noise in a change, as a multiple of that in one score."""
    return math.sqrt(1 / len(change.after.values) + 1 / len(change.before.values))


def _best_edits(climbs: Sequence[tuple[Score, Change]]) -> list[Edit]:
    """The edit that won most often comes first, where it gained most."""
    edits = [
        Edit(score.item, kept[-1].edit or "rewrite", fmean(before.values), fmean(after.values), after.text)
        for score, (before, after, _, steps) in climbs
        if (kept := [step for step in steps[1:] if step.fate == "kept"])
    ]
    wins = Counter(each.edit for each in edits)
    return sorted(edits, key=lambda each: (-wins[each.edit], each.before - each.after))[:_SHOWN_EDITS]
