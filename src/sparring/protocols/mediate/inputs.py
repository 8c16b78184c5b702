"""Gives the models their roles, reads the user's files, and lines up the scenarios to try."""

import itertools
import os
from collections import defaultdict
from pathlib import Path
from typing import TypeVar

from sparring import files
from sparring.errors import InputError, suggestion
from sparring.protocols.mediate import baselines, deals
from sparring.protocols.mediate.records import Candidate
from sparring.protocols.mediate.scenarios import BUNDLED, Scenario, read_scenarios
from sparring.protocols.mediate.settings import CONDITIONS, THIRD_PARTY, MediateConfig, Roles, Sources
from sparring.schema import as_list
from sparring.steps.documents.formats import READERS, document_text
from sparring.text import derive_seed

T = TypeVar("T")

_DEFAULT_COUNT = 8  # one from each domain
_DRAFTS = 2  # written from a brief at most, for each scenario that is wanted


def read_sources(config: MediateConfig, base: Path, stored: Sources | None) -> Sources:
    settings = config.settings
    if unknown := [name for name in settings.condition_names if name not in CONDITIONS]:
        raise InputError(f"mediate.conditions: there is no '{unknown[0]}'. {suggestion(unknown[0], CONDITIONS)}")
    roles = _roles(config, stored.roles if stored else None)
    stored, writes = stored or Sources(roles, {}, {}, ""), settings.brief or settings.cases
    if writes and roles.writer in config.programs:
        raise InputError("mediate.writer: a baseline program cannot write scenarios. Name a model.")
    entries = settings.scenario_entries or ([] if writes else [files.BUNDLED])
    scenarios = {entry: _scenarios(entry, base, stored.scenarios.get(entry)) for entry in entries}
    cases = {name: files.read_source(name, base, _texts, stored.cases.get(name)) for name in as_list(settings.cases)}
    given = _merged(scenarios)
    if not writes and all(map(deals.flaw, given.values())):
        name, scenario = next(iter(given.items()))
        fitted = deals.with_fitted_thresholds(scenario)
        advice = f" These thresholds would do: {[p.threshold for p in fitted.widened().parties]}." if fitted else ""
        raise InputError(f"mediate.scenarios: none can be admitted. In '{name}', {deals.flaw(scenario)}.{advice}")
    if not writes and settings.condition_names == [THIRD_PARTY] and not any(s.third_party for s in given.values()):
        raise InputError("mediate.conditions: no scenario has a [third_party], so there would be nothing to play.")
    return Sources(roles, scenarios, cases, _brief(settings.brief, base, stored.brief) if settings.brief else "")


def wanted(config: MediateConfig) -> int:
    """How many scenarios to play. Unless the user says, that is all that were named, and a few bundled or new ones."""
    settings, sources = config.settings, config.sources
    named = len(_merged(sources.scenarios)) * (files.BUNDLED not in sources.scenarios) + len(_merged(sources.cases))
    named += _DEFAULT_COUNT if sources.brief and not sources.cases else 0
    return settings.scenarios if isinstance(settings.scenarios, int) else settings.count or named or _DEFAULT_COUNT


def candidates(config: MediateConfig) -> list[Candidate]:
    """In the order in which they are tried: the domains take turns, and the seed orders each one's scenarios."""
    given, cases, domains = _merged(config.sources.scenarios), _merged(config.sources.cases), defaultdict(list)
    for name in sorted(given, key=lambda name: derive_seed(config.seed, name)):
        domains[given[name].domain].append(Candidate(name, given[name]))
    drafts = _DRAFTS * wanted(config) if config.sources.brief and not cases else 0
    return [
        *(each for batch in itertools.zip_longest(*domains.values()) for each in batch if each),
        *(Candidate(f"case-{name}", case=text) for name, text in cases.items()),
        *(Candidate(f"brief-{number}", number=number) for number in range(1, drafts + 1)),
    ]


def _merged(groups: dict[str, dict[str, T]]) -> dict[str, T]:
    merged: dict[str, T] = {}
    for name, value in (each for group in groups.values() for each in group.items()):
        if merged.setdefault(name, value) != value:
            raise InputError(f"mediate: two different scenarios or case files are named '{name}'. Rename one file.")
    return merged


def _scenarios(entry: str, base: Path, stored: dict[str, Scenario] | None) -> dict[str, Scenario]:
    """A file or a folder, or else `bundled`, or a bundled domain or scenario."""
    if stored or entry == files.BUNDLED or (base / Path(entry).expanduser()).exists():
        return files.read_source(entry, base, read_scenarios, stored, BUNDLED)
    bundled = read_scenarios(BUNDLED)
    if chosen := {name: scenario for name, scenario in bundled.items() if entry in (name, scenario.domain)}:
        return chosen
    known = [files.BUNDLED, *sorted({scenario.domain for scenario in bundled.values()}), *bundled]
    raise InputError(f"mediate.scenarios: '{entry}' is no file, folder or bundled name. {suggestion(entry, known)}")


def _texts(path: Path) -> dict[str, str]:
    return {file.stem: document_text(file) for file in files.of_kinds(path, READERS)}


def _brief(setting: str, base: Path, stored: str) -> str:
    """The setting names a text file, or is itself the brief."""
    names_file = (setting.isascii() and len(setting.split()) == 1) or setting.lower().endswith(tuple(READERS))
    if names_file or os.path.isfile(base / setting):  # noqa: PTH113  # Path.is_file raises on a long text
        return files.read_source(setting, base, lambda path: "\n\n".join(_texts(path).values()), stored)
    return setting


def _roles(config: MediateConfig, stored: Roles | None) -> Roles:
    """Parties, judges and a writer that were chosen by default stay, so that an added model only mediates."""
    programs = {model: baselines.role(config.models[config.names[model]].remote_name) for model in config.programs}
    settings, models = config.settings, [model for model in config.names if model not in programs]
    named = {role: config.cast(getattr(settings, role) or [], role) for role in ("mediators", "parties", "judges")}
    spare = [model for model in models if not any(model in each for each in named.values())]
    for role, players in named.items():
        if misfit := next((model for model in players if programs.get(model, role) != role), None):
            raise InputError(f"mediate.{role}: the program '{misfit}' can only be one of the {programs[misfit]}.")

    def built_in(role: str) -> list[str]:
        return [model for model, own in programs.items() if own == role]

    def kept(role: str) -> list[str]:
        return [model for model in getattr(stored, role, ()) if model in config.names]

    controls = [model for model in built_in("mediators") if model not in named["mediators"]]
    mediators = [*(named["mediators"] or spare or ([] if controls else models)), *controls]
    parties = named["parties"] or kept("parties") or built_in("parties") or spare or models
    impartial = sorted(models, key=lambda model: (model in mediators, model in parties))[:1]
    judges = named["judges"] if settings.judges is not None else kept("judges") or built_in("judges") or impartial
    if not mediators or not parties:
        lacking, program = ("parties", "firm") if mediators else ("mediators", "midpoint")
        raise InputError(f"mediate.{lacking}: no model can take this role. Add a model, or baseline/{program}.")
    writer = stored.writer if stored and stored.writer in models else (impartial or parties)[0]
    return Roles(mediators, parties, judges, config.cast([settings.writer], "writer")[0] if settings.writer else writer)
