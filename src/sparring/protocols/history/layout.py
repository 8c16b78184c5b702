"""Which samples a run plays, who plays them, and where their records lie in the journal."""

import itertools
from typing import NamedTuple

from sparring.engine.config import Config
from sparring.protocols.history.records import Row, Sources
from sparring.protocols.history.schedule import TIERS, depth_at, nearest_tier
from sparring.protocols.history.settings import DEFAULT_COUNT, HistorySettings
from sparring.protocols.history.simulator.levels import Dials
from sparring.protocols.history.sources import WorldSource, stored
from sparring.results.results import Results
from sparring.text import fingerprint

HistoryConfig = Config[HistorySettings, Sources]
HistoryResults = Results[HistorySettings, Sources]
SAMPLES, ANSWERS, CAUSES, JUDGE_AUDIT = "samples", "answers", "causes", "judge audit"
FACTS, JUDGING = "facts", "judging"


class Slot(NamedTuple):
    """The place of one sample. `number` counts from 0 in its tier or level, and `row` is set if it is a file's."""

    key: str
    tier: int
    number: int
    row: Row | None = None
    level: int = 0

    @property
    def events(self) -> int:
        """About how long its log is."""
        return Dials(self.level).events or TIERS[self.tier]


def slots(config: HistoryConfig) -> list[Slot]:
    """The tiers take turns, so that a run that stops early has some of each.

    An adaptive run finds its slots as it goes. These are then the hardest that it could ask.
    """
    settings, sources = config.settings, config.sources
    if level := settings.highest_level:
        return [level_slot(config, level, number) for number in range(settings.count or DEFAULT_COUNT)]

    def of_tier(tier: int) -> list[Slot]:
        if settings.samples:
            rows = [row for row in sources.rows if row.tier == tier][: settings.count]
            return [Slot(row.digest, tier, number, row) for number, row in enumerate(rows)]
        stream = _stream(config, depth_at(tier, settings.min_depth))
        return [Slot(f"{stream}/{tier}/{number}", tier, number) for number in range(settings.count or DEFAULT_COUNT)]

    turns = itertools.zip_longest(*map(of_tier, sorted(set(settings.tiers))))
    return [slot for turn in turns for slot in turn if slot]


def level_slot(config: HistoryConfig, level: int, number: int) -> Slot:
    stream = _stream(config, config.settings.min_depth or None)
    return Slot(f"{stream}/level {level}/{number}", nearest_tier(Dials(level).events), number, level=level)


def _stream(config: HistoryConfig, min_depth: int | None) -> str:
    """Names all that the samples are drawn from. Those of any depth keep the name that 0.1.0 gave them."""
    return fingerprint(config.seed, config.sources.worlds, *([] if min_depth == 0 else [min_depth]))


def is_classified(slot: Slot, settings: HistorySettings) -> bool:
    """Replaying costs time in step with a log's length, so only each tier's first samples are replayed."""
    return (slot.number + 1) * slot.events <= settings.classify_events


def players(config: Config[HistorySettings]) -> list[str]:
    """Those named, or else all but the named judges, or else all."""
    settings = config.settings
    cast = config.cast(settings.players, "players")
    judges = config.cast(settings.judges, "judges") if settings.judges and not settings.players else []
    return [player for player in cast if player not in judges] or cast


def panels(config: HistoryConfig) -> dict[str, list[str]]:
    """Each player with its judges, of whom there are none when scoring by value."""
    chosen = config.sources.panels if config.settings.judged else {}
    return {player: chosen.get(player, []) for player in players(config)}


def judges(config: HistoryConfig) -> list[str]:
    return sorted({judge for panel in panels(config).values() for judge in panel})


def worlds(sources: Sources) -> dict[str, WorldSource]:
    return {name: stored(name, text) for name, text in sources.worlds.items()}
