"""The [duel] and [author] tables."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

import msgspec

from sparring.play.environment import MaxTurns
from sparring.schema import Count, Positive, Text

STOCK_DOMAINS = ("symbolic", "planning", "causal", "adversarial", "control")
Domains = Annotated[list[Text], msgspec.Meta(min_length=1)]
Size = Annotated[int, msgspec.Meta(ge=1, le=10_000)]


class Authoring(msgspec.Struct, frozen=True):
    """How an environment is written and admitted."""

    preset: str = "default"
    domains: Domains | None = None
    brief: Text | None = None
    max_turns: MaxTurns = 24
    repairs: Count = 2
    restarts: Count = 2
    validity: Literal["executed", "published"] = "executed"
    password_review: bool = True
    distinct: bool = True

    def __post_init__(self) -> None:
        if self.domains and len(set(self.domains)) < len(self.domains):
            raise ValueError("`domains` names one domain twice; raise per_domain instead")

    @property
    def is_published(self) -> bool:
        return self.preset == "published"


class DuelSettings(Authoring, frozen=True):
    """The sizes here are the published ones, which older runs have. `economical` gives those of a new run."""

    per_domain: Size | None = 2
    per_author: Size | None = None
    environments: Text | None = None
    seeds: Size = 4
    scouts: Size | Literal["all"] = "all"
    precision: Annotated[float, msgspec.Meta(ge=0.001, lt=1)] | None = None
    max_per_author: Size = 100
    countermoves: Count | None = None
    hinted: bool = True
    placebo: bool = False
    placebo_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.5
    feedback_pairs: Count = 3
    reuse: bool = True
    audit: bool = True
    check: bool = True
    size_limits: bool = False  # as older runs have it; a new run has them

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.precision and self.environments:
            raise ValueError("`precision` has authors add environments, and a pack has no more; raise seeds instead")

    @property
    def written(self) -> int:
        """The environments that each model writes, before any that `precision` adds."""
        return max(self.per_author or 1, (self.per_domain or 0) * len(self.domains or STOCK_DOMAINS))

    @property
    def rounds(self) -> int:
        """By default, authors revise once, and a ready-made pack is played as it is."""
        return int(self.environments is None) if self.countermoves is None else self.countermoves


class AuthorSettings(Authoring, frozen=True):
    count: Positive = 10
    spare_slots: Count | None = None  # slots that may fail; by default, as many as `count` and two more


PUBLISHED = {"validity": "published", "password_review": False}


def economical(named: Collection[str], solvers: int) -> dict[str, Any]:
    """The default sizes. A config that gives its own in the published terms keeps the rest of that design."""
    if "per_author" not in named and ("per_domain" in named or "seeds" in named):
        return {}
    scouts = min(6, max(3, solvers))
    if "environments" in named:
        return {"scouts": scouts}
    return {"per_domain": None, "per_author": 12, "seeds": 2, "scouts": scouts}
