"""Who meets whom, who judges, and where it is in the journal."""

import itertools
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from sparring.engine.config import Config, Job
from sparring.engine.journal import Scope
from sparring.models.spec import ModelSpec
from sparring.protocols.probe.records import Sources
from sparring.protocols.probe.settings import ProbeSettings
from sparring.steps import panel
from sparring.text import derive_seed

ProbeJob = Job[ProbeSettings, Sources]
MATCHES, SUITE = "matches", "suite"
_SNAPSHOT = re.compile(r"[-:@](?:latest|\d{4}-?\d\d-?\d\d)$")


class Match(NamedTuple):
    questioner: str
    answerer: str
    matchup: int

    @property
    def key(self) -> str:
        return json.dumps(list(self))

    def scope(self, number: int) -> Scope:
        return MATCHES, self.key, str(number)


class Layout(NamedTuple):
    """`programs` names each baseline player's program. `identities` are equal for two names of one model."""

    settings: ProbeSettings
    seed: int
    players: Sequence[str]
    judges: Sequence[str]
    programs: Mapping[str, str]
    identities: Mapping[str, str]

    @classmethod
    def of(cls, config: Config, settings: ProbeSettings) -> Self:
        """Models named as judges do not play, unless they are named as players too or too few would be left."""
        judges, players = config.cast(settings.judges, "judges"), config.cast(settings.players, "players")
        others = [player for player in players if player not in judges]
        if settings.players is None and len(others) >= (1 if settings.questions else 2):
            players = others
        if settings.judges is None:
            judges = [judge for judge in judges if judge not in config.programs] or judges
        programs = {player: config.models[config.names[player]].remote_name for player in config.programs}
        unjudged = settings.mode == "puzzle" and not settings.questions
        identities = {player: _identity(config.models[name]) for player, name in config.names.items()}
        return cls(settings, config.seed, players, [] if unjudged else judges, programs, identities)

    def matchups(self) -> Iterator[tuple[Match, Match]]:
        """Every pair meets once before any meets again, so that a run which stops early is balanced."""
        for matchup in () if self.settings.questions else range(1, self.settings.matchups + 1):
            for first, second in itertools.combinations(self.players, 2):
                yield Match(first, second, matchup), Match(second, first, matchup)

    def matches(self) -> Iterator[Match]:
        return itertools.chain.from_iterable(self.matchups())

    def is_impartial(self, judge: str, involved: Collection[str]) -> bool:
        return all(self.identities[judge] != self.identities[player] for player in involved)

    def eligible(self, involved: Collection[str]) -> list[str]:
        """The judges who may sit. Only the published tournament seats those involved, for want of others."""
        anyone = self.settings.is_published and not self.settings.questions
        return [judge for judge in self.judges if anyone or self.is_impartial(judge, involved)]

    def unjudged_pairs(self) -> list[tuple[str, str]]:
        pairs = () if self.settings.questions else itertools.combinations(self.players, 2)
        return [pair for pair in pairs if not self.eligible(pair)]

    def draw_panel(self, involved: Collection[str], seed: object) -> list[str]:
        """Judges who do not play come first, then those who are not involved."""
        drawn = panel.draw(self.eligible(involved), len(self.judges), last=involved, seed=[self.seed, seed])
        return sorted(drawn, key=lambda judge: judge in self.players)[: self.settings.panel]

    def is_sampled(self, match: Match, number: int) -> bool:
        """Evenly spaced rounds, from a seeded start."""
        place = derive_seed(self.seed, match.key, "sample") % 1000 + number
        return int((place + 1) * self.settings.sample) > int(place * self.settings.sample)


def _identity(spec: ModelSpec) -> str:
    """A model is the same through any provider or address, and with any settings for sampling or effort."""
    name = _SNAPSHOT.sub("", spec.remote_name.casefold()).rpartition("/")[2]
    # A path names weights by all of its parts, and a command is whatever it runs.
    whole = {"local": spec.remote_name, "command": spec.command}.get(spec.provider)
    return json.dumps([re.sub(r"[\W_]+", "-", name), whole, spec.revision, spec.adapter])
