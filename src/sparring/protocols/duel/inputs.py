"""Reads a duel's pack and brief, and says what of them may not change once it has been paid for."""

from collections.abc import Iterator
from pathlib import Path

from sparring import files
from sparring.content.packs import BUNDLED
from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.errors import InputError
from sparring.play.environment import Environment, at_level, environment_folders, read_environment, require_levels
from sparring.protocols.duel.layout import DuelConfig, home
from sparring.protocols.duel.records import Sources
from sparring.protocols.duel.settings import Authoring, DuelSettings, defaults_for
from sparring.report.sentences import listed
from sparring.results.commands import Harder


def read_sources(config: Config[DuelSettings], base: Path, stored: Sources | None) -> Sources:
    """A run that has begun keeps its defaults, whatever models or keys its config gains."""
    settings = config.settings
    brief, pack = read_brief(settings.brief, base, stored), []
    if name := settings.environments:
        kept = stored.pack if stored and stored.pack_name == name else None
        pack = files.read_source(name, base, _read_pack, kept, BUNDLED)
        pack = at_level(pack, settings.fixed_level, "duel.level")
        if settings.adaptive:
            require_levels(pack, "duel.level")
    elif len(config.programs) == len(config.models):
        raise InputError('Baseline programs write no environments. Name a pack, as in duel.environments = "bundled".')
    lacking = [environment.name for environment in pack if environment.policy is None]
    if config.programs and (lacking or not (pack or settings.validity == "executed")):
        cause, where = "a baseline plays from each environment's policy.py", listed(lacking) or 'validity = "published"'
        raise InputError(f"models.{config.names[config.programs[0]]}: {cause}, and there is none in {where}.")
    defaults = stored.defaults if stored else defaults_for(settings, len(settings.solvers or config.models), len(pack))
    return Sources(brief, pack, name, defaults)


def check_roles(config: Config, settings: Authoring) -> None:
    config.cast(settings.solvers, "solvers")
    for author in config.cast(settings.authors or (), "authors"):
        if author in config.programs:
            raise InputError(f"{config.protocol}.authors: '{config.names[author]}' is a program, and writes nothing.")


def _read_pack(path: Path) -> list[Environment]:
    return [read_environment(folder) for folder in environment_folders(path)]


def read_brief(name: str | None, base: Path, stored: Sources | None) -> str:
    return files.read_brief(name, base, stored.brief if stored else None) if name else ""


def harder(config: DuelConfig) -> Harder | None:
    """Twice the level, and at least 8, if the environments can take one."""
    settings, pack = config.settings, config.sources.pack
    level = 2 * max(4, settings.fixed_level or 0, *(environment.level for environment in pack))
    has_levels = any(environment.levels for environment in pack) if pack else settings.validity == "executed"
    return Harder("duel", {"level": level}) if has_levels else None


def locks(config: DuelConfig) -> Iterator[Lock]:
    yield from authoring_locks("duel", config.settings, config.sources.brief)
    for environment in config.sources.pack:
        met = {"env.py": content(environment.source), "max_turns": environment.max_turns, "boxed": environment.boxed}
        met["level"] = environment.level
        if config.settings.hinted or config.settings.rounds:
            met["hint.txt"] = content(environment.hint)
        yield Lock(f"duel.environments: {environment.name}/", met, scope=home(environment.name))


def authoring_locks(table: str, settings: Authoring, brief: str) -> Iterator[Lock]:
    """What authors were told, and the terms on which their work was admitted."""
    told = {key: getattr(settings, key) for key in ("max_turns", "repairs", "restarts", "distinct", "level_plays")}
    terms = {"validity": settings.validity, "password_review": settings.password_review}
    yield Lock(f"{table}.", told | {"brief": content(brief)}, stage="duel.plan")
    yield Lock(f"{table}.", terms, stage="duel.implement")
