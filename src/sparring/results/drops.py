"""Shows whether renewed tasks are harder than the given ones, and whether they are more varied."""

from collections.abc import Mapping
from typing import Any

import msgspec

from sparring.report.sections import Amount, Pairs, Section
from sparring.results.results import Results
from sparring.results.tables import Row, capitalised, table
from sparring.stats.intervals import Estimate
from sparring.stats.sequences import Coverage

_MEASURES = {"distance": "Mean edit distance", "ngrams": "Share of distinct n-grams", "entropy": "Entropy (bits)"}


class Drops:
    """Each model's score `before`, on the given tasks, its score `after`, on the renewed ones, and the `drop`."""

    def __init__(
        self, given: Results[Any, Any], renewed: Results[Any, Any], parents: Mapping[str, str] | None = None
    ) -> None:
        """With `parents`, each renewed task is paired with the one that it came from, and no others count."""
        self._given, self._renewed, self._kind = given, renewed, renewed.metric.name
        self.models: dict[str, dict[str, Estimate | None]] = {}
        for model, own in renewed.by("model").items():
            before, after, metric = given.where(model=model).units, own.units, given.metric
            if parents:
                after = {parents[task]: values for task, values in after.items() if parents[task] in before}
                before = {task: before[task] for task in after}
            drop = metric.difference(before, after)
            self.models[model] = {"before": metric.estimate(before), "after": metric.estimate(after), "drop": drop}

    def sentence(self) -> str:
        """Names the models whose drop has an interval above 0."""
        drops = {self._given.config.labels[model]: each["drop"] for model, each in self.models.items()}
        clear = [
            f"{label} (by {100 * drop.value:.0f} points)" for label, drop in drops.items() if drop and drop.low > 0
        ]
        verdict = f"are harder for {', '.join(clear)}" if clear else "are not shown to be harder for any model"
        return f"On fresh trials, the {self._kind} tasks {verdict}."

    def section(self) -> Section:
        labels, rows = self._given.config.labels, list[Row]()
        for model, each in self.models.items():
            old, new = self._given.where(model=model), self._renewed.where(model=model)
            rows.append([labels[model], old.link(each["before"]), new.link(each["after"]), new.link(each["drop"])])
        levels = [(labels[model], [each["before"], each["after"]]) for model, each in self.models.items()]
        figure = Pairs(f"{capitalised(self._given.metric.title)} (%)", ["Given", self._kind.title()], levels)
        note = "With 95% intervals over tasks, from trials that had no part in choosing them. A drop below 0 is a rise."
        columns = ["Model", "Given", self._kind.title(), "Drop"]
        return table(f"Drop on {self._kind} tasks", note, columns, rows, figure, headline=True)


def coverage_table(covered: Coverage) -> Section:
    measures = {title: msgspec.structs.astuple(getattr(covered, key)) for key, title in _MEASURES.items()}
    rows: list[Row] = [[title, *(Amount(each, 2) for each in values)] for title, values in measures.items()]
    note = (
        f"How varied the sequences of reference calls are. Higher is better. {covered.pairs:,} tasks of each set are "
        f"paired, and each pair is cut to one length: {covered.length:.1f} calls on average."
    )
    return table("Coverage at equal lengths", note, ["Measure", "Given", "Written", "Gain"], rows, headline=True)
