"""The [duel] and [author] tables."""

from typing import Annotated, Literal

import msgspec

from sparring.play.environment import Level, MaxTurns
from sparring.schema import Count, Names, Positive, Text

STOCK_DOMAINS = ("symbolic", "planning", "causal", "adversarial", "control")
PUBLISHED = {"validity": "published", "password_review": False, "level_plays": 0}
PUBLISHED_PER_DOMAIN, PUBLISHED_SEEDS = 2, 4
AUTHORED_LEVELS = 8  # those that are checked before an environment is admitted
_ADAPTIVE_SEEDS, _ADAPTIVE_PLAYS = 8, 40  # the fewest for a solver, in each environment and in a whole pack

Size = Annotated[int, msgspec.Meta(ge=1, le=10_000)]


class Authoring(msgspec.Struct, frozen=True):
    """How an environment is written and admitted."""

    preset: str = "default"
    authors: Names | None = None
    solvers: Names | None = None
    domains: Names | None = None
    brief: Text | None = None
    max_turns: MaxTurns = 24
    repairs: Count = 2
    restarts: Count = 2
    validity: Literal["executed", "published"] = "executed"
    password_review: bool = True
    distinct: bool = True
    level_plays: Annotated[int, msgspec.Meta(ge=0, le=100)] = 4

    def __post_init__(self) -> None:
        if self.domains and len(set(self.domains)) < len(self.domains):
            raise ValueError("`domains` names one domain twice; raise per_domain instead")

    @property
    def is_published(self) -> bool:
        return self.preset == "published"

    @property
    def fixed_level(self) -> int | None:
        return None

    @property
    def needs_levels(self) -> bool:
        return False

    @property
    def scouting_plays(self) -> int:
        """The most plays that set an authored environment's level. A level must be proven by a policy."""
        return self.level_plays if self.validity == "executed" and not self.fixed_level else 0


class DuelSettings(Authoring, frozen=True):
    """The [duel] table. `defaults_for` works out the sizes, and `size_limits`, where they are left unset."""

    per_domain: Size | None = None
    per_author: Size | None = None
    environments: Text | None = None
    level: Level | Literal["adaptive"] | None = None
    max_level: Level = 40
    seeds: Size | None = None
    scouts: Size | Literal["all"] | None = None
    precision: Annotated[float, msgspec.Meta(ge=0.001, lt=1)] | None = None
    max_per_author: Size = 100
    countermoves: Count | None = None
    hinted: bool = True
    placebo: bool = False
    placebo_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.5
    feedback_pairs: Count = 3
    feedback_reasoning: bool = True
    reuse: bool = True
    audit: bool = True
    check: bool = True
    size_limits: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.precision and self.environments:
            raise ValueError("`precision` has authors add environments, and a pack has no more; raise seeds instead")
        if self.level and not self.environments and self.validity != "executed":
            raise ValueError('`level` needs validity = "executed", since only a policy can prove an authored level')
        for key in ("countermoves", "placebo", "precision"):
            if self.adaptive and getattr(self, key):
                raise ValueError(
                    f'`{key}` needs all solvers to play one level, so it cannot go with level = "adaptive"'
                )

    @property
    def adaptive(self) -> bool:
        return self.level == "adaptive"

    @property
    def fixed_level(self) -> int | None:
        return self.level if isinstance(self.level, int) else None

    @property
    def needs_levels(self) -> bool:
        return self.level is not None

    @property
    def rounds(self) -> int:
        """By default, authors revise once, and a ready-made pack is played as it is."""
        return int(not self.environments and not self.adaptive) if self.countermoves is None else self.countermoves


class AuthorSettings(Authoring, frozen=True):
    count: Positive = 10
    spare_slots: Count | None = None  # slots that may fail; by default, as many as `count` and two more

    @property
    def most_slots(self) -> int:
        return self.count + (self.count + 2 if self.spare_slots is None else self.spare_slots)


class Defaults(msgspec.Struct, frozen=True):
    """What stands in for a duel's unset settings. With no `per_author`, authors write the published number a domain."""

    per_author: int | None
    seeds: int
    scouts: int | Literal["all"]
    size_limits: bool


def defaults_for(settings: DuelSettings, models: int, pack: int = 0) -> Defaults:
    """A config that gives a size in the published terms keeps the rest of the published design."""
    size_limits = not settings.is_published and (settings.check or not settings.environments)
    if settings.is_published or (not settings.per_author and (settings.per_domain or settings.seeds)):
        return Defaults(None, PUBLISHED_SEEDS, "all", size_limits)
    seeds = PUBLISHED_SEEDS if settings.environments else 2
    if settings.adaptive:
        seeds = max(_ADAPTIVE_SEEDS, _ADAPTIVE_PLAYS // pack if pack else 0)
    return Defaults(12, seeds, min(6, max(3, models)), size_limits)
