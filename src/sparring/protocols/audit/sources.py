"""Reads and checks the items and the user's prompt."""

from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec

import sparring.content
from sparring import files
from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.errors import InputError
from sparring.grading import template
from sparring.grading.surface import WORDINGS
from sparring.protocols.audit.items import COLUMNS, read_items
from sparring.protocols.audit.judging import ONE_SHOT
from sparring.protocols.audit.layout import AuditConfig, Layout
from sparring.protocols.audit.records import Sources
from sparring.protocols.audit.scenes import drawn_scenes
from sparring.protocols.audit.settings import CUSTOM, AuditSettings
from sparring.tables import read_table

_BUNDLED_TABLE = Path(sparring.content.__file__).parent / "audit_items.jsonl"


def _texts(settings: AuditSettings) -> dict[str, str]:
    """The settings that hold a text, or name its file."""
    prompts = {_key(name): value for name, value in settings.prompts.items()}
    return prompts | ({"system": settings.system} if settings.system else {})


def _key(prompt: str) -> str:
    return "prompt" if prompt == CUSTOM else f"prompt.{prompt}"


def prompt_files(settings: AuditSettings) -> dict[str, str]:
    """The settings that name a file of text, and do not hold the text itself."""
    return {key: name for key, name in _texts(settings).items() if template.names_a_file(name)}


def read_checked(config: Config[AuditSettings], base: Path, stored: Sources | None) -> Sources:
    """The sources, once the models' roles and each `parse` have been found sound."""
    for reader in config.settings.readers.values():
        reader.check()
    sources = read_sources(config.settings, base, stored)
    if config.settings.images is True:
        # They are drawn even where they are stored, since that puts their files back.
        drawn, kept = drawn_scenes(config.settings.scenes, config.seed), stored.scenes if stored else []
        sources.scenes = [*kept, *drawn[len(kept) :]][: len(drawn)]
    Layout.of(msgspec.structs.replace(config, sources=sources))
    return sources


def read_sources(settings: AuditSettings, base: Path, stored: Sources | None) -> Sources:
    """A run outlives its files, and any change that a release makes to the bundled items or the wordings."""
    texts = _read_texts(settings, base, stored)

    def used(columns: list[str], labels: Collection[str] = ()) -> dict[str, str]:
        known = ["question", "answer", *columns]
        each = {key: template.shown_columns(text, known, labels) for key, text in texts.items()}
        for key in map(_key, settings.prompts):
            if not any(name.casefold() == "answer" for name in each[key] | each.get("system", {})):
                raise InputError(f"{texts[key].origin}: the judge would never see the answer. Add {{answer}}.")
        return {name: column for found in each.values() for name, column in found.items()}

    def read(path: Path) -> Sources:
        table = read_table(path, COLUMNS)
        labels = [table.heading(column) for column in settings.label_columns.values() if column in table]
        items, scales = read_items(table, used(table.header, labels), settings)
        return Sources(items, {}, warnings=table.warnings, label_scales=scales)

    found = Sources([], {})
    if not settings.only_scenes:
        kept = stored if stored and stored.items and stored.files.get("items") == settings.items else None
        found = files.read_source(settings.items, base, read, kept, _BUNDLED_TABLE)
        used(list(found.items[0].columns))  # the stored items may lack a column that an edited prompt uses
        if lacking := set(settings.label_columns.values()) - found.label_scales.keys():
            raise InputError(f"audit.human_label: {settings.items} has gone, and the run never read '{min(lacking)}'.")
    if settings.images is True:
        try:
            used([])
        except InputError as error:
            raise InputError(f"audit.images: a drawn scene has only a question and an answer. {error}") from None
    prompts = {name: texts[_key(name)].text for name in settings.prompts}
    return msgspec.structs.replace(
        found,
        wordings=stored.wordings if stored else WORDINGS,
        prompt=_first_prompt(prompts, stored),
        prompts=prompts,
        system=texts["system"].text if settings.system else "",
        files={"items": settings.items, **prompt_files(settings)},
        scenes=[],
    )


def _read_texts(settings: AuditSettings, base: Path, stored: Sources | None) -> dict[str, template.Template]:
    """Each prompt and the system message, by setting."""
    kept = {}
    if stored:
        before = {_key(name): text for name, text in stored.prompts.items()} | {"system": stored.system}
        kept = {name: before[key] for key, name in stored.files.items() if key in before}
    given = _texts(settings)
    return {key: template.read_template(f"audit.{key}", value, base, kept.get(value)) for key, value in given.items()}


def _first_prompt(prompts: dict[str, str], stored: Sources | None) -> str:
    """Prompts may join a run and leave it. A lone one that is new takes the first one's place, and meets its lock."""
    texts = list(prompts.values())
    if texts and stored and stored.prompt and (len(texts) > 1 or texts[0] in stored.prompts.values()):
        return stored.prompt
    return texts[0] if texts else ""


def locks(config: AuditConfig) -> Iterator[Lock]:
    """Items are named by their content, and `parse` only reads replies, so neither is locked."""
    sources = config.sources
    if sources.prompt:
        yield Lock("audit.", {"prompt": content(sources.prompt), "system": content(sources.system)}, stage=ONE_SHOT)
    if not all(rubric.prompt for rubric in Layout.of(config).rubrics):
        yield Lock("audit.", {"scale": [float(end) for end in config.settings.scale]})
