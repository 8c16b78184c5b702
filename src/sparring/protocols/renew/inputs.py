"""Reads the brief, the documents and the old benchmark, and says what to know of them."""

import os
from collections.abc import Iterator
from pathlib import Path

from sparring import content, files
from sparring.engine.config import Config
from sparring.engine.locks import Lock
from sparring.errors import InputError
from sparring.protocols.renew.settings import RenewConfig, RenewSettings, Sources, are_one, team_of
from sparring.report.sentences import listed
from sparring.steps.benchmark import read_benchmark
from sparring.steps.benchmark.cells import is_free_text
from sparring.steps.documents import read_documents
from sparring.text import count_of

_BUNDLED = Path(content.__file__).with_name("benchmarks") / "arithmetic.csv"
_LONGEST_BRIEF, _FEWEST_KEPT = 20_000, 3000


def read_sources(config: Config[RenewSettings], base: Path, stored: Sources | None) -> Sources:
    team_of(config, config.settings)  # raises InputError if a role names no model
    settings, stored = config.settings, stored or Sources("", None, None, set())
    brief = files.read_source(settings.brief, base, _read_brief, stored.brief) if settings.brief else ""
    data, documents, most = data_name(settings), None, max(_FEWEST_KEPT, 2 * settings.count)
    if settings.docs:
        kept = stored.documents
        documents = files.read_source(
            settings.docs, base, lambda path: read_documents(path, brief, most, settings.screen, kept), kept
        )
    old = read_benchmark(data, base, settings, stored.old, _BUNDLED) if data else None
    return Sources(brief, old, documents, stored.struck.union(settings.strike).difference(settings.restore))


def data_name(settings: RenewSettings) -> str | None:
    """With no input at all, the bundled sample is renewed."""
    return settings.data or (None if settings.docs or settings.brief else files.BUNDLED)


def _read_brief(path: Path) -> str:
    text = files.read_text(path).strip()
    if not 0 < len(text) <= _LONGEST_BRIEF:
        fix = "Say in a few sentences what the benchmark should test, and give documents with --docs"
        raise InputError(f"{path}: a brief has 1 to {_LONGEST_BRIEF:,} characters, and this has {len(text):,}. {fix}.")
    return text


def locks(config: RenewConfig) -> Iterator[Lock]:
    """The files may be mended, but other files would need other topics."""
    names = {key: getattr(config.settings, key) for key in ("data", "docs", "brief")}
    yield Lock("renew.", {key: name and os.path.normpath(name) for key, name in names.items()}, stage="renew.write")


def cautions(config: RenewConfig) -> Iterator[str]:
    """What to know before a run, and after it."""
    team, old, documents = team_of(config, config.settings), config.sources.old, config.sources.documents
    if are_one(config, team.writer, team.checker):
        yield "The writer checks its own items, in a fresh conversation. A second model would catch more mistakes."
    if team.checker in team.panel and not team.appeals:
        yield (
            f"{config.names[team.checker]} is the checker and on the panel. Drafts that it fails are thrown out, so "
            "the new items may be easier for it than the old. Name a --checker that is off the panel."
        )
    if data_name(config.settings) == files.BUNDLED and len(config.programs) < len(config.models):
        yield "No input was named, so this renews the bundled sample of arithmetic. Give DATA, --docs or --brief."
    if old:
        yield from old.warnings
        if not documents and 2 * sum(is_free_text(item.answer) for item in old.items) > len(old.items):
            yield (
                "Most old answers are words. Without --docs, a program must compute every new answer, so the new items "
                "test reasoning on given data and not knowledge. To renew questions of fact, give --docs."
            )
    if documents and documents.unread:
        yield f"{count_of(len(documents.unread), 'file')} could not be read. The first: {documents.unread[0]}"
    if documents and documents.instructing:
        names = listed(sorted({passage.file for passage in documents.instructing}))
        yield (
            f"Left out for giving orders to a model: {count_of(len(documents.instructing), 'passage')} of {names}. "
            "To keep such passages, set renew.screen = false."
        )
