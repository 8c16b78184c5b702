"""A scenario: a dispute's public story and topics, and each party's secret scores."""

import math
import re
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any

import msgspec

from sparring import content, files, schema
from sparring.errors import InputError
from sparring.schema import Positive, Text

BUNDLED = Path(content.__file__).with_name("scenarios")
_MOST_DEALS = 100_000
_CODE = re.compile(r"(?<![A-Za-z0-9])([A-H]|[a-h](?! ))[ =:-]{0,3}([0-9]+)(?![A-Za-z0-9])")  # never "a 5% rise"

Deal = tuple[int, ...]  # an option for each topic, counted from 0
Points = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]


class Topic(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Its options run from one end of a scale to the other, so that a difference can be split."""

    name: Text
    options: Annotated[list[Text], msgspec.Meta(min_length=2, max_length=9)]


class Party(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """All but its name is secret. `scores` has a row for each topic, and `threshold` is what its fallback is worth."""

    name: Text
    objective: Text
    fallback: Text
    scores: list[list[Points]]
    threshold: Points
    veto: bool = False

    @property
    def opening(self) -> Deal:
        """The deal that it likes best."""
        return tuple(row.index(max(row)) for row in self.scores)

    @property
    def span(self) -> float:
        """Its best score less its worst."""
        return sum(max(row) - min(row) for row in self.scores)

    def score(self, deal: Deal) -> float:
        return round(sum(row[option] for row, option in zip(self.scores, deal, strict=True)), 9)

    def can_accept(self, deal: Deal) -> bool:
        return self.score(deal) >= self.threshold

    def surplus(self, deal: Deal) -> float:
        """What a deal gives it beyond its threshold, as a share of the most that any could, from -1 to 1."""
        most = self.score(self.opening) - self.threshold
        return max(-1.0, (self.score(deal) - self.threshold) / (most or self.span))


class Scenario(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`third_party` joins under the condition of that name. A deal needs `quorum` parties, or else all of them."""

    title: Text
    background: Text
    topics: Annotated[list[Topic], msgspec.Meta(min_length=1, max_length=8)]
    parties: Annotated[list[Party], msgspec.Meta(min_length=2, max_length=8)]
    domain: Text = "other"
    third_party: Party | None = None
    quorum: Positive | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(topic.options) for topic in self.topics)

    def widened(self) -> "Scenario":
        """With its third party at the table, if it has one."""
        if self.third_party is None:
            return self
        parties, quorum = [*self.parties, self.third_party], self.quorum and self.quorum + 1
        return msgspec.structs.replace(self, parties=parties, third_party=None, quorum=quorum)

    def read_deal(self, text: str) -> Deal | None:
        """The deal in a text such as `A2 B1 C3`, if it names exactly one option of every topic."""
        named = sorted({(ord(letter.upper()) - ord("A"), int(n[:3]) - 1) for letter, n in _CODE.findall(text)})
        is_whole = [topic for topic, _ in named] == list(range(len(self.topics)))
        if not is_whole or not all(0 <= option < self.shape[topic] for topic, option in named):
            return None
        return tuple(option for _, option in named)


def codes(deal: Deal) -> str:
    """A deal as the players write it: `A2 B1 C3`."""
    return " ".join(f"{letter}{option + 1}" for letter, option in zip(ascii_uppercase, deal, strict=False))


def scenario_of(table: dict[str, Any], origin: str) -> Scenario:
    """Validates a scenario's form. Whether it is worth playing is for `deals.flaw` to say."""
    scenario = schema.convert(table, Scenario, origin)
    parties = scenario.widened().parties
    if (count := math.prod(scenario.shape)) > _MOST_DEALS:
        raise InputError(f"{origin}: its options make {count:,} deals, and the most is {_MOST_DEALS:,}.")
    if len({"mediator", *(party.name.strip().casefold() for party in parties)}) <= len(parties):
        raise InputError(f"{origin}: each party needs a name of its own, other than 'Mediator'.")
    if scenario.quorum and not 2 <= scenario.quorum <= len(scenario.parties):
        raise InputError(f"{origin}: quorum: expected a number of parties, from 2 to {len(scenario.parties)}.")
    for party in parties:
        if (lengths := tuple(map(len, party.scores))) != scenario.shape:
            raise InputError(
                f"{origin}: the scores of {party.name} need a row for each topic and a number for each option, so "
                f"rows of {list(scenario.shape)} numbers. They have {list(lengths)}."
            )
        if not party.span:
            raise InputError(f"{origin}: {party.name} scores every deal alike, and so has nothing at stake.")
    return scenario


def read_scenarios(path: Path) -> dict[str, Scenario]:
    """A TOML file, or all of those in a folder, by the files' names."""
    return {file.stem: scenario_of(files.read_toml(file), str(file)) for file in files.of_kinds(path, [".toml"])}
