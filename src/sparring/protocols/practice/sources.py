"""Where a run's games come from."""

from pathlib import Path

from sparring.errors import InputError, suggestion
from sparring.play.environment import environment_folders, read_environment
from sparring.protocols.practice import games
from sparring.protocols.practice.records import Game, Sources
from sparring.protocols.practice.settings import PracticeSettings, as_list


def read_games(settings: PracticeSettings, base: Path, stored: Sources | None) -> list[Game]:
    """A run outlives a game's folder, and any change that a release makes to a built-in game."""
    earlier = stored.games if stored else []
    found: dict[str, Game] = {}
    for entry in as_list(settings.games) or games.GAMES:
        path = base / Path(entry).expanduser()
        kept = [game for game in earlier if game.entry == entry]
        for game in kept if kept and (entry in games.GAMES or not path.exists()) else _read(entry, path):
            if game.name in found:
                both = f"'{found[game.name].entry}' and '{entry}'"
                raise InputError(f"practice.games: {both} both give a game named '{game.name}'. Rename a folder.")
            found[game.name] = game
    return list(found.values())


def _read(entry: str, path: Path) -> list[Game]:
    if entry in games.GAMES:
        lenient, strict = (games.game(entry, strict=strict) for strict in (False, True))
        return [Game(entry, entry, lenient, strict, games.random_policy(entry))]
    if not path.exists():
        cause = f"'{entry}' is no built-in game, and there is no folder {path}"
        raise InputError(f"practice.games: {cause}. {suggestion(entry, games.GAMES)}")
    return [Game(each.name, entry, each, each) for each in map(read_environment, environment_folders(path))]
