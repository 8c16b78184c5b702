"""Turns the settings into a run's sources: the domain, and who plays whom."""

from pathlib import Path

import msgspec

from sparring.domains.folder import Domain, find_domain, read_domain
from sparring.engine.config import Config
from sparring.errors import InputError
from sparring.files import read_source
from sparring.loops import run_to_end
from sparring.protocols.tools import baselines
from sparring.protocols.tools.settings import ToolsSettings
from sparring.results.commands import Harder


class Sources(msgspec.Struct, frozen=True):
    """`name` is the setting by which the domain was found. The models go by their ids."""

    name: str
    domain: Domain
    user: str
    agents: list[str]
    reviewer: str | None = None
    writer: str | None = None
    verifier: str | None = None


ToolsConfig = Config[ToolsSettings, Sources]


def read_sources(config: Config[ToolsSettings], base: Path, stored: Sources | None) -> Sources:
    settings = config.settings

    def read(folder: Path) -> Domain:
        return run_to_end(read_domain(find_domain(settings.domain, folder), config.sandbox, settings.sandboxed))

    user = _user(config, settings, stored)
    (reviewer,) = config.cast([settings.reviewer], "reviewer") if settings.reviewer else (None,)
    if reviewer in config.programs:
        raise InputError("tools.reviewer: a baseline program cannot review. Name a model.")
    writer, verifier = _writer_and_verifier(config, settings, user)
    agents = config.cast(settings.agents, "agents")
    if settings.agents is None:
        others = [model for model in agents if not _is_baseline_user(config, model)]
        named = [settings.user, settings.reviewer, *[settings.writer, settings.verifier] * settings.renews]
        agents = [model for model in others if config.names[model] not in named] or others
    if not agents or any(_is_baseline_user(config, model) for model in agents):
        raise InputError("tools.agents: baseline/user cannot be an agent. Name a model.")
    kept = stored.domain if stored and stored.name == settings.domain else None
    if kept and settings.sandboxed:
        kept = msgspec.structs.replace(kept, module=msgspec.structs.replace(kept.module, sandboxed=True))
    domain = read_source(settings.domain, base, read, kept)
    return Sources(settings.domain, domain, user, agents, reviewer, writer, verifier)


def harder(config: ToolsConfig) -> Harder | None:
    """The given tasks, hardened. That takes a model to write, which is the user unless another is named."""
    (writer,) = config.cast([config.settings.writer], "writer") if config.settings.writer else (config.sources.user,)
    is_possible = config.settings.harden != "all" and writer not in config.programs
    return Harder("tools", {"harden": "all"}) if is_possible else None


def _writer_and_verifier(config: Config, settings: ToolsSettings, user: str) -> tuple[str | None, str | None]:
    """Unless others are named, the model that plays the user writes, and the writer verifies."""
    (writer,) = config.cast([settings.writer], "writer") if settings.writer else (user,)
    (verifier,) = config.cast([settings.verifier], "verifier") if settings.verifier else (writer,)
    if not settings.renews:
        return None, None
    if settings.length and settings.length[0] > settings.length[1]:
        raise InputError("tools.length: give the fewest calls and then the most, as in [5, 12].")
    if writer in config.programs and config.models[config.names[writer]].model != f"baseline/{baselines.WRITER}":
        raise InputError("tools.writer: name a model to write. Of the baseline programs, only baseline/writer can.")
    return writer, verifier


def _user(config: Config, settings: ToolsSettings, stored: Sources | None) -> str:
    """Unless one is named, the first model that can plays the user, and goes on doing so when others are added."""
    able = [model for model in config.names if model not in config.programs or _is_baseline_user(config, model)]
    if settings.user:
        chosen = config.cast([settings.user], "user")
    else:
        plain = [model for model in able if config.models[config.names[model]].provider != "endpoint"]
        chosen = sorted(plain, key=lambda model: (not stored or model != stored.user, model not in config.programs))
    if not chosen or chosen[0] not in able:
        raise InputError("tools.user: name a model to play the user. Of the baseline programs, only baseline/user can.")
    return chosen[0]


def _is_baseline_user(config: Config, model: str) -> bool:
    return config.models[config.names[model]].model == f"baseline/{baselines.USER}"
