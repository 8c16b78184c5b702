"""The logs of Inspect and lm-eval as tables of scores, verdicts or matches: one log, several, or a folder of them."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparring.errors import InputError
from sparring.report.sentences import listing
from sparring.tables import Column, Table, plain, read_table
from sparring.tables.grid import check_size
from sparring.tables.logs import Sample
from sparring.tables.reading import read_log
from sparring.tables.records import grid_of_records
from sparring.text import fingerprint

MARKS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # Inspect's correct, partial, incorrect and no answer
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_FILES = ("*.eval", "*.json", "samples_*.jsonl")
_LETTER = re.compile(r"^[A-Z]\. ", re.MULTILINE)
Row = dict[str, Any]


@dataclass
class Logs:
    """Reads a table in which logs may stand for the rows. `scorer` is the one that the user named.

    Once it has been read, `samples` holds what the logs held. It stays empty for any other table.
    """

    paths: Sequence[Path]
    scorer: str | None = None
    samples: list[Sample] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _named: set[str] = field(default_factory=set)  # the columns that the user asked for by name

    def table(self, columns: Sequence[Column], arrange: Callable[[], list[Row]]) -> Table:
        """`arrange` is the method below that makes rows with these columns."""
        self._named = {plain(column.chosen) for column in columns if column.chosen}
        path = self.paths[0]

        def one_log(samples: list[Sample]) -> list[Row]:
            self.samples = list(map(self._trimmed, samples))
            return self._rows(arrange)

        if len(self.paths) == 1 and not path.is_dir():
            table = read_table(path, columns, one_log)
        else:
            self.samples = list(self._joined())
            rows = self._rows(arrange)
            grid = grid_of_records(str(path), rows, lambda at: f"sample {rows[at]['id']}")
            table = Table(path, grid, columns)
        table.warnings += self.warnings
        return table

    def scores(self) -> list[Row]:
        """A row for each sample, with the score of one scorer."""
        scorers = self._chosen_scorers()
        values = [sample["scores"].get(scorers.get(sample["task"])) for sample in self.samples]
        named = self.scorer or "score"
        return [sample | {"score": value, named: value} for sample, value in zip(self.samples, values, strict=True)]

    def verdicts(self) -> list[Row]:
        """The scorers judge each answer. Where there is only one, the models stand for the judges."""
        scorers = dict.fromkeys(scorer for sample in self.samples for scorer in sample["scores"])
        if len(scorers) == 1:
            self.warnings.append("The logs have one scorer, so the models' scores are compared, as if they judged.")
            return [row | {"judge": row["model"], "repeat": row["epoch"]} for row in self.scores()]
        answers = (s | s["scores"] | {"item": f"{s['model']} {s['item']} {s['epoch']}"} for s in self.samples)
        judges = [scorer for scorer in scorers if plain(scorer) not in self._named]  # --gold may name one
        return [row | {"judge": judge, "verdict": row["scores"].get(judge)} for row in answers for judge in judges]

    def matches(self) -> list[Row]:
        """Every two models meet on each item that both have a score for. The higher mean over epochs wins."""
        by_item: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row in self.scores():
            if isinstance(row["score"], float):
                by_item[row["item"]][row["model"]].append(row["score"])
            elif row["score"] is not None:
                raise InputError(f"{self.paths[0]}, sample {row['id']}: the score {row['score']!r:.60} is no number.")
        check_size(self.paths[0], rows=sum(len(models) * (len(models) - 1) // 2 for models in by_item.values()))
        rows = []
        for item, models in by_item.items():
            means = {model: round(sum(scores) / len(scores), 12) for model, scores in models.items()}
            for a, b in itertools.combinations(means, 2):
                winner = "tie" if means[a] == means[b] else "model_a" if means[a] > means[b] else "model_b"
                rows.append({"id": item, "item": item, "model_a": a, "model_b": b, "winner": winner})
        if not rows:
            fix = "Name a log for each, or their folder. lm-eval's are laid out as MODEL/samples_TASK_DATE.jsonl"
            raise InputError(f"{self.paths[0]}: no two models share an item. {fix}.")
        return rows

    def _rows(self, arrange: Callable[[], list[Row]]) -> list[Row]:
        if not any(sample["scores"] for sample in self.samples):
            raise InputError(f"{self.paths[0]}: holds no scored sample from Inspect, or from lm-eval --log_samples.")
        failed = [sample for sample in self.samples if not sample["scores"]]
        for model in sorted({sample["model"] for sample in failed}):
            count = sum(sample["model"] == model for sample in failed)
            self.warnings.append(f"{model}: samples that failed or were not scored, and count as missing: {count:,}.")
        _name_items(self.samples)
        return arrange()

    def _joined(self) -> Iterator[Sample]:
        """The samples of one log for each model and task: the fullest, and among equals the latest."""
        found = {file for path in self.paths for file in _files_in(path)}
        reruns: dict[tuple[str, str], dict[Path, list[Sample]]] = defaultdict(dict)
        for file in sorted(found, key=lambda file: (file.name, file), reverse=True):  # names hold the date
            samples = read_log(file, self.warnings)
            if samples is None and file in self.paths:
                raise InputError(f"{file}: not a log of Inspect or lm-eval. Only logs can be joined into one table.")
            if samples:
                reruns[samples[0]["model"], samples[0]["task"]][file] = list(map(self._trimmed, samples))
        for logs in reruns.values():
            used, *others = sorted(logs, key=lambda file: len(logs[file]), reverse=True)
            cause = f"{used} is a fuller or later log of the same model and task"
            self.warnings += [f"{file}: left out, since {cause}." for file in others]
            yield from logs[used]

    def _trimmed(self, sample: Sample) -> Sample:
        """Without its texts, and with its scores as numbers where they are."""
        kept = ("model", "task", "id", "epoch")
        trimmed = {key: value for key, value in sample.items() if key in kept or plain(key) in self._named}
        scores = {scorer: as_number(value) for scorer, value in sample["scores"].items()}
        # The lines are sorted without their letters, since the options may be shuffled too.
        asked = fingerprint(sorted(_LETTER.sub("", sample["question"]).splitlines()))
        return trimmed | {"scores": scores, "asked": asked}

    def _chosen_scorers(self) -> dict[str, str]:
        """Each task's scorer: the one that was named, in full or by its metric or filter, or else the first."""
        offered: dict[str, dict[str, Any]] = defaultdict(dict)
        for sample in filter(lambda sample: sample["scores"], self.samples):
            offered[sample["task"]] |= sample["scores"]
        chosen, asked = {}, plain(self.scorer or "")
        for task, names in offered.items():
            in_part = [name for name in names if not asked or asked in map(plain, name.replace(",", " ").split())]
            if not (fitting := [name for name in names if plain(name) == asked] or in_part):
                raise InputError(f"{self.paths[0]}: {task} has no score '{self.scorer}'. It has {listing([*names])}.")
            chosen[task] = fitting[0]
            warning = f"Scores are those of '{fitting[0]}'. --score picks another: {listing(fitting[1:])}."
            self.warnings += [warning] * (len(fitting) > 1 and warning not in self.warnings)
        return chosen


def _files_in(path: Path) -> list[Path]:
    return [file for pattern in _FILES for file in path.rglob(pattern) if file.is_file()] if path.is_dir() else [path]


def as_number(value: Any) -> Any:
    """A score by Inspect's own rules. NaN is no score, and what is not a number stays as it is."""
    if isinstance(value, str):
        value = MARKS.get(value, _WORDS.get(value.lower(), value))
    try:
        return None if math.isnan(float(value)) else float(value)
    except (TypeError, ValueError):
        return value


def _name_items(samples: list[Sample]) -> None:
    """An item is a task's id. Inspect numbers samples after shuffling them, and then only the question tells."""
    ids: dict[tuple[str, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for sample in samples:
        ids[sample["task"], sample["asked"]][sample["model"]].add(str(sample["id"]))
    shuffled = {task for (task, _), by_model in ids.items() if not set.intersection(*by_model.values())}
    several = len({task for task, _ in ids}) > 1
    for sample in samples:
        name = sample["asked"] if sample["task"] in shuffled else sample["id"]
        sample["item"] = f"{sample['task']}/{name}" if several else str(name)
