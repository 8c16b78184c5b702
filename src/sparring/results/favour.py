"""How far the choice of items favours a model over the panel, whose failures shaped them."""

from collections.abc import Collection
from statistics import fmean
from typing import Any

from sparring.results.metrics import Mean, Units
from sparring.results.results import Results
from sparring.stats.intervals import Estimate

_LEAD = Mean("lead", low=-1, high=1)


def favour(after: Results[Any, Any], earlier: Results[Any, Any], model: str, panel: Collection[str]) -> Estimate | None:
    """The model's lead over the rest of the panel on the new items, less its lead on the earlier ones."""
    rivals = set(panel) - {model}
    return _LEAD.difference(_leads(after, model, rivals), _leads(earlier, model, rivals))


def _leads(scores: Results[Any, Any], model: str, rivals: set[str]) -> Units:
    theirs = [own.units for name, own in scores.by("model").items() if name in rivals]
    return {
        unit: [fmean(values) - fmean(fmean(units[unit]) for units in theirs)]
        for unit, values in scores.where(model=model).units.items()
        if theirs and all(unit in units for units in theirs)
    }
