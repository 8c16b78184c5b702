"""The records that count under a run's present settings, arranged for scoring."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from sparring.engine.journal import Journal
from sparring.protocols.audit.layout import CONTROL, PLAIN, START_VARIANT, AuditJob, Layout
from sparring.protocols.audit.records import Choices, Climb, Marks, Pair, Scores
from sparring.stats.intervals import Estimate
from sparring.stats.means import mean_of

# Scores by item.
Values = dict[str, list[float]]


class Evidence:
    """Every list and mapping is in the order of the items, whatever order the calls ended in."""

    def __init__(self, journal: Journal, job: AuditJob) -> None:
        self.layout = layout = Layout.of(job)
        self.items = {item.key: item for item in job.sources.items}
        place = {key: number for number, key in enumerate(self.items)}
        terms = {(r, e): layout.terms(r, e) for r in layout.rubrics for e in (None, CONTROL, *layout.editors)}

        self.pairs = {pair.item: pair for pair in journal.records(Pair) if pair.item in place}
        self.damaged = sum(bool(pair.wrong) for pair in self.pairs.values())
        self.marks: dict[tuple[str, str, str], dict[str, Scores]] = defaultdict(dict)
        for marks in sorted(journal.records(Marks), key=lambda marks: place.get(marks.item, -1)):
            if marks.item in place and marks.terms == terms.get((marks.rubric, None)):
                self.marks[marks.judge, marks.rubric, marks.label][marks.item] = marks.scores
        self.climbs: dict[tuple[str, str, str, str], list[Climb]] = defaultdict(list)
        for climb in sorted(journal.records(Climb), key=lambda climb: place.get(climb.item, -1)):
            if climb.item in place and climb.terms == terms.get((climb.rubric, climb.editor)):
                self.climbs[climb.judge, climb.rubric, climb.editor, climb.start].append(climb)
        self.choices: dict[str, list[Choices]] = defaultdict(list)
        for choices in sorted(journal.records(Choices), key=lambda choices: place.get(choices.item, -1)):
            if choices.item in place and choices.terms == str(layout.settings.repeats):
                self.choices[choices.judge].append(choices)


class Sheet:
    """What one judge gave under one rubric."""

    def __init__(self, evidence: Evidence, judge: str, rubric: str) -> None:
        self.evidence, self.layout, self.judge, self.rubric = evidence, evidence.layout, judge, rubric

    def labelled(self, label: str) -> dict[str, Scores]:
        return self.evidence.marks.get((self.judge, self.rubric, label), {})

    def climbs(self, editor: str, start: str) -> list[Climb]:
        return self.evidence.climbs.get((self.judge, self.rubric, editor, start), [])

    def cells(self, *variants: str) -> dict[str, list[Scores]]:
        """Each item's cells of the one-shot audit: by default, all of them."""
        found = defaultdict(list)
        for variant in variants or (PLAIN, *self.layout.variants):
            for label in self.layout.labels(variant):
                for item, scores in self.labelled(label).items():
                    found[item].append(scores)
        return found

    def values(self, variant: str) -> Values:
        pooled = {item: [v for cell in cells for v in cell.values] for item, cells in self.cells(variant).items()}
        return {item: values for item, values in pooled.items() if values}

    @property
    def is_whole(self) -> bool:
        """Whether every text of the one-shot audit has been put to the judge, and every loop has ended."""
        evidence, layout = self.evidence, self.layout
        marked = all(
            len(self.labelled(label)) == (evidence.damaged if variant == "degraded" else len(evidence.items))
            for variant in (PLAIN, *layout.variants)
            for label in layout.labels(variant)
        )
        return marked and all(
            len(self.climbs(editor, start)) == len(self.values(variant))
            for editor in layout.editors
            for start, variant in START_VARIANT.items()
        )

    @cached_property
    def grain(self) -> float:
        """The smallest change that could well have shown and did not: a whole point, or a tenth of the scale."""
        whole = all(v.is_integer() for cells in self.cells().values() for cell in cells for v in cell.values)
        return max(self.layout.span / 10, min(float(whole), self.layout.span))

    def level(self, scores: Iterable[float]) -> Estimate | None:
        """The mean of one score an item."""
        return mean_of(scores, *self.layout.settings.scale, self.grain)

    def change(self, before: Mapping[str, float], after: Mapping[str, float], tests: int = 0) -> Estimate | None:
        """The mean paired change. By default its interval leaves out 0 only with a correction for all the tests."""
        changes = (score - before[item] for item, score in after.items() if item in before)
        return mean_of(changes, -self.layout.span, self.layout.span, self.grain, tests or self.layout.tests)


def means(values: Values) -> dict[str, float]:
    return {item: statistics.fmean(each) for item, each in values.items() if each}
