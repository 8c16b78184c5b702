"""Records a score for each solver on each instance, and decides which of them count."""

import dataclasses
import itertools
from collections.abc import Collection, Iterator, Sequence

import msgspec

from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.protocols.duel.exclusions import excluded_instances
from sparring.protocols.duel.layout import DuelResults, Layout, home
from sparring.protocols.duel.measures import EARLIER, SOLVE, grouped, value_of
from sparring.protocols.duel.records import Condition
from sparring.protocols.duel.story import Pair, Pairs, Story
from sparring.results.tables import spaced, yes_no


async def record_scores(run: Run, layout: Layout, stories: Sequence[Story]) -> list[Score]:
    """An instance is scored once every solver that has played at all has played it, so all meet the same ones."""
    admitted = [story for story in stories if story.status == "admitted"]
    sampled = any(story.scouted for story in admitted)
    begun = [story.rounds[-1 if sampled else 0].pairs(story.plays) for story in admitted]
    active = {solver for pairs in begun for (solver, _), pair in pairs.items() if "plain" in pair}
    ahead, scores = _ahead_of_their_turn(stories, layout, active), []
    for story in stories:
        story.held_back = story.name in ahead
        scores += await _score_story(run.scope(*home(story.name)), layout, run.note(story), active, sampled)
    return scores


async def _score_story(run: Run, layout: Layout, story: Story, active: set[str], sampled: bool) -> list[Score]:
    """The round that stands is the latest in which the `active` solvers have finished a seed, or else the first."""

    def shared(pairs: Pairs, *conditions: Condition) -> set[int]:
        wanted = list(itertools.product(active, conditions))
        return {seed for seed in layout.seeds if all(each in pairs.get((who, seed), ()) for who, each in wanted)}

    rounds = [round_.pairs(story.plays) for round_ in story.rounds]
    story.standing = max((n for n, pairs in enumerate(rounds) if shared(pairs, *layout.conditions)), default=0)
    standing = rounds[story.standing] if story.status == "admitted" else {}
    seeds = set() if story.held_back else shared(standing, "plain")
    first_seeds = shared(rounds[0], "plain") if rounds and not sampled else set()
    scores, story.evidence = [], []
    for number, (solver, seed), pair in _distinct(story, rounds, standing):
        stands, plain, is_scouted = standing.get((solver, seed)) == pair, pair.get("plain"), seed not in layout.seeds
        tags = _tags(story, layout.names[solver], pair) | {"seed": str(seed), "round": str(number + 1)}
        tags["scored"] = yes_no(stands and plain and seed in seeds)
        tags["before_countermove"] = yes_no(number == 0 and (is_scouted or seed in first_seeds))
        metric, unit = SOLVE if stands else EARLIER, f"{story.name}@{story.rounds[number].environment.version(False)}"
        passed, call = (plain.passed, plain.call) if plain else (None, None)
        item = f"seed {seed}" + (f", level {tags['level']}" if layout.settings.adaptive and "level" in tags else "")
        score = await run.score(metric.name, passed, model=solver, unit=unit, item=item, call=call, tags=tags)
        scores.append(score)
        story.evidence.append(pair)
    return scores


def _ahead_of_their_turn(stories: Sequence[Story], layout: Layout, active: Collection[str]) -> set[str]:
    """While a solver is still writing, the others' environments count only up to one more than it has finished."""
    finished: dict[str, list[str]] = {story.author: [] for story in stories}
    for story in (story for story in stories if story.status != "pending"):
        finished[story.author].append(story.name)
    writing = {story.author for story in stories if not story.entry and not story.environment}
    slowest = min((len(finished[name]) for name in map(layout.names.get, active) if name in writing), default=None)
    return set() if slowest is None else {name for names in finished.values() for name in names[slowest + 1 :]}


def _distinct(story: Story, rounds: Sequence[Pairs], standing: Pairs) -> Iterator[tuple[int, tuple[str, int], Pair]]:
    """Each pair of plays, with the first round that had it. So one that a countermove left alone is scored once."""
    shown = [*(round_.pairs(story.samples) for round_ in story.rounds[: story.scouted]), *rounds[story.scouted :]]
    seen = set()
    for number, pairs in [*enumerate(shown), (story.standing, standing)]:
        for key, pair in sorted(pairs.items()):
            if (identity := (key, frozenset((each, play.version) for each, play in pair.items()))) not in seen:
                seen.add(identity)
                yield number, key, pair


def _tags(story: Story, solver: str, pair: Pair) -> dict[str, str]:
    plain = pair.get("plain")
    tags = {"outcome": spaced(plain.ending) if plain else "missing", "own_environment": yes_no(solver == story.author)}
    for tag, second in (("hint", pair.get("hinted")), ("placebo", pair.get("placebo"))):
        if plain and second:
            tags[tag] = "no change" if plain.passed == second.passed else "fixed" if second.passed else "broken"
    if level := next(iter(pair.values())).level:
        tags["level"] = str(level)
    return tags | {"author": story.author, "domain": story.domain, "environment": story.name}


def as_counted(scores: Sequence[Score], layout: Layout, excluded: Collection[tuple[str, int]] = ()) -> list[Score]:
    """The scores with the user's exclusions applied, and with the tag `counts_for_author`.

    An author could throw its own plays, so they are left out, unless it is the only solver. Anyone can write a task
    that nobody can do, so an environment counts only once another solver has won it, with the hint or without.
    A program follows the author's own policy, so its win shows this only where no other model plays.
    """
    solvers, models, counted = layout.solver_names, {layout.names[model] for model in layout.players}, []
    for name, own in grouped(scores, "environment").items():
        left_out = {str(seed) for environment, seed in excluded if environment == name}
        scored = [score for score in own if score.tags["scored"] == "yes" and score.tags["seed"] not in left_out]
        others = [solver for solver in solvers if solver != own[0].tags["author"]] or solvers
        winners = {score.model for score in scored if score.value or value_of(score, "hinted")}
        is_won = not winners.isdisjoint(models.intersection(others) or others)
        for score in own:
            counts = layout.settings.is_published or (is_won and score.model in others)
            tags, value = score.tags | {"counts_for_author": yes_no(counts)}, score.value
            if score.tags["seed"] in left_out:
                tags, value = tags | {"scored": "no", "before_countermove": "no"}, None
            elif not scored:
                tags["before_countermove"] = "no"
            counted.append(msgspec.structs.replace(score, tags=tags, value=value))
    return counted


class Plays:
    """A run's scores, selected as its report needs them.

    Attributes:
        all: Those of every round.
        played: Those of the round that stands in each admitted environment.
        scored: Those of them that all solvers share. Solvers' measures rest on these.
        counted: Those of them that count in their authors' measures.
    """

    def __init__(self, results: DuelResults) -> None:
        self.layout, self.stories = Layout.of(results.config), results.records(Story)
        self.admitted = [story for story in self.stories if story.status == "admitted"]
        self.solvers = self.layout.solver_names
        self.authors = list(dict.fromkeys(story.author for story in self.stories))
        self.domains = sorted({story.domain for story in self.stories})
        self.excluded, self.warnings = excluded_instances(results.journal.folder, self.stories)
        self.all = dataclasses.replace(results, scores=as_counted(results.scores, self.layout, self.excluded))
        self.played = self.all.where(SOLVE.name)
        self.scored = self.played.where(scored="yes")
        self.counted = self.scored.where(counts_for_author="yes")
