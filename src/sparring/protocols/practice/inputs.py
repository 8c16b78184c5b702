"""Reads a run's games and memories, and says which changes to them a resumed run refuses."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from sparring.content import games
from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock, content
from sparring.errors import InputError, suggestion
from sparring.files import read_source
from sparring.models.tuning import require_training
from sparring.play.environment import environment_folders, read_environment
from sparring.protocols.practice import baselines
from sparring.protocols.practice.layout import EVALUATE, PracticeConfig, courses, setups
from sparring.protocols.practice.plugins import check_unedited, read_plugins
from sparring.protocols.practice.records import Game, Lesson, Sources
from sparring.protocols.practice.settings import TRAINING, PracticeSettings, as_list
from sparring.results.commands import Harder


def game_folders(settings: PracticeSettings) -> list[str]:
    return [entry for entry in as_list(settings.games) if entry not in games.GAMES]


def read_sources(config: Config[PracticeSettings], base: Path, stored: Sources | None) -> Sources:
    """A run outlives a game's folder, and any change that a release makes to a built-in game."""
    settings = config.settings
    found: dict[str, Game] = {}
    for entry in as_list(settings.games) or games.PUBLISHED:
        for game in _read_games(entry, base, [game for game in (stored or Sources()).games if game.entry == entry]):
            if game.name in found:
                both = f"'{found[game.name].entry}' and '{entry}'"
                raise InputError(f"practice.games: {both} both give a game named '{game.name}'. Rename a folder.")
            found[game.name] = game
    sources = Sources(list(found.values()), read_plugins(as_list(settings.pathways), base))
    if TRAINING in as_list(settings.pathways):
        _check_trainable(config)
    for name in map(config.names.__getitem__, config.programs):
        for game in sources.games:
            baselines.check_game(name, config.models[name].remote_name, game)
    return sources


def _read_games(entry: str, base: Path, stored: list[Game]) -> list[Game]:
    if entry not in games.GAMES:
        return read_source(entry, base, partial(_read_folder, entry), stored)
    lenient, strict = (games.game(entry, strict=strict) for strict in (False, True))
    return stored or [Game(entry, entry, lenient, strict, games.random_policy(entry))]


def _read_folder(entry: str, path: Path) -> list[Game]:
    if not path.exists():
        cause = f"'{entry}' is no built-in game, and there is no folder {path}"
        raise InputError(f"practice.games: {cause}. {suggestion(entry, games.GAMES)}")
    return [Game(each.name, entry, each, each) for each in map(read_environment, environment_folders(path))]


def _check_trainable(config: Config) -> None:
    for name, spec in config.models.items():
        if spec.provider != "local":
            cause = f"'training' changes a model's weights, so it needs a local/ model, and '{name}' is {spec.model}"
            raise InputError(f"practice.pathways: {cause}. Give the other models a run of their own.")
    require_training()


def harder(config: PracticeConfig) -> Harder | None:
    """The game whose reference player searches, unless it was played, or a baseline can play only another."""
    kinds = {config.models[config.names[program]].remote_name for program in config.programs}
    is_possible = games.HARD not in as_list(config.settings.games) and kinds.isdisjoint(baselines.LEARNERS)
    return Harder("practice", {"games": games.HARD}) if is_possible else None


def locks(config: PracticeConfig) -> Iterator[Lock]:
    for setup in setups(config):
        game = setup.environment(EVALUATE)
        played = {"env.py": content(game.source), "max_steps or max_turns": game.max_turns, "boxed": game.boxed}
        yield Lock(f"practice.games: {game.name}: ", played, scope=setup.scope)
    shaping = {"checkpoint_every": config.settings.checkpoint_every}
    shaping |= {f"training.{key}": value for key, value in msgspec.structs.asdict(config.settings.training).items()}
    for course in courses(config):
        if course.pathway == TRAINING:
            yield Lock(f"{course.model} on {course.setup.key}: practice.", shaping, scope=course.scope)


def check_resumable(journal: Journal, config: PracticeConfig) -> None:
    for course in courses(config):
        if course.plugin and (lessons := list(journal.records(Lesson, course.scope))):
            check_unedited(course.pathway, lessons[-1].version, course.plugin.version)
