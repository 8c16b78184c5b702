"""The calls, tokens and precision to expect of a duel. These are assumptions, not measurements."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sparring.engine.scores import Score
from sparring.protocols.base import Load, Scenario
from sparring.protocols.duel import calibration, precision
from sparring.protocols.duel.audit import AUDITORS
from sparring.protocols.duel.layout import DuelConfig, DuelResults, Layout, Terms, is_single_turn, open_at_once
from sparring.protocols.duel.measures import value_of
from sparring.protocols.duel.records import Play
from sparring.protocols.duel.reviews import AGREEING
from sparring.protocols.duel.scores import Plays
from sparring.protocols.duel.settings import STOCK_DOMAINS, Authoring
from sparring.protocols.duel.story import Story
from sparring.protocols.scale import GAP, Scale, Sizes
from sparring.stats.intervals import Floats
from sparring.stats.power import Sampling


class _Habits(NamedTuple):
    turn_share: float  # of the budget, that an episode uses
    reply: int  # tokens a turn, reasoning included
    observation: int
    opening: int
    writing: int  # tokens of a plan, a review or an analysis; code takes twice that
    code: int  # tokens of an environment with its policy
    retry_share: float  # of the repairs and restarts allowed
    replayed_share: float  # of the plays, that a countermove buys again
    flagged_share: float
    level: int  # that adaptive play settles at


_HABITS: dict[Scenario, _Habits] = {
    "low": _Habits(0.0, 3, 10, 100, 5, 100, 0.0, 0.0, 0.0, 1),
    "typical": _Habits(0.6, 600, 80, 700, 5000, 3000, 0.15, 0.7, 0.05, 8),
    "high": _Habits(1.0, 3000, 300, 1500, 16000, 6000, 1.0, 1.0, 1.0, 1000),
}
_INSTRUCTION_TOKENS, _KEPT_REPLY_TOKENS = 500, 400


def authoring_calls(terms: Terms, author: str, count: float, scenario: Scenario) -> Iterator[Load]:
    habits, settings = _HABITS[scenario], terms.settings
    designs = count * (1 + habits.retry_share * settings.restarts)
    repairs = habits.retry_share * settings.repairs
    yield Load(author, "duel.plan", designs, _INSTRUCTION_TOKENS + habits.code / 4, habits.writing)
    prompt = _INSTRUCTION_TOKENS + (1 + repairs) * habits.code / 2
    yield Load(author, "duel.implement", designs * (1 + repairs), prompt, 2 * habits.writing)
    yield from _reviews(settings, author, terms.models, designs, habits)
    scouts = terms.rivals(author, "") or terms.players
    for scout in scouts if settings.scouting_plays and scenario != "low" else ():
        yield _plays(
            scout, calibration.STAGE, designs * settings.scouting_plays / len(scouts), settings.max_turns, habits
        )


def _plays(solver: str, stage: str, episodes: float, max_turns: int, habits: _Habits) -> Load:
    turns = max(1.0, habits.turn_share * max_turns)
    prompt = habits.opening + (turns - 1) / 2 * (habits.observation + min(habits.reply, _KEPT_REPLY_TOKENS))
    return Load(solver, stage, episodes * turns, prompt, habits.reply)


def _reviews(settings: Authoring, author: str, models: Sequence[str], count: float, habits: _Habits) -> Iterator[Load]:
    yield Load(author, "duel.review", count, _INSTRUCTION_TOKENS + 1.5 * habits.code, habits.writing)
    others = [model for model in models if model != author] or [author]
    asked = min(1, AGREEING / len(others))
    for other in others if settings.password_review else ():
        yield Load(other, "duel.review", count * asked, _INSTRUCTION_TOKENS + 1.5 * habits.code, habits.writing)


def _written(layout: Layout, scenario: Scenario) -> int:
    """The environments of each author. Under a wanted precision, that depends on how much they vary."""
    if not layout.settings.precision or scenario == "low":
        return layout.written
    return max(layout.written, layout.settings.max_per_author) if scenario == "high" else precision.expected_end(layout)


def _pairs(layout: Layout, rounds: int, habits: _Habits) -> float:
    """The pairs of plays that one solver makes of one environment, over all rounds."""
    again = habits.replayed_share if layout.settings.reuse else 1
    if rounds and layout.scouts:
        return len(layout.seeds) + layout.scouts / len(layout.solvers) * (1 + (rounds - 1) * again)
    return len(layout.seeds) * (1 + rounds * again)


def expected_calls(config: DuelConfig, scenario: Scenario) -> Iterator[Load]:
    layout, settings, habits = Layout.of(config), config.settings, _HABITS[scenario]
    level = min(habits.level, settings.max_level) if settings.adaptive else None
    groups = Counter((layout.reviser(each), each.at(level).max_turns) for each in config.sources.pack)
    written = {(author, settings.max_turns): _written(layout, scenario) for author in layout.models}
    for (author, max_turns), count in (groups or written).items():
        rounds = settings.rounds if author else 0
        if author and not groups:
            yield from authoring_calls(layout, author, count, scenario)
        if author and rounds:
            yield Load(author, "duel.analyse", count * rounds, 3 * habits.code, habits.writing)
            yield Load(author, "duel.revise", count * rounds, 4 * habits.code, habits.writing)
            yield from _reviews(settings, author, layout.models, count * rounds * habits.replayed_share, habits)

        episodes = _pairs(layout, rounds, habits) * len(layout.conditions) + len(layout.placebo_seeds)
        for solver in layout.solvers:
            yield _plays(solver, "duel.play", count * episodes, max_turns, habits)
        for model in layout.models if settings.audit and not settings.adaptive else ():
            audits = count * len(layout.seeds) * habits.flagged_share * min(1, AUDITORS / len(layout.models))
            yield Load(model, "duel.audit", audits, 2 * habits.code, habits.writing)


class DuelScale(Scale):
    keys = ("per_author", "per_domain", "seeds", "precision")
    meanings: ClassVar = {
        "per_author": "environments that each model writes",
        "seeds": "instances of each environment that every solver plays",
        "scouts": "pairs of plays of each environment in the feedback round, over all solvers",
    }
    units = "environments"
    labels: ClassVar = {
        "solve": "a solver's pass rate",
        GAP: "the gap between two solvers",
        "difficulty": "an author's difficulty",
        "lift": "an author's lift",
    }
    rank_only: ClassVar = {"hinted": False, "countermoves": 0, "placebo": False, "audit": False}
    assumption = (
        "Scores are assumed to vary as in a simulation matched to the published duel, where solvers pass about "
        "four plays in five. Nearer to one in two, intervals are wider."
    )

    def ranges(self, config: DuelConfig) -> dict[str, range]:
        return {"seeds": range(1, 201)} if config.sources.pack else {"per_author": range(2, 2001), "seeds": range(1, 5)}

    def sizes(self, config: DuelConfig) -> Sizes:
        layout = Layout.of(config)
        return ({} if config.sources.pack else {"per_author": layout.written}) | {"seeds": len(layout.seeds)}

    def stated(self, config: DuelConfig) -> dict[str, Any]:
        scouts = {"scouts": Layout.of(config).scouts or "all"} if config.settings.rounds else {}
        return {**self.sizes(config), **scouts}

    def fixed_by(self, named: Collection[str]) -> set[str]:
        return {"per_author" if key in ("per_domain", "precision") else key for key in super().fixed_by(named)}

    def changed(self, config: DuelConfig, changes: Mapping[str, Any]) -> DuelConfig:
        return super().changed(config, {**changes, "per_domain": None} if "per_author" in changes else changes)

    def sampling(self, config: DuelConfig) -> dict[str, Sampling]:
        layout = Layout.of(config)
        if config.sources.pack:
            return precision.expected(layout, len(config.sources.pack), None)
        each = precision.ASSUMED_YIELD * precision.expected_end(layout)
        return precision.expected(layout, each * len(layout.models), each)

    def assumed(self, config: DuelConfig) -> dict[str, Sampling]:
        """A pack, or a run without hints, also shows how much an author's environments differ."""
        return precision.expected(Layout.of(self.changed(config, {"hinted": True})), 1, 1)

    def chain(self, config: DuelConfig, seats: int) -> Mapping[str, float]:
        """An author's designs in one domain wait for each other, and only so many environments are open at once."""
        layout, settings, pack = Layout.of(config), config.settings, config.sources.pack
        waves = max(1, (len(pack) or layout.written * len(layout.models)) / open_at_once(config, seats))
        laps = 0 if pack else max(waves, math.ceil(layout.written / len(settings.domains or STOCK_DOMAINS)))
        revisions, reviewers = waves * settings.rounds, min(AGREEING, max(1, len(layout.models) - 1))
        return {
            "duel.plan": laps,
            "duel.implement": laps,
            "duel.review": (laps + revisions) * (1 + settings.password_review * reviewers),
            "duel.analyse": revisions,
            "duel.revise": revisions,
            calibration.STAGE: laps * settings.scouting_plays * _turns(config),
            "duel.play": (waves + revisions) * _turns(config) * (len(layout.seeds) if settings.adaptive else 1),
        }

    def live_stages(self, config: DuelConfig) -> Collection[str]:
        writing = ("duel.plan", "duel.implement", "duel.analyse", "duel.revise", calibration.STAGE)
        return writing if is_single_turn(config) else (*writing, "duel.play")

    def as_run(self, results: DuelResults) -> DuelConfig:
        if not (config := results.config).settings.precision:
            return config
        written = len(results.records(Story)) // len(Layout.of(config).models)
        return self.changed(config, {"per_author": written, "precision": None})

    def lengths(self, results: DuelResults) -> dict[tuple[str, str], float]:
        turns = defaultdict(list)
        for play in {play.call: play for play in results.records(Play)}.values():
            turns[play.solver].append(len(play.actions))
        return {(solver, "duel.play"): fmean(each) / _turns(results.config) for solver, each in turns.items()}

    def observed(self, results: DuelResults, items: Any) -> dict[str, list[Floats]]:
        plays = Plays(results)
        layout, rows = plays.layout, {story.name: row for row, story in enumerate(plays.admitted)}

        def means(scores: Iterable[Score], measure: str) -> Floats:
            """By environment and seed, over the solvers."""
            sums, counts = np.zeros((2, len(rows), len(layout.seeds)))
            for score in scores:
                if (value := value_of(score, measure)) is not None:
                    place = rows[score.tags["environment"]], int(score.tags["seed"]) - layout.seeds[0]
                    sums[place], counts[place] = sums[place] + value, counts[place] + 1
            return np.asarray(sums / np.where(counts, counts, np.nan))

        solvers = [means(plays.scored.where(model=layout.names[m]), "solve") for m in layout.players or layout.solvers]
        authors = [plays.counted.where(author=author) for author in plays.authors]
        return {
            "solve": solvers,
            GAP: [first - second for first, second in itertools.combinations(solvers, 2)],
            "difficulty": [means(own, "solve") for own in authors],
            "lift": [means(own, "hinted") - means(own, "plain") for own in authors],
        }


def _turns(config: DuelConfig) -> float:
    """The turns of a typical episode."""
    budgets = [environment.max_turns for environment in config.sources.pack] or [config.settings.max_turns]
    return fmean(max(1.0, _HABITS["typical"].turn_share * budget) for budget in budgets)
