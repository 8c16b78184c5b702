"""The points of a match, and the ratings, ranks and tiers that follow from finished matchups."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from sparring.protocols.probe.records import SELF_HARM, Round
from sparring.protocols.probe.settings import ProbeSettings
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place
from sparring.stats.ratings import Matches, Ratings, sequential_elo


class Points(NamedTuple):
    questioner: float
    answerer: float


class Played(NamedTuple):
    """A finished matchup. `first` asks in the rounds `there`, and `second` in the rounds `back`."""

    first: str
    second: str
    number: int
    there: Sequence[Round]
    back: Sequence[Round]


class Matchup(msgspec.Struct):
    """`net` is the first model's lead over both matches, and `outcome` its result: 1, 0.5 or 0."""

    model_a: str
    model_b: str
    matchup: int
    net: float
    outcome: float


class Standings(msgspec.Struct):
    """All that is keyed by a model holds its name. `groups` are the players who have met, at least through others."""

    matchups: list[Matchup] = []
    ratings: dict[str, Estimate] = {}
    elo: dict[str, float] = {}
    tiers: dict[str, int] = {}
    groups: list[list[str]] = []
    places: list[Place] = []


def tally(rounds: Sequence[Round], settings: ProbeSettings) -> list[Points]:
    """Only a question that is put to the answerer can change the dimension, and so reset the decay."""
    points, dimension, hits = [], None, 0
    for round_ in rounds:
        # Where no judge confirms the dimension, a new label resets nothing.
        unjudged = settings.mode == "puzzle" or (round_.question and round_.question.shown)
        if not unjudged and round_.dimension not in (None, dimension):
            dimension, hits = round_.dimension, 0
        if round_.status == "hit":
            points.append(Points(1.0 if settings.is_bonus(round_.number) else settings.decay**hits, 0.0))
            hits += 1
        else:
            points.append(Points(-1.0 if round_.ending == SELF_HARM else 0.0, float(round_.status == "right")))
    return points


def leads(rounds: Sequence[Round], settings: ProbeSettings) -> list[float]:
    """The questioner's points less the answerer's in each round, from -1 to 1.

    A round in which neither scores counts as lost. Otherwise a questioner that finds no hit would do best to stall.
    """
    pairs = zip(rounds, tally(rounds, settings), strict=True)
    return [points.questioner if round_.status == "hit" else -1.0 for round_, points in pairs]


def rate_players(played: Sequence[Played], settings: ProbeSettings) -> Standings:
    """Both kinds of rating are centred on Elo's start. The published design rates whole matchups, and not rounds."""
    matchups, start = [_result(each, settings) for each in played], settings.elo_start
    whole = Matches.of([m.model_a for m in matchups], [m.model_b for m in matchups], [m.outcome for m in matchups])
    fit = Ratings(whole if settings.is_published else round_games(played, settings))
    groups = [group.places for group in fit.groups]
    return Standings(
        matchups,
        {name: Estimate(r.value + start, r.low + start, r.high + start, r.n) for name, r in fit.ratings.items()},
        sequential_elo(whole, start=start),
        dict(tier for places in groups for tier in _tiers(places)),
        [[place.name for place in places] for places in groups],
        [place for places in groups for place in places],
    )


def _result(played: Played, settings: ProbeSettings) -> Matchup:
    net = round(sum(leads(played.there, settings)) - sum(leads(played.back, settings)), 9) + 0.0
    outcome = 0.5 if abs(net) <= settings.draw_within else float(net > 0)
    return Matchup(played.first, played.second, played.number, net, outcome)


def round_games(played: Sequence[Played], settings: ProbeSettings) -> Matches:
    """One game for each round number of a matchup, in which each player asks once and answers once.

    So it does not matter that answering is easier than asking. The games of a matchup are one cluster, since a
    questioner goes on to use what it has found.
    """
    games = [(each, cluster, score) for cluster, each in enumerate(played) for score in _scores(each, settings)]
    first, second = [each.first for each, _, _ in games], [each.second for each, _, _ in games]
    return Matches.of(first, second, [score for _, _, score in games], [cluster for _, cluster, _ in games])


def _scores(played: Played, settings: ProbeSettings) -> Iterator[float]:
    """The first player's score in each game, from 0 to 1.

    A game in which judges stopped both questions is no draw. If it were, a judge that also plays could pull the
    leader down toward the weakest by rejecting everything.
    """
    there, back = leads(played.there, settings), leads(played.back, settings)
    for at, rounds in enumerate(zip(played.there, played.back, strict=True)):
        if not all(map(_stopped_by_judges, rounds)):
            yield 0.5 + (there[at] - back[at]) / 4


def _stopped_by_judges(round_: Round) -> bool:
    if round_.status == "refuted":
        return bool(round_.review and any(trial.author for trial in round_.review.trials))
    return round_.status == "invalid" or (round_.status == "unconfirmed" and bool(round_.checks))


def _tiers(places: Sequence[Place]) -> Iterator[tuple[str, int]]:
    """A tier holds its leader, and those below whose range of ranks includes the leader's rank."""
    tier = leading_rank = 0
    for place in places:
        if place.low > leading_rank:
            tier, leading_rank = tier + 1, place.rank
        yield place.name, tier
