"""What a run's report calls the items that `compare` and `trend` pair, which scores often know by a digest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sparring.engine.scores import Score
from sparring.report.evidence import Case
from sparring.results.results import Results

Key = tuple[str, str]  # a unit, and an item in it


class ItemNames(NamedTuple):
    """`subjects` has the items' names. `titles` has the title of each model's worst case on each item."""

    subjects: Mapping[Key, str] = {}
    titles: Mapping[tuple[str, Key], str] = {}

    def of(self, keys: Iterable[Key]) -> dict[Key, str]:
        """A different name for each item. Only namesakes are told apart by their units."""
        names = {key: self.subjects.get(key, key[1]) for key in keys}
        uses = Counter(names.values())
        return {key: name if uses[name] == 1 else " ".join(dict.fromkeys(key)) for key, name in names.items()}


UNNAMED = ItemNames()


def read_names(scores: Results[Any, Any], cases: Iterable[Case]) -> ItemNames:
    """A score's case shows its conversation. A score that sums up many has the cases of its unit."""
    by_call = {score.call: score for score in scores if score.call}
    by_unit = defaultdict[tuple[str, str], list[Score]](list)
    for score in (each for each in scores if not each.call):
        by_unit[score.model, score.unit].append(score)
    subjects, titles = dict[Key, str](), dict[tuple[str, Key], str]()
    for case in cases:
        shown = [by_call[pane.call] for pane in case.panes if pane.call in by_call]
        for score in shown or by_unit.get((case.facets["model"], case.unit), []):
            key = score.unit, score.item
            if case.subject:
                subjects.setdefault(key, case.subject if shown else f"{case.subject} {score.item}")
            if case.failed or (score.model, key) not in titles:
                titles[score.model, key] = case.title
    return ItemNames(subjects, titles)
