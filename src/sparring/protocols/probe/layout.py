"""Who meets whom, who judges, and where it is in the journal."""

import itertools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from sparring.engine.config import Config
from sparring.engine.journal import Scope
from sparring.engine.run import Run
from sparring.engine.served import identity
from sparring.protocols.probe import baselines
from sparring.protocols.probe.records import Sources
from sparring.protocols.probe.settings import ProbeSettings
from sparring.results.results import Results
from sparring.steps import panel
from sparring.steps.marking import Marker
from sparring.text import derive_seed

ProbeConfig = Config[ProbeSettings, Sources]
ProbeResults = Results[ProbeSettings, Sources]
MATCHES, SUITE, JUDGE_AUDIT = "matches", "suite", "judge audit"
OWN_ANSWER = "the questioner's own answer"  # a side of a round's case


class Layout(NamedTuple):
    """The models' roles, by id. `identities` are equal for two names of one model."""

    settings: ProbeSettings
    seed: int
    players: Sequence[str]
    judges: Sequence[str]
    identities: Mapping[str, str]

    @classmethod
    def of(cls, config: Config[ProbeSettings]) -> Self:
        """Models named as judges do not play, unless they are named as players too or too few would be left."""
        settings = config.settings
        judges, players = config.cast(settings.judges, "judges"), config.cast(settings.players, "players")
        others = [player for player in players if player not in judges]
        if settings.players is None and len(others) >= (1 if settings.questions else 2):
            players = others
        if settings.judges is None:
            judges = [judge for judge in judges if judge not in config.programs] or judges
        unjudged = settings.mode == "puzzle" and not settings.questions
        identities = {player: identity(config.models[name]) for player, name in config.names.items()}
        return cls(settings, config.seed, players, [] if unjudged else judges, identities)

    def matches(self) -> Iterator["Match"]:
        """Every pair meets once before any meets again, so that a run which stops early is balanced."""
        for matchup in () if self.settings.questions else range(1, self.settings.matchups + 1):
            for first, second in itertools.combinations(self.players, 2):
                yield from (Match(first, second, matchup, self), Match(second, first, matchup, self))

    def is_impartial(self, judge: str, involved: Collection[str]) -> bool:
        """A model that has left the run is known by its id alone."""
        return self.identities.get(judge, judge) not in [self.identities.get(model, model) for model in involved]

    def eligible(self, involved: Collection[str]) -> list[str]:
        """The judges who may sit. Only the published tournament admits those involved, for want of others."""
        anyone = self.settings.is_published and not self.settings.questions
        return [judge for judge in self.judges if anyone or self.is_impartial(judge, involved)]

    def unjudged_pairs(self) -> list[tuple[str, str]]:
        pairs = () if self.settings.questions else itertools.combinations(self.players, 2)
        return [pair for pair in pairs if not self.eligible(pair)]

    def draw_panel(self, involved: Collection[str], seed: object) -> list[str]:
        """Judges who do not play come first, then those who are not involved."""
        drawn = panel.draw(self.eligible(involved), len(self.judges), last=involved, seed=[self.seed, seed])
        return sorted(drawn, key=lambda judge: judge in self.players)[: self.settings.panel]

    def marker(self, judges: Sequence[str]) -> Marker:
        return Marker("probe", judges, self.settings.quorum, self.settings.wrong_by, baselines.answer, baselines.grade)

    def width(self, run: Run) -> int:
        """Opening more work than this would only leave more of it unfinished when a run stops."""
        return sum(run.context.players[player].open_work for player in self.players)


class Match(NamedTuple):
    """One player asks another for a number of rounds. A matchup is two matches, with the roles swapped."""

    questioner: str
    answerer: str
    matchup: int
    layout: Layout

    @property
    def key(self) -> str:
        return json.dumps(self[:3])

    @property
    def players(self) -> tuple[str, str]:
        return self.questioner, self.answerer

    def scope(self, number: int) -> Scope:
        return MATCHES, self.key, str(number)

    def is_sampled(self, number: int) -> bool:
        """Whether a round is in the sample that is measured further: evenly spaced ones, from a seeded start."""
        place, share = derive_seed(self.layout.seed, self.key, "sample") % 1000 + number, self.layout.settings.sample
        return int((place + 1) * share) > int(place * share)
