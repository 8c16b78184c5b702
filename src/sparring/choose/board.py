"""A choice's scores and costs so far, as the arrays on which it decides."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np

from sparring.choose.records import Choice, Part
from sparring.protocols.base import Protocol
from sparring.results.results import Results
from sparring.stats.intervals import Estimate, Floats
from sparring.stats.selection import Counts, Standing, Stratum, scores_of

# From 0 to 1: by the skill's name, then the model's, then the sampling unit's.
Shares = dict[str, dict[str, dict[str, float]]]
MEASURES = DOLLARS, TOKENS, CALLS = "dollars", "tokens", "calls"


def read_shares(part: Part, protocol: Protocol[Any, Any], results: Results[Any, Any]) -> Shares:
    def sampled(units: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
        if part.by_item:
            return {f"{unit}/{item}": value for unit, items in units.items() for item, value in items.items()}
        return {unit: fmean(items.values()) for unit, items in units.items() if items}

    return {
        skill.name: {model: sampled(units) for model, units in protocol.shares(results.where(**skill.tags)).items()}
        for skill in part.skills
    }


class Board:
    """Arrays are by skill and then by contender, in the choice's order.

    Attributes:
        finished: The contenders that have played every task.
        measure: The first of dollars, tokens and calls by which all the work so far can be compared.
        spent: What each contender's own replies took, in that measure. `others` is what judges and the like took.
        spent_on_current: `spent`, without the share of the tasks that have since been replaced.
    """

    def __init__(self, choice: Choice, shares: Shares, is_priced: bool) -> None:
        self.choice, self.skills = choice, choice.skills
        self.ids, self.names = list(choice.contenders), list(choice.contenders.values())
        self.strata = [Stratum(skill.weight, self._matrix(shares.get(skill.name, {}))) for skill in self.skills]
        tallies = [choice.tally(skill) for skill in self.skills]
        self.sizes: Counts = np.array([[tally.sizes.get(model, 0) for model in self.ids] for tally in tallies])
        self.most: Counts = np.array([skill.part.most for skill in self.skills])
        self.finished = np.asarray((self.sizes >= self.most[:, None]).all(axis=0))
        self.standing = Standing.of(self.strata, choice.margin, self.finished)

        own = np.array([[tally.spent.get(model, (0, 0, 0)) for model in self.ids] for tally in tallies], dtype=float)
        everyone = np.array([np.sum([(0, 0, 0), *tally.spent.values()], axis=0) for tally in tallies])
        is_known = [is_priced and own[..., 0].any(), own[..., 1].any(), True]
        self.measure = MEASURES[place := is_known.index(True)]
        self.spent, self.others = own[..., place], (everyone - own.sum(axis=1))[:, place]
        ever = np.array([[len(tally.scored.get(model, ())) for model in self.ids] for tally in tallies])
        self.spent_on_current = self.spent * np.minimum(np.maximum(self.units, 1) / np.maximum(ever, 1), 1)

    def _matrix(self, own: Mapping[str, Mapping[str, float]]) -> Floats:
        units = sorted({unit for name in self.names for unit in own.get(name, ())})
        return np.array([[own.get(name, {}).get(unit, np.nan) for unit in units] for name in self.names], dtype=float)

    @property
    def active(self) -> list[str]:
        """The ids of the contenders that are not clearly behind."""
        return [model for model, is_active in zip(self.ids, self.standing.active, strict=True) if is_active]

    @property
    def units(self) -> Counts:
        return np.array([np.isfinite(scores).sum(axis=1) for _, scores in self.strata])

    @property
    def step_costs(self) -> Floats:
        """What one more step of a skill would cost, with each contender's share of what judges and the like take."""
        shared = self.others / np.maximum(self.sizes.sum(axis=1), 1)
        return np.asarray(self.spent_on_current / np.maximum(self.sizes, 1) + shared[:, None])

    @property
    def task_costs(self) -> Floats:
        """By contender: what one task takes, in the mix that the weights give."""
        weights = np.array([skill.weight for skill in self.skills])
        return np.asarray(weights @ (self.spent_on_current / np.maximum(self.units, 1)))

    def scores(self, *skills: str) -> dict[str, Estimate | None]:
        """Each contender's score on the skills of these names, or else on all."""
        strata = [
            own for own, skill in zip(self.strata, self.skills, strict=True) if not skills or skill.name in skills
        ]
        return dict(zip(self.names, scores_of(strata, self.finished), strict=True))
