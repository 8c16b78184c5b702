"""Turns the settings into a run's sources, keeping what an earlier execution chose."""

from collections.abc import Iterator
from pathlib import Path

from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.errors import InputError
from sparring.files import read_source
from sparring.loops import run_to_end
from sparring.protocols.history import layout
from sparring.protocols.history.checks import try_out
from sparring.protocols.history.records import Sources
from sparring.protocols.history.sample_file import index_samples
from sparring.protocols.history.schedule import TIERS, check_depth
from sparring.protocols.history.settings import HistorySettings
from sparring.protocols.history.simulator.levels import Dials
from sparring.protocols.history.sources import WorldSource, find_worlds, installed
from sparring.results.commands import Harder
from sparring.sandbox import Sandbox
from sparring.steps.panel import draw

_ALL = ""  # stands for every installed world
_LARGEST_PANEL = 3


def read_sources(config: Config[HistorySettings], base: Path, stored: Sources | None) -> Sources:
    settings = config.settings
    _check_difficulty(settings)
    stored = stored or Sources()
    sources = Sources(panels=_panels(config, settings, stored))
    for entry in settings.world_names or ([] if settings.samples else [_ALL]):
        _add_worlds(sources, entry, base, stored)
    if settings.samples:
        _add_file(sources, settings.samples, base, settings, stored)
    new = [world for name, world in layout.worlds(sources).items() if world.text != stored.worlds.get(name)]
    if untried := [world for world in new if not world.trusted]:
        run_to_end(_try_out(untried, config.sandbox))
    return sources


def harder(config: layout.HistoryConfig) -> Harder | None:
    """Twice the level, or else four levels for each tier. A file of samples has none to raise."""
    settings = config.settings
    level = {"level": 2 * settings.highest_level or 4 * max(settings.tiers)}
    any_depth = {"min_depth": 0} if settings.min_depth and not settings.level else {}  # the logs may get shorter
    return None if settings.samples else Harder("history", level | any_depth)


def locks(config: layout.HistoryConfig) -> Iterator[Lock]:
    """A file's rows are named by their content, so only the worlds need locking."""
    yield Lock("history.", {"samples: their origin": "a file" if config.settings.samples else "the worlds"})
    if not config.settings.samples:
        texts = {f"worlds: {name}": content(text) for name, text in config.sources.worlds.items()}
        yield Lock("history.", {"worlds": sorted(config.sources.worlds), **texts}, stage="history.answer")


def _check_difficulty(settings: HistorySettings) -> None:
    if settings.samples and (settings.level or settings.min_depth):
        raise InputError(
            "history.samples: a file is played as it is. Give the level or the least depth to `sparring generate`."
        )
    if settings.adaptive and (settings.judged or settings.min_depth):
        raise InputError('history.level: "adaptive" scores by value and sets the depth. Drop scoring and min_depth.')
    try:
        check_depth(settings.min_depth, Dials(settings.highest_level).events or TIERS[min(settings.tiers)])
    except InputError as error:
        raise InputError(f"history.min_depth: {error}") from None


def _add_worlds(sources: Sources, entry: str, base: Path, stored: Sources) -> None:
    """A run outlives a world's folder, and any world that a release adds or changes."""
    on_disk = entry != _ALL and entry not in installed() and (base / Path(entry).expanduser()).exists()
    if entry in stored.found and not on_disk:
        texts = {name: stored.worlds[name] for name in stored.found[entry]}
    else:
        texts = {world.name: world.text for world in (find_worlds([entry], base) if entry else installed().values())}
    sources.found[entry] = list(texts)
    for name, text in texts.items():
        if sources.worlds.setdefault(name, text) != text:
            raise InputError(f"history.worlds: two different worlds are named '{name}'. Rename the folder of one.")


def _add_file(sources: Sources, name: str, base: Path, settings: HistorySettings, stored: Sources) -> None:
    path = base / Path(name).expanduser()
    sources.file = str(path.resolve())
    kept = (stored.rows, set(stored.worlds)) if stored.rows and path.name == Path(stored.file or "").name else None
    sources.rows, names = read_source(name, base, index_samples, kept)
    left = {row.digest for row in stored.rows} - {row.digest for row in sources.rows}
    sources.former = list(dict.fromkeys([*stored.former, *sorted(left)]))
    if not any(row.tier in settings.tiers for row in sources.rows):
        raise InputError(f"{path}: holds no sample of history.tiers, which is {settings.tiers}.")
    known = {name: world.text for name, world in installed().items()} | stored.worlds
    sources.worlds = {name: known[name] for name in sorted(names) if name in known} | sources.worlds


def _panels(config: Config, settings: HistorySettings, stored: Sources) -> dict[str, list[str]]:
    """Named judges all sit. Otherwise other models do, and a player keeps its panel when more are added."""
    players, judges = layout.players(config), config.cast(settings.judges, "judges")
    if not settings.judged:
        if settings.audit_judges:
            raise InputError('history.audit_judges: there is no judge to audit, unless history.scoring = "checklist".')
        return stored.panels
    models = [judge for judge in judges if judge not in config.programs]
    if not models or (settings.judges and models != judges):
        raise InputError("history.judges: a baseline program cannot judge. Name a model as the judge.")

    def panel(player: str) -> list[str]:
        if settings.judges:
            return sorted(models)
        if player in stored.panels and set(stored.panels[player]) <= set(models):
            return stored.panels[player]
        others = len(set(models) - {player})
        size = _LARGEST_PANEL if others >= _LARGEST_PANEL else 1  # two could tie
        return sorted(draw(models, size, last=[player], seed=config.seed))

    return stored.panels | {player: panel(player) for player in players}


async def _try_out(worlds: list[WorldSource], backend: str) -> None:
    async with Sandbox(backend) as box:
        await try_out(box, worlds)
